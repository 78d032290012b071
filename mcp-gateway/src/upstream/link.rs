//! A server and the JSON-RPC channel to it, before any greeting.

use std::{sync::Arc, time::Duration};

use futures::future::{BoxFuture, ready};
use rmcp::{
    ErrorData, Peer, RoleClient, Service,
    model::{ClientConfig, ClientResult, ErrorCode, ServerNotification, ServerRequest},
    service::{NotificationContext, RequestContext, serve_directly_with_ct},
    transport::Transport,
};
use tokio::task::JoinHandle;
use tokio_util::{
    sync::{CancellationToken, DropGuard},
    task::TaskTracker,
};

use super::{Endpoint, Greeting, http::Http, process::Process, tap::Tap, tools::ToolCache};
use crate::{Error, lines::Lines};

/// How long output is still read after the server's exit, should a stray process hold the pipe.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// Takes what a server sends unasked.
pub(crate) trait Listener: Send + Sync {
    /// Nothing more is read from the server until this is done, which keeps messages in order.
    fn notified(self: Arc<Self>, _: ServerNotification) -> BoxFuture<'static, ()> {
        Box::pin(ready(()))
    }

    /// The answer to a request, or `None` if there is nobody to ask.
    fn asked(
        &self,
        _: ServerRequest,
        _: RequestContext<RoleClient>,
    ) -> BoxFuture<'_, Option<Result<ClientResult, ErrorData>>> {
        Box::pin(ready(None))
    }
}

/// The listener where there is no client.
pub(crate) struct Deaf;

impl Listener for Deaf {}

/// Every server that this process has started.
#[derive(Clone, Default)]
pub(crate) struct Children {
    stop: CancellationToken,
    supervisors: TaskTracker,
}

impl Children {
    /// Cancelled when all are to stop, so that none is started again.
    pub(crate) fn stop_token(&self) -> CancellationToken {
        self.stop.child_token()
    }

    pub(crate) async fn stop_all(&self) {
        self.stop.cancel();
        self.supervisors.close();
        self.supervisors.wait().await;
    }
}

/// Starts one server, or connects to it, as often as needed.
pub(crate) struct Launcher {
    endpoint: Endpoint,
    children: Children,
    listener: Arc<dyn Listener>,
}

impl Launcher {
    pub(crate) fn new(
        endpoint: impl Into<Endpoint>,
        children: Children,
        listener: Arc<dyn Listener>,
    ) -> Self {
        Self { endpoint: endpoint.into(), children, listener }
    }

    pub(crate) fn launch(&self) -> Result<Link, Error> {
        let tools = Arc::new(ToolCache::default());
        let stop = self.children.stop.child_token();
        let channel = stop.child_token();
        let (peer, supervisor): (_, BoxFuture<'static, ()>) = match &self.endpoint {
            Endpoint::Command(command) => {
                let (process, output, input) = Process::spawn(command)?;
                let transport = Lines::<RoleClient, _, _>::new(output, input);
                let (peer, _) = self.serve(transport, &tools, &channel);
                (peer, Box::pin(supervise(process, command.program(), stop.clone(), channel)))
            }
            Endpoint::Http(url) => {
                let closed = channel.child_token();
                let transport = Http::new(url.clone(), closed.clone())?;
                let (peer, served) = self.serve(transport, &tools, &channel);
                (peer, Box::pin(supervise_remote(closed, channel, served)))
            }
        };
        let gone = CancellationToken::new();
        let signal_gone = gone.clone().drop_guard();
        self.children.supervisors.spawn(async move {
            supervisor.await;
            drop(signal_gone);
        });
        Ok(Link { peer, tools, stop: stop.drop_guard(), gone })
    }

    /// rmcp cancels `channel` when the task ends, for whatever reason.
    fn serve(
        &self,
        transport: impl Transport<RoleClient> + 'static,
        tools: &Arc<ToolCache>,
        channel: &CancellationToken,
    ) -> (Peer<RoleClient>, JoinHandle<()>) {
        let transport = Tap::new(transport, Arc::clone(&self.listener), Arc::clone(tools));
        let client = Client(Arc::clone(&self.listener));
        let running = serve_directly_with_ct(client, transport, None, channel.clone());
        (running.peer().clone(), tokio::spawn(async { drop(running.waiting().await) }))
    }
}

/// Ends the channel even if a slow client holds up its last messages, and waits for the farewell.
async fn supervise_remote(
    closed: CancellationToken,
    channel: CancellationToken,
    served: JoinHandle<()>,
) {
    closed.cancelled().await;
    let _ = tokio::time::timeout(LAST_WORDS, channel.cancelled()).await;
    channel.cancel();
    let _ = served.await;
}

/// Ends the process and the channel together, whichever goes first.
async fn supervise(
    mut process: Process,
    program: String,
    stop: CancellationToken,
    channel: CancellationToken,
) {
    channel.run_until_cancelled(process.exited()).await;
    let was_asked = stop.is_cancelled();
    if let Some(status) = process.end().await
        && (!was_asked || status.code().is_some_and(|code| code != 0))
    {
        tracing::warn!("the server `{program}` stopped ({status})");
    }
    let _ = tokio::time::timeout(LAST_WORDS, channel.cancelled()).await;
    channel.cancel();
}

/// Dropping it stops the server.
pub(crate) struct Link {
    pub(super) peer: Peer<RoleClient>,
    pub(super) tools: Arc<ToolCache>,
    stop: DropGuard,
    pub(super) gone: CancellationToken,
}

impl Link {
    /// Waits for the server to go, so that its successor finds its files and ports free.
    pub(super) async fn close(&self) {
        self.stop.token().cancel();
        self.gone.cancelled().await;
    }
}

/// Our end of the channel, as rmcp wants it.
struct Client(Arc<dyn Listener>);

impl Service<RoleClient> for Client {
    async fn handle_request(
        &self,
        request: ServerRequest,
        context: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        if matches!(request, ServerRequest::PingRequest(_)) {
            return Ok(ClientResult::empty(()));
        }
        self.0.asked(request, context).await.unwrap_or_else(|| {
            let message = "gavel cannot pass this request on to its client";
            Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, message, None))
        })
    }

    /// Only cancellations get past the tap, and rmcp has acted on those.
    async fn handle_notification(
        &self,
        _: ServerNotification,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        Ok(())
    }

    fn get_info(&self) -> ClientConfig {
        Greeting::own().initialize_params()
    }
}
