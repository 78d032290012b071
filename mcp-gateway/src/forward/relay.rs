//! The way back: what the server sends unasked, on its way to the client.

#![expect(deprecated, reason = "logging is deprecated, but in use in both eras")]

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock},
};

use futures::future::BoxFuture;
use mcp_binding::Deadline;
use rmcp::{
    ErrorData, Peer, RoleClient, RoleServer, ServiceError,
    model::{
        ClientRequest, ClientResult, GetExtensions, GetMeta, LoggingLevel, ProgressToken,
        RequestId, RequestMetaObject, ServerNotification, ServerRequest, SetLevelRequest,
        SetLevelRequestParams,
    },
    service::{OriginatingRequestId, RequestContext, SubscriptionSink},
};
use tokio::sync::SetOnce;
use tokio_util::sync::CancellationToken;

use crate::{
    Context, lock,
    upstream::{Era, Listener, Pending, Upstream},
};

const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";

#[derive(Default)]
pub(crate) struct Relay {
    /// The client will send nothing more.
    pub(super) hung_up: CancellationToken,
    /// Whether a task's status is passed on. It can hold a result that the guard has not screened.
    tells_of_tasks: bool,
    client: OnceLock<(Peer<RoleServer>, Era)>,
    /// Set once the client's handshake is over, and it may be asked things.
    ready: Arc<SetOnce<()>>,
    /// A stateless client's open `subscriptions/listen` requests.
    sinks: Mutex<HashMap<RequestId, SubscriptionSink>>,
    /// For the server's requests: the progress token that the client saw, and the server's own.
    tokens: Mutex<HashMap<ProgressToken, ProgressToken>>,
    log_level: Mutex<Option<LoggingLevel>>,
    /// The client's requests that the server is working on, oldest first.
    in_flight: Mutex<Vec<Arc<Visit>>>,
}

/// An older server does not say which request its own messages are about. Over HTTP they need
/// one's stream, and so take the latest.
struct Visit {
    id: RequestId,
    client: Peer<RoleServer>,
    deadline: Option<Deadline>,
    wants_log: bool,
}

pub(super) struct InFlight<'r>(&'r Relay, Arc<Visit>);

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        lock(&self.0.in_flight).retain(|visit| !Arc::ptr_eq(visit, &self.1));
    }
}

impl Relay {
    /// For a client that is yet to be [met](Self::meet).
    pub(crate) fn new(hung_up: CancellationToken, is_enforced: bool) -> Self {
        Self { hung_up, tells_of_tasks: !is_enforced, ..Self::default() }
    }

    pub(crate) fn to(client: Peer<RoleServer>, era: Era, ready: Arc<SetOnce<()>>) -> Self {
        Self { client: (client, era).into(), ready, ..Self::default() }
    }

