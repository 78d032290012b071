//! Serves the one client from the one server, which is greeted as the client greeted us.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
};

use futures::future::BoxFuture;
use policy_eval::quote;
use tokio::{
    sync::{OnceCell, watch},
    time::timeout,
};

use crate::{
    error::Error,
    json::Json,
    log::dropped,
    protocol::{
        greeting::Greeting,
        message::{Era, Request, Response},
        server_info::ServerInfo,
    },
    proxy::{
        backend::Backend,
        forward::Forwarder,
        generation::GenerationGuard,
        guarded::Proxy,
        listen::{ChangeStream, MAX_FOLLOWED, too_many},
        relay::Relay,
        server::ProxiedServer,
    },
    sync::lock,
    transport::{
        client::{Client, Context},
        dispatch::Handler,
        stdio::LINGER,
    },
    upstream::{
        Upstream, Watch,
        children::{Child, Children},
        endpoint::Endpoint,
        link::{Launcher, Link},
    },
};

pub(super) struct WrapSession {
    this: Weak<Self>,
    pub(super) server: Arc<ProxiedServer>,
    client: Arc<Client>,
    pub(super) launcher: Launcher,
    relay: Arc<Relay>,
    /// The server before its greeting, with its era if that is known. Held while connecting.
    ungreeted: tokio::sync::Mutex<Option<(Link, Option<Era>)>>,
    /// `None` until the client has spoken.
    upstream: Mutex<Option<Result<Arc<Upstream>, Error>>>,
    /// Counts the greetings that have ended, well or not.
    tries: AtomicU64,
    /// A session's subscriptions to a stateless or a remote server.
    pub(super) watches: Mutex<HashMap<String, Watch>>,
    reviewed: OnceCell<()>,
    /// It never ends, since `wrap` reloads only the policy.
    generation: GenerationGuard,
}

