//! One list from the lists of many servers. None of them can hold up the rest.

use std::{sync::Arc, time::Duration};

use futures::future::join_all;
use mcp_calls::reply::METHOD_NOT_FOUND;
use tokio::time::timeout;

use super::{
    client_session::ClientSession,
    routes::{Routes, ServerRoute, Target, warn_of_names},
};
use crate::{
    error::Error,
    json::Json,
    protocol::{
        message::{Request, Response},
        pages::{Pages, items_key},
        tool::{Tool, ToolList},
    },
    transport::client::Context,
};

/// How long a server has for its whole list, before it is left out.
const PATIENCE: Duration = Duration::from_secs(3);

/// How long it has for its tools, before those that it last listed are taken.
const REFRESH_PATIENCE: Duration = Duration::from_secs(1);

/// In a list's `_meta`, the servers that are missing from it.
const UNAVAILABLE_KEY: &str = "gavel/unavailable";

/// When a server is asked for its tools again.
#[derive(Clone, Copy)]
pub(super) enum Freshness {
    /// Every time: not every server announces changes.
    Now,
    /// Only if it has announced a change.
    Announced,
}

/// One request's view of the servers.
#[derive(Clone, Copy)]
pub(super) struct Lists<'l> {
    pub(super) routes: &'l Routes,
    pub(super) session: &'l ClientSession,
    pub(super) context: &'l Context,
}

impl Lists<'_> {
    pub(super) async fn tools(self) -> Response {
        let lists = self.all_tools(Freshness::Now).await;
        let mut offers = Vec::new();
        for (route, list) in self.routes.all.iter().zip(lists) {
            let calls = route.server.calls(&self.context.caller);
            if let Err(refusal) = calls.note_list("tools/list").await {
                return refusal.into();
            }
            offers.push(list.map_err(Response::from).map(|list| {
                if !self.routes.discovery {
                    warn_of_names(&route.server, &route.prefix, &list);
                }
                list.tools().iter().filter_map(|tool| self.offer(route, tool)).collect()
            }));
        }
        self.joined("tools/list", offers)
    }

    /// The tool as a list shows it to this caller, unless it is hidden from them.
    pub(super) fn offer(self, route: &ServerRoute, tool: &Tool) -> Option<Json> {
        let offer = route.server.offer(&route.server.calls(&self.context.caller), tool)?;
        Some(route.prefix.mark_tool(&offer, |uri| self.routes.ui_owners(uri).nth(1).is_some()))
    }

    /// In the order of the routes.
    pub(super) async fn all_tools(self, freshness: Freshness) -> Vec<Result<Arc<ToolList>, Error>> {
        join_all(self.routes.all.iter().map(|route| self.current_tools(route, freshness))).await
    }

    pub(super) async fn current_tools(
        self,
        route: &ServerRoute,
        freshness: Freshness,
    ) -> Result<Arc<ToolList>, Error> {
        let connected = match &route.target {
            Target::Manifest(manifest) => return Ok(manifest.tools()),
            Target::Upstream(connected) => connected,
        };
        let upstream =
            match self.session.handle(route, connected)?.supervisor.settled().await.upstream() {
                // A call would wait for it.
                Err(Error::Starting) if route.health().is_ok() => {
                    return route.latest_tools().ok_or(Error::Starting);
                }
                other => other?,
            };
        let patience = if upstream.latest_tools().is_ok() { REFRESH_PATIENCE } else { PATIENCE };
        match freshness {
            Freshness::Now if timeout(patience, upstream.list_tools()).await.is_ok() => {}
            Freshness::Now => {
                tracing::warn!("`{}` was too slow for tools/list", route.server.name())
            }
            Freshness::Announced => upstream.know_tools().await,
        }
        upstream.latest_tools().or_else(|error| route.latest_tools().ok_or(error))
    }

    /// Prompts, resources or templates.
    pub(super) async fn items(self, method: &str) -> Response {
        let lists = join_all(self.routes.all.iter().map(async |route| {
            let Some(connected) = route.upstream() else { return Ok(Vec::new()) };
            let state = self.session.handle(route, connected)?.supervisor.settled().await;
            let capability = if method == "prompts/list" { "prompts" } else { "resources" };
            if state
                .latest
                .as_ref()
                .is_some_and(|it| !it.server.capabilities().get(capability).is_given())
            {
                return Ok(Vec::new());
            }
            state.upstream()?;
            let name = route.server.name();
            let Ok(listed) = timeout(PATIENCE, self.all_pages(route, method)).await else {
                tracing::warn!("`{name}` was too slow for {method}");
                return Err(Error::Silent(PATIENCE.as_secs()).into());
            };
            listed
                .inspect_err(|error| tracing::warn!("`{name}` could not answer {method}: {error}"))
                .map_err(Response::from)
        }));
        self.joined(method, lists.await)
    }

    async fn all_pages(self, route: &ServerRoute, method: &str) -> Result<Vec<Json>, Error> {
        let proxy = self.session.proxy(self.routes, Some(route), self.context).await;
        let (mut all, mut pages) = (Vec::new(), Pages::new(method));
        while let Some(request) = pages.next_request()? {
            let page = route.prefix.mark(method, proxy.answer(request).await);
            if page.error_code() == Some(METHOD_NOT_FOUND) {
                break;
            }
            all.push(pages.items(page)?);
        }
        // The pages stay whole, since a list of small items would take many times its size.
        let inside = |page: &Json| Json::new(page.bytes().slice(1..page.len() - 1));
        Ok(all.iter().filter(|page| page.items().next().is_some()).map(inside).collect())
    }

    /// A failed list never looks empty: if nothing else is listed, its error is the answer.
    fn joined(self, method: &str, lists: Vec<Result<Vec<Json>, Response>>) -> Response {
        let (mut items, mut missing, mut failure) = (Vec::new(), Vec::new(), None);
        for (route, list) in self.routes.all.iter().zip(lists) {
            match list {
                Ok(more) => items.extend(more),
                Err(error) => {
                    missing.push(Json::from(route.server.name()));
                    failure.get_or_insert((route.server.name(), error));
                }
            }
        }
        if let Some((server, mut error)) = failure.filter(|_| items.is_empty()) {
            let named = |why: Json| {
                why.update_str(|why| {
                    format!(
                        "gavel: `{server}` could not answer {method}: {}",
                        why.trim_start_matches("gavel: ")
                    )
                })
            };
            error.result = error.result.map_err(|error| error.update("message", named));
            return error;
        }
        let meta =
            (!missing.is_empty()).then(|| Json::EMPTY.with(UNAVAILABLE_KEY, Json::array(missing)));
        Response::ok(Json::EMPTY.with_all([
            (items_key(method), Json::array(items)),
            ("_meta", meta.unwrap_or_default()),
        ]))
    }

    /// Sends a setting to each server that the session has to itself.
    pub(super) async fn tell_own(self, request: &Request) -> Response {
        let is_own =
            |route: &&ServerRoute| route.upstream().is_some_and(|it| it.plan.per_session.is_some());
        join_all(self.routes.all.iter().filter(is_own).map(async |route| {
            let tell = async {
                self.session
                    .proxy(self.routes, Some(route), self.context)
                    .await
                    .answer(request.clone())
                    .await
            };
            if !timeout(PATIENCE, tell).await.is_ok_and(|answer| answer.result.is_ok()) {
                tracing::warn!("`{}` did not take {}", route.server.name(), request.method);
            }
        }))
        .await;
        Response::ok(Json::EMPTY)
    }
}