    pub(super) fn enter(&self, context: &Context) -> InFlight<'_> {
        let visit = Arc::new(Visit {
            id: context.id.clone(),
            client: context.peer.clone(),
            deadline: context.extensions.get().cloned(),
            wants_log: context.meta.log_level().is_some(),
        });
        lock(&self.in_flight).push(Arc::clone(&visit));
        InFlight(self, visit)
    }

    pub(crate) fn meet(&self, request: &ClientRequest, context: &Context) {
        let era = match request {
            // A probe commits to no era, and its peer reaches nobody.
            ClientRequest::DiscoverRequest(_) => return,
            ClientRequest::InitializeRequest(_) => Era::Session,
            _ => {
                self.set_ready();
                Era::Stateless
            }
        };
        self.client.get_or_init(|| (context.peer.clone(), era));
    }

    pub(super) fn set_ready(&self) {
        let _ = self.ready.set(());
    }

    pub(super) fn add_sink(&self, sink: SubscriptionSink) {
        lock(&self.sinks).insert(sink.id().clone(), sink);
    }

    pub(super) fn remove_sink(&self, id: &RequestId) {
        lock(&self.sinks).remove(id);
    }

    pub(super) fn servers_token(&self, clients: &ProgressToken) -> Option<ProgressToken> {
        lock(&self.tokens).get(clients).cloned()
    }

    pub(super) fn set_log_level(&self, level: LoggingLevel) {
        *lock(&self.log_level) = Some(level);
    }

    /// One era sets the log level for the session, and the other in each request.
    pub(super) async fn carry_log_level(&self, upstream: &Upstream, meta: &mut RequestMetaObject) {
        let known = *lock(&self.log_level);
        match (upstream.client_era(), upstream.era(), known, meta.log_level()) {
            (Era::Session, Era::Stateless, Some(level), None) => meta.set_log_level(level),
            (Era::Stateless, server, _, Some(level)) if known != Some(level) => {
                self.set_log_level(level);
                if server == Era::Session && upstream.server().capabilities.logging.is_some() {
                    let request = SetLevelRequest::new(SetLevelRequestParams::new(level));
                    let _ = upstream.request(request).await;
                }
            }
            _ => {}
        }
    }

    pub(crate) async fn tell(&self, mut notification: ServerNotification) {
        let Some((client, era)) = self.client.get() else { return };
        if notification.get_meta().contains_key(SUBSCRIPTION_ID) {
            notification.get_meta_mut().remove(SUBSCRIPTION_ID);
        }
        match (era, &notification) {
            (
                Era::Stateless,
                ServerNotification::ToolListChangedNotification(_)
                | ServerNotification::PromptListChangedNotification(_)
                | ServerNotification::ResourceListChangedNotification(_)
                | ServerNotification::ResourceUpdatedNotification(_),
            ) => {
                let sinks: Vec<_> = lock(&self.sinks).values().cloned().collect();
                for sink in sinks {
                    // Each sink refuses what its request did not ask for.
                    let _ = sink.send(notification.clone()).await;
                }
            }
            (Era::Stateless, ServerNotification::LoggingMessageNotification(_)) => {
                let visit = lock(&self.in_flight).iter().rfind(|it| it.wants_log).cloned();
                if let Some(visit) = visit {
                    drop(visit.client.send_notification(notification).await);
                }
            }
            (_, ServerNotification::TaskStatusNotification(_)) if !self.tells_of_tasks => {}
            _ => drop(client.send_notification(notification).await),
        }
    }

    async fn ask(
        &self,
        mut request: ServerRequest,
        context: RequestContext<RoleClient>,
    ) -> Option<Result<ClientResult, ErrorData>> {
        let (client, Era::Session) = self.client.get()? else { return None };
        context.ct.run_until_cancelled(self.ready.wait()).await?;
        let servers_token = context.meta.get_progress_token();
        *request.get_meta_mut() = context.meta;
        let visits = lock(&self.in_flight).clone();
        if let Some(latest) = visits.last() {
            request.extensions_mut().insert(OriginatingRequestId(latest.id.clone()));
        }
        // A person fills in a form, and may well be shown a request for sampling.
        let may_need_person = !matches!(request, ServerRequest::ListRootsRequest(_));
        let deadlines = visits.iter().filter_map(|visit| visit.deadline.as_ref());
        let _paused: Vec<_> = deadlines.filter(|_| may_need_person).map(Deadline::pause).collect();
        // In this task, rmcp would take the server's request for the one that it is about.
        let client = client.clone();
        let sent = tokio::spawn(async move { Pending::send(&client, request).await });
        let mut pending = sent.await.ok()?.ok()?;
        let clients_token = pending.progress_token()?;
        lock(&self.tokens).extend(servers_token.map(|token| (clients_token.clone(), token)));
        let answer = context.ct.run_until_cancelled(pending.answer()).await;
        lock(&self.tokens).remove(&clients_token);
        Some(answer?.map_err(|error| match error {
            ServiceError::McpError(error) => error,
            _ => ErrorData::internal_error("gavel: the client did not answer", None),
        }))
    }
}

impl Listener for Relay {
    fn notified(self: Arc<Self>, notification: ServerNotification) -> BoxFuture<'static, ()> {
        Box::pin(async move { self.tell(notification).await })
    }

    fn asked(
        &self,
        request: ServerRequest,
        context: RequestContext<RoleClient>,
    ) -> BoxFuture<'_, Option<Result<ClientResult, ErrorData>>> {
        Box::pin(self.ask(request, context))
    }
}
