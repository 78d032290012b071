//! Where a client hears of changes: its session, or a `subscriptions/listen` that it keeps open.

use std::{collections::HashSet, sync::Arc};

use mcp_calls::reply::INVALID_PARAMS;

use crate::{
    json::Json,
    protocol::{
        greeting::SUBSCRIPTION_ID,
        message::{ACKNOWLEDGED, RESOURCE_UPDATED, Request, Response},
        server_info::{LISTS, SERVER_INFO, ServerInfo},
    },
    transport::{client::Context, outbox::Outbox},
};

/// For one session, or one `subscriptions/listen`.
pub(super) const MAX_FOLLOWED: usize = 1_000;

pub(super) struct ChangeStream {
    outbox: Arc<Outbox>,
    /// Of the `subscriptions/listen`. A session has none.
    id: Json,
    /// The lists that it wants, and that can change.
    lists: Vec<(&'static str, &'static str, &'static str)>,
    /// The resources that a `subscriptions/listen` has named.
    pub(super) resources: Vec<String>,
}

pub(super) fn too_many() -> Response {
    Response::error(
        INVALID_PARAMS,
        &format!("gavel: a client follows at most {MAX_FOLLOWED} resources"),
    )
}

impl ChangeStream {
    /// A session hears of each list that it was told can change.
    pub(super) fn of_session(outbox: Arc<Outbox>, server: &ServerInfo) -> Self {
        let can_change = |(list, ..): &(&str, _, _)| {
            server.capabilities().get(list).get("listChanged").is_true()
        };
        let lists = LISTS.into_iter().filter(can_change).collect();
        Self { outbox, id: Json::ABSENT, lists, resources: Vec::new() }
    }

    /// Takes as much of the request's filter as the server supports.
    pub(super) fn of_request(
        request: &Request,
        context: &Context,
        server: &ServerInfo,
    ) -> Result<Self, Response> {
        let (filter, mut stream) = (
            request.params.get("notifications"),
            Self::of_session(Arc::clone(&context.outbox), server),
        );
        if !filter.is_object() {
            return Err(Response::error(
                INVALID_PARAMS,
                "gavel: `notifications` must be an object",
            ));
        }
        stream.lists.retain(|(_, key, _)| filter.get(key).is_true());
        if server.capabilities().get("resources").get("subscribe").is_true() {
            let (uris, mut seen) = (filter.get("resourceSubscriptions").items(), HashSet::new());
            let uris = uris.filter_map(|uri| uri.string()).filter(|uri| seen.insert(uri.clone()));
            stream.resources = uris.take(MAX_FOLLOWED + 1).collect();
        }
        stream.id = context.id.clone();
        if stream.resources.len() > MAX_FOLLOWED { Err(too_many()) } else { Ok(stream) }
    }

    pub(super) fn acknowledge(&self) {
        let lists =
            Json::object(self.lists.iter().map(|(_, key, _)| (Json::from(*key), Json::TRUE)));
        let uris = (!self.resources.is_empty())
            .then(|| Json::array(self.resources.iter().map(|uri| Json::from(&**uri))));
        let filter = lists.with("resourceSubscriptions", uris.unwrap_or_default());
        self.send(Request::new(ACKNOWLEDGED, Json::EMPTY.with("notifications", filter)));
    }

    /// The result of a `subscriptions/listen` that gavel ends.
    pub(super) fn completed(&self, server: &ServerInfo) -> Response {
        let meta = Json::EMPTY
            .with_all([(SUBSCRIPTION_ID, self.id.clone()), (SERVER_INFO, server.name())]);
        Response::ok(Json::EMPTY.with("_meta", meta))
    }

    pub(super) fn wants(&self, change: &Request) -> bool {
        if change.method == RESOURCE_UPDATED {
            return change
                .params
                .get("uri")
                .as_str()
                .is_some_and(|uri| self.resources.iter().any(|it| *it == uri));
        }
        self.lists.iter().any(|(.., method)| *method == change.method)
    }

    pub(super) fn send(&self, mut notification: Request) {
        if !self.id.is_absent() {
            notification.edit_meta(|meta| meta.with(SUBSCRIPTION_ID, self.id.clone()));
        }
        self.outbox.notify(&notification);
    }

    /// Says that each list which it wants has changed.
    pub(super) fn send_all_lists(&self) {
        self.lists.iter().for_each(|(.., method)| self.send(Request::new(method, Json::ABSENT)));
    }
}
