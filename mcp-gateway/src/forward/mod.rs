//! An rmcp handler that serves one client from one server.

mod methods;
mod relay;

use std::sync::{Arc, Mutex};

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{ClientNotification, ClientRequest, GetMeta, ServerNotification, ServerResult},
    service::{NotificationContext, RequestContext},
};
use serde::de::DeserializeOwned;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use self::relay::Relay;
use crate::{
    Error, ServerCommand,
    error::for_client,
    lock,
    upstream::{Children, Era, Greeting, Launcher, Link, Route, Upstream, read_as},
};

type Context = RequestContext<RoleServer>;

#[derive(Clone)]
pub(crate) struct Forwarder(Arc<Shared>);

struct Shared {
    launcher: Launcher,
    relay: Arc<Relay>,
    /// The server, started early so that a bad command fails at once. Held while connecting.
    ungreeted: tokio::sync::Mutex<Option<Link>>,
    /// `None` until the client has spoken.
    upstream: Mutex<Option<Result<Arc<Upstream>, Error>>>,
    hung_up: CancellationToken,
    /// Lists are cut to fit a policy, so they change with it.
    is_filtered: bool,
}

impl Forwarder {
    /// Starts the server. `hung_up` says that the client will send nothing more.
    pub(crate) fn launch(
        command: ServerCommand,
        children: Children,
        hung_up: CancellationToken,
        is_filtered: bool,
    ) -> Result<Self, Error> {
        let relay = Arc::new(Relay::default());
        let launcher = Launcher::new(command, children, relay.clone());
        let ungreeted = Some(launcher.launch()?).into();
        let upstream = Mutex::default();
        Ok(Self(Arc::new(Shared { launcher, relay, ungreeted, upstream, hung_up, is_filtered })))
    }

    /// After each reload, tells the client to list again whatever it was told can change.
    pub(crate) async fn announce(self, mut reloads: watch::Receiver<()>) {
        use ServerNotification::{
            PromptListChangedNotification as Prompts, ResourceListChangedNotification as Resources,
            ToolListChangedNotification as Tools,
        };
        while reloads.changed().await.is_ok() {
            let offered = self.get_info().capabilities;
            let lists = [
                (offered.tools.and_then(|it| it.list_changed), Tools(Default::default())),
                (offered.prompts.and_then(|it| it.list_changed), Prompts(Default::default())),
                (offered.resources.and_then(|it| it.list_changed), Resources(Default::default())),
            ];
            for (_, change) in lists.into_iter().filter(|(can, _)| *can == Some(true)) {
                self.0.relay.tell(change).await;
            }
        }
    }

    /// Must see each request before the handler does. Says whether this one made the connection.
    pub(crate) async fn greet(
        &self,
        request: &ClientRequest,
        context: &Context,
    ) -> Result<bool, Error> {
        self.0.relay.meet(request, context);
        if let ClientRequest::InitializeRequest(initialize) = request {
            // A client may probe with `server/discover`, and then settle on the older era after
            // all. A server cannot be greeted twice, so it is started again.
            if let Ok(probed) = self.upstream()
                && probed.client_era() == Era::Stateless
            {
                *lock(&self.0.upstream) = None;
                probed.close().await;
            }
            return self.connect(Greeting::from_initialize(initialize.params.clone())).await;
        }
        if self.upstream().is_ok() {
            return Ok(false);
        }
        self.connect(Greeting::from_meta(&context.meta)).await
    }

    /// Greets the server, unless that has been tried. Says whether this call did.
    pub(crate) async fn connect(&self, greeting: Greeting) -> Result<bool, Error> {
        let Shared { launcher, ungreeted, upstream, .. } = &*self.0;
        let mut ungreeted = ungreeted.lock().await;
        let is_first = lock(upstream).is_none();
        if is_first {
            let link = ungreeted.take().map_or_else(|| launcher.launch(), Ok)?;
            let opened = Box::pin(Upstream::open(link, launcher, greeting)).await;
            *lock(upstream) = Some(opened.map(Arc::new));
        }
        self.upstream().map(|_| is_first)
    }

    pub(crate) fn upstream(&self) -> Result<Arc<Upstream>, Error> {
        lock(&self.0.upstream).clone().unwrap_or(Err(Error::NoSession))
    }

    /// Fails if the server could not be greeted, or has stopped since.
    pub(crate) fn health(&self) -> Result<(), Error> {
        match &*lock(&self.0.upstream) {
            Some(Err(error)) => Err(error.clone()),
            Some(Ok(upstream)) if upstream.has_stopped() => Err(Error::Stopped),
            _ => Ok(()),
        }
    }

    /// Passes a request on, with its `_meta`, its progress and its cancellation.
    async fn forward(
        &self,
        request: impl Into<ClientRequest>,
        context: Context,
    ) -> Result<ServerResult, ErrorData> {
        let upstream = self.upstream()?;
        let Context { ct: cancelled, mut meta, peer, .. } = context;
        let route = meta.get_progress_token().map(|token| Route::Progress(peer, token));
        let mut request = request.into();
        let answer = cancelled.run_until_cancelled(async {
            self.0.relay.carry_log_level(&upstream, &mut meta).await;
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
        Ok(read_as(self.forward(request, context).await?)?)
    }

    async fn pass_on(
        &self,
        notification: impl Into<ClientNotification>,
        context: NotificationContext<RoleServer>,
    ) {
        let mut notification = notification.into();
        if !context.meta.is_empty() {
            *notification.get_meta_mut() = context.meta;
        }
        if let Ok(upstream) = self.upstream() {
            upstream.notify(notification).await;
        }
    }
}
