//! The way back: what the server sends unasked, on its way to the client.

#![expect(deprecated, reason = "logging is deprecated, but in use in both eras")]

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock},
};

use futures::future::BoxFuture;
use rmcp::{
    ErrorData, Peer, RoleClient, RoleServer, ServiceError,
    model::{
        ClientRequest, ClientResult, GetMeta, LoggingLevel, ProgressToken, RequestId,
        RequestMetaObject, ServerNotification, ServerRequest, SetLevelRequest,
        SetLevelRequestParams,
    },
    service::{RequestContext, SubscriptionSink},
};
use tokio::sync::SetOnce;

use super::Context;
use crate::{
    lock,
    upstream::{Era, Listener, Pending, Upstream},
};

const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";

#[derive(Default)]
pub(super) struct Relay {
    client: OnceLock<(Peer<RoleServer>, Era)>,
    /// Set once the client's handshake is over, and it may be asked things.
    ready: SetOnce<()>,
    /// A stateless client's open `subscriptions/listen` requests.
    sinks: Mutex<HashMap<RequestId, SubscriptionSink>>,
    /// For the server's requests: the progress token that the client saw, and the server's own.
    tokens: Mutex<HashMap<ProgressToken, ProgressToken>>,
    log_level: Mutex<Option<LoggingLevel>>,
}

impl Relay {
    pub(super) fn meet(&self, request: &ClientRequest, context: &Context) {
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

    pub(super) async fn tell(&self, mut notification: ServerNotification) {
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
            (Era::Stateless, ServerNotification::LoggingMessageNotification(_))
                if lock(&self.log_level).is_none() => {}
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
        let mut pending = Pending::send(client, request).await.ok()?;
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
