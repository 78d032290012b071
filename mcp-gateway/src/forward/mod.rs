//! An rmcp handler that serves one client's request from one server.

mod methods;
mod relay;
mod shared;

use std::{sync::Arc, time::Duration};

use mcp_binding::Token;
use rmcp::{
    ErrorData, RoleServer,
    model::{
        ClientNotification, ClientRequest, GetExtensions, GetMeta, ServerCapabilities,
        ServerNotification, ServerResult, Tool,
    },
    service::NotificationContext,
};
use serde::de::DeserializeOwned;

pub(crate) use self::{methods::page, relay::Relay};
use crate::{
    Context, Error, Pins,
    error::for_client,
    serve::Term,
    upstream::{Route, Upstream, read_as},
};

#[derive(Clone)]
pub(crate) struct Forwarder {
    pub(crate) upstream: Result<Arc<Upstream>, Error>,
    /// `None` when other clients use the server too.
    pub(crate) relay: Option<Arc<Relay>>,
    /// Lists are cut to fit a policy, so they change with it.
    pub(crate) is_filtered: bool,
    pub(crate) pins: Option<Arc<Pins>>,
    /// What the client sees before each of the server's task ids.
    pub(crate) task_prefix: String,
    /// For lists and the like, which the guard does not time.
    pub(crate) patience: Option<Duration>,
}

impl Forwarder {
    pub(crate) fn new(upstream: Result<Arc<Upstream>, Error>, relay: Option<Arc<Relay>>) -> Self {
        let (is_filtered, pins, task_prefix, patience) = Default::default();
        Self { upstream, relay, is_filtered, pins, task_prefix, patience }
    }

    fn upstream(&self) -> Result<&Upstream, Error> {
        self.upstream.as_deref().map_err(Error::clone)
    }

    pub(crate) fn offers(&self, tool: &Tool) -> bool {
        self.pins.as_ref().is_none_or(|pins| pins.admits(tool))
    }

    fn servers_task(&self, id: &str) -> Result<String, ErrorData> {
        let gone = || ErrorData::invalid_params("gavel: the task ended with its server", None);
        id.strip_prefix(&self.task_prefix).map(Into::into).ok_or_else(gone)
    }

    /// Passes a request on, with its `_meta`, its progress and its cancellation.
    async fn forward(
        &self,
        request: impl Into<ClientRequest>,
        mut context: Context,
    ) -> Result<ServerResult, ErrorData> {
        Term::check(&context)?;
        let (upstream, cancelled, mut request) =
            (self.upstream()?, context.ct.clone(), request.into());
        if let Some(token) = context.extensions.remove::<Token>() {
            request.extensions_mut().insert(token);
        }
        let answer = cancelled.run_until_cancelled(async {
            let Some(relay) = &self.relay else {
                return shared::forward(upstream, request, context)
                    .await
                    .and_then(shared::unasking);
            };
            let _in_flight = relay.enter(&context);
            let Context { mut meta, peer, .. } = context;
            let route = meta.get_progress_token().map(|token| Route::Progress(peer, token));
            relay.carry_log_level(upstream, &mut meta).await;
            *request.get_meta_mut() = meta;
            upstream.send(request, route).await?.answer().await
        });
        // rmcp sends no answer to a cancelled request.
        let answer = answer.await.ok_or_else(|| ErrorData::internal_error("cancelled", None))?;
        answer.map_err(for_client)
    }

    async fn forward_as<T: DeserializeOwned>(
        &self,
        request: impl Into<ClientRequest>,
        context: Context,
    ) -> Result<T, ErrorData> {
        let answer = self.forward(request, context);
        let answer = match self.patience {
            Some(patience) => tokio::time::timeout(patience, answer)
                .await
                .map_err(|_| Error::Silent(patience.as_secs()))?,
            None => answer.await,
        };
        Ok(read_as(answer?)?)
    }

    /// A shared server is told nothing by any one client.
    async fn pass_on(
        &self,
        notification: impl Into<ClientNotification>,
        context: NotificationContext<RoleServer>,
    ) {
        let mut notification = notification.into();
        if !context.meta.is_empty() {
            *notification.get_meta_mut() = context.meta;
        }
        if let (Ok(upstream), Some(_)) = (self.upstream(), &self.relay) {
            upstream.notify(notification).await;
        }
    }
}

/// Word that each list has changed, of those that a client was told can.
pub(crate) fn list_changes(offered: &ServerCapabilities) -> Vec<ServerNotification> {
    use ServerNotification::{
        PromptListChangedNotification as Prompts, ResourceListChangedNotification as Resources,
        ToolListChangedNotification as Tools,
    };
    let lists = [
        (offered.tools.as_ref().and_then(|it| it.list_changed), Tools(Default::default())),
        (offered.prompts.as_ref().and_then(|it| it.list_changed), Prompts(Default::default())),
        (offered.resources.as_ref().and_then(|it| it.list_changed), Resources(Default::default())),
    ];
    lists.into_iter().filter(|(can, _)| *can == Some(true)).map(|(_, change)| change).collect()
}
