//! The one server of `gavel wrap`, greeted as its client greeted us.

use std::sync::{Arc, Mutex};

use rmcp::{ServerHandler, model::ClientRequest};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::{
    Context, Error, ServerCommand,
    forward::{Forwarder, Relay, list_changes},
    lock,
    upstream::{Children, Era, Greeting, Launcher, Link, Upstream},
};

#[derive(Clone)]
pub(super) struct Connection(Arc<Shared>);

struct Shared {
    launcher: Launcher,
    relay: Arc<Relay>,
    /// The server, started early so that a bad command fails at once. Held while connecting.
    ungreeted: tokio::sync::Mutex<Option<Link>>,
    /// `None` until the client has spoken.
    upstream: Mutex<Option<Result<Arc<Upstream>, Error>>>,
    is_filtered: bool,
}

impl Connection {
    /// Starts the server. `hung_up` says that the client will send nothing more.
    pub(super) fn launch(
        command: ServerCommand,
        children: Children,
        hung_up: CancellationToken,
        is_filtered: bool,
    ) -> Result<Self, Error> {
        let relay = Arc::new(Relay::new(hung_up, is_filtered));
        let launcher = Launcher::new(command, children, relay.clone());
        let ungreeted = Some(launcher.launch()?).into();
        let upstream = Mutex::default();
        Ok(Self(Arc::new(Shared { launcher, relay, ungreeted, upstream, is_filtered })))
    }

    pub(super) fn forwarder(&self) -> Forwarder {
        let forwarder = Forwarder::new(self.upstream(), Some(Arc::clone(&self.0.relay)));
        Forwarder { is_filtered: self.0.is_filtered, ..forwarder }
    }

    /// After each reload, tells the client to list again whatever it was told can change.
    pub(super) async fn announce(self, mut reloads: watch::Receiver<()>) {
        while reloads.changed().await.is_ok() {
            for change in list_changes(&self.forwarder().get_info().capabilities) {
                self.0.relay.tell(change).await;
            }
        }
    }

    /// Must see each request before the handler does. Says whether this one made the connection.
    pub(super) async fn greet(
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
    pub(super) async fn connect(&self, greeting: Greeting) -> Result<bool, Error> {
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

    pub(super) fn upstream(&self) -> Result<Arc<Upstream>, Error> {
        lock(&self.0.upstream).clone().unwrap_or(Err(Error::NoSession))
    }

    /// Fails if the server could not be greeted, or has stopped since.
    pub(super) fn health(&self) -> Result<(), Error> {
        match &*lock(&self.0.upstream) {
            Some(Err(error)) => Err(error.clone()),
            Some(Ok(upstream)) if upstream.has_stopped() => Err(Error::Stopped),
            _ => Ok(()),
        }
    }
}