impl WrapSession {
    /// `started` is a program that runs already, with its era if that is known.
    pub(super) fn new(
        server: &Arc<ProxiedServer>,
        endpoint: Endpoint,
        children: &Children,
        client: &Arc<Client>,
        started: Option<(Child, Option<Era>)>,
    ) -> Arc<Self> {
        let relay = Relay::new(Arc::clone(client), server.guarded.is_observing());
        let launcher = Launcher {
            name: server.name().into(),
            endpoint,
            children: children.clone(),
            listener: relay.clone(),
            contact: Arc::default(),
        };
        let ungreeted = started.map(|(child, era)| (launcher.attach(child), era)).into();
        let (server, client) = (Arc::clone(server), Arc::clone(client));
        let (upstream, tries, watches, reviewed, generation) = Default::default();
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            server,
            client,
            launcher,
            relay,
            ungreeted,
            upstream,
            tries,
            watches,
            reviewed,
            generation,
        })
    }

    /// Whether the server was greeted for a stateless client.
    pub(super) fn was_probed(&self) -> bool {
        self.connected().is_some_and(|upstream| upstream.greeting.era == Era::Stateless)
    }

    pub(super) async fn close(&self) {
        let upstream = lock(&self.upstream).take();
        if let Some(Ok(upstream)) = upstream {
            upstream.close().await;
        }
    }

    /// Fails if the server could not be greeted, or has stopped since.
    pub(super) async fn finish(&self) -> Result<(), Error> {
        // However short the session was, the warnings are given.
        if !self.server.guarded.is_observing() {
            let review = async {
                if self.connected().is_some() || self.connect(&Greeting::own()).await.is_ok() {
                    self.review().await;
                }
            };
            let _ = timeout(LINGER, review).await;
        }
        match &*lock(&self.upstream) {
            Some(Err(error)) => Err(error.clone()),
            Some(Ok(upstream)) if upstream.has_stopped() => Err(Error::Stopped),
            _ => Ok(()),
        }
    }

    /// After each reload, tells the client to list again whatever it was told can change.
    pub(super) async fn announce(self: Arc<Self>, mut reloads: watch::Receiver<()>) {
        while reloads.changed().await.is_ok() {
            self.announce_lists();
        }
    }

    pub(super) fn announce_lists(&self) {
        if let Some(upstream) = self.connected().filter(|_| self.client.has_session()) {
            ChangeStream::of_session(Arc::clone(&self.client.outbox), &self.info(&upstream))
                .send_all_lists();
        }
        self.relay.streams.all().iter().for_each(|stream| stream.send_all_lists());
    }

    /// Says whether `lost` was the connection in use.
    pub(super) fn note_loss(&self, lost: &Arc<Upstream>, cause: &Error) -> bool {
        let mut current = lock(&self.upstream);
        let is_current = matches!(&*current, Some(Ok(it)) if Arc::ptr_eq(it, lost));
        if is_current {
            *current = Some(Err(cause.clone()));
        }
        is_current
    }

    fn is_remote(&self) -> bool {
        matches!(self.launcher.endpoint, Endpoint::Http(_))
    }

    fn connected(&self) -> Option<Arc<Upstream>> {
        lock(&self.upstream).clone()?.ok()
    }

    /// Greets the server, unless that has been tried. A remote one that is down is tried again.
    pub(super) async fn connect(&self, greeting: &Greeting) -> Result<Arc<Upstream>, Error> {
        let is_fitting =
            |it: &Arc<Upstream>| it.greeting.era == Era::Session || greeting.era == Era::Stateless;
        let is_lost = |it: &Arc<Upstream>| self.is_remote() && it.has_stopped();
        if let Some(upstream) = self.connected().filter(|it| is_fitting(it) && !is_lost(it)) {
            return Ok(upstream);
        }
        let tries = self.tries.load(SeqCst);
        let mut ungreeted = self.ungreeted.lock().await;
        // A client may probe with `server/discover`, and then settle on the older era after all.
        // A server cannot be greeted twice, so it is started again.
        if self.connected().is_some_and(|it| !is_fitting(&it)) {
            self.close().await;
        }
        let earlier = lock(&self.upstream).clone();
        let is_return = earlier.is_some();
        // Requests that waited for one try share its outcome.
        let may_retry = self.is_remote() && self.tries.load(SeqCst) == tries;
        if let Some(tried) = earlier.filter(|it| !(may_retry && it.as_ref().map_or(true, is_lost)))
        {
            return tried;
        }
        let (link, era) =
            ungreeted.take().map_or_else(|| self.launcher.launch().map(|it| (it, None)), Ok)?;
        let opening =
            Upstream::open(link, &self.launcher, greeting.clone(), era.unwrap_or(greeting.era));
        let opened = Box::pin(opening).await.map(Arc::new);
        *lock(&self.upstream) = Some(opened.clone());
        self.tries.fetch_add(1, SeqCst);
        match (&opened, self.this.upgrade().filter(|_| self.is_remote())) {
            (Ok(upstream), Some(this)) => this.tend(Arc::clone(upstream), is_return),
            (Err(error), Some(_)) => tracing::warn!("`{}` is down: {error}", self.server.name()),
            (_, None) => {}
        }
        if let Some(this) = self.this.upgrade().filter(|_| !self.server.guarded.is_observing()) {
            tokio::spawn(async move { this.review().await });
        }
        opened
    }

    async fn review(&self) {
        let Some(upstream) = self.connected() else { return };
        let review = async || {
            upstream.know_tools().await;
            upstream.latest_tools().map(|tools| self.server.review(&tools))
        };
        if let Err(error) = self.reviewed.get_or_try_init(review).await {
            self.server
                .warnings
                .warn(format!("cannot check the policy against the server's tools: {error}"));
        }
    }

    /// Lists are cut to fit a policy, so the tools change with it.
    fn info(&self, upstream: &Upstream) -> ServerInfo {
        let changing: &[&str] = if self.server.guarded.is_observing() { &[] } else { &["tools"] };
        upstream.server.clone().with_changing(changing)
    }

    async fn serve(&self, request: Request, context: &Context) -> Result<Response, Response> {
        if request.method == "ping" && !self.client.has_session() {
            return Ok(Response::ok(Json::EMPTY));
        }
        let upstream = match request.flaw.filter(|_| !self.server.guarded.is_observing()) {
            // It must not reach the server even as a greeting.
            Some(_) => return Ok(self.proxy(Backend::Nothing, context).answer(request).await),
            None => self.connect(&context.greeting).await?,
        };
        // A remote server's subscriptions must outlast its sessions.
        let keeps_watches = upstream.server.era == Era::Stateless || self.is_remote();
        match &*request.method {
            "initialize" | "server/discover" => {
                let mut response = Response::ok(self.info(&upstream).result_for(&context.greeting));
                response.era = Some(upstream.server.era);
                Ok(response)
            }
            "subscriptions/listen" => Box::pin(self.listen(&upstream, &request, context)).await,
            "resources/subscribe"
                if keeps_watches && let Some(uri) = request.params.get("uri").string() =>
            {
                if lock(&self.watches).len() >= MAX_FOLLOWED {
                    return Err(too_many());
                }
                let watch = Box::pin(self.server.watch(&context.caller, &upstream, &uri)).await?;
                lock(&self.watches).insert(uri, watch);
                Ok(Response::ok(Json::EMPTY))
            }
            "resources/unsubscribe" if keeps_watches => {
                request.params.get("uri").as_str().map(|uri| lock(&self.watches).remove(&*uri));
                Ok(Response::ok(Json::EMPTY))
            }
            _ => {
                let relay = Some(Arc::clone(&self.relay));
                let forwarder = Forwarder { upstream, relay, task_prefix: String::new() };
                Ok(self.proxy(Backend::Upstream(forwarder), context).answer(request).await)
            }
        }
    }

    fn proxy<'p>(&'p self, backend: Backend, context: &'p Context) -> Proxy<'p> {
        Proxy {
            server: &self.server,
            backend,
            context,
            generation: &self.generation,
            patience: None,
        }
    }

    async fn listen(
        &self,
        upstream: &Upstream,
        request: &Request,
        context: &Context,
    ) -> Result<Response, Response> {
        let info = self.info(upstream);
        let (stream, mut watches) =
            (Arc::new(ChangeStream::of_request(request, context, &info)?), Vec::new());
        for uri in &stream.resources {
            watches.push(self.server.watch(&context.caller, upstream, uri).await?);
        }
        stream.acknowledge();
        let _open = self.relay.streams.add(Arc::clone(&stream));
        match self.client.hung_up.run_until_cancelled(upstream.stopped()).await {
            Some(()) => Err(Error::Stopped.into()),
            None => Ok(stream.completed(&info)),
        }
    }
}

impl Handler for WrapSession {
    fn answer<'h>(&'h self, request: Request, context: &'h Context) -> BoxFuture<'h, Response> {
        Box::pin(async { self.serve(request, context).await.unwrap_or_else(|refusal| refusal) })
    }

    fn notified(&self, notification: Request) {
        if !self.connected().is_some_and(|upstream| self.relay.pass_on(&upstream, &notification)) {
            let method = quote(&notification.method);
            dropped(format_args!("a client's notification {method}: the server has no use for it"));
        }
    }
}
