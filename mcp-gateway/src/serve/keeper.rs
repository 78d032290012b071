//! Keeps one server connected, and starts it again when it stops.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicI64, Ordering},
    },
    time::Duration,
};

use rmcp::{ErrorData, model::RequestId};
use tokio::{
    sync::{OwnedSemaphorePermit, watch},
    time::{Instant, sleep, timeout, timeout_at},
};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::changes::Changes;
use crate::{
    Error,
    error::for_client,
    lock,
    upstream::{Greeting, Launcher, Upstream},
};

const FIRST_BACKOFF: Duration = Duration::from_millis(250);

/// A server that has stayed up this long starts again from the first.
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

/// How long after its first start a list waits for a server.
const START_PATIENCE: Duration = Duration::from_secs(5);

/// How long a request for this very server waits for it to start or to subscribe.
pub(super) const PATIENCE: Duration = Duration::from_secs(30);

pub(super) enum Purpose {
    /// To serve every client.
    Shared,
    /// To learn once what a server offers of which each session starts its own.
    Probe,
    /// To serve one session, as one of a bounded number.
    Session(#[expect(dead_code, reason = "held until the server goes")] OwnedSemaphorePermit),
}

pub(super) struct Job {
    pub(super) name: String,
    pub(super) launcher: Launcher,
    pub(super) greeting: Greeting,
    pub(super) purpose: Purpose,
    pub(super) changes: Changes,
}

#[derive(Clone)]
pub(super) struct State {
    pub(super) health: Result<(), Error>,
    /// The latest connection, which knows what the server offered even once it has ended.
    pub(super) latest: Option<Arc<Upstream>>,
    /// Tells this connection from every other, whose task ids may be the same.
    pub(super) serial: i64,
}

impl State {
    pub(super) fn upstream(&self) -> Result<Arc<Upstream>, Error> {
        self.health.clone()?;
        self.latest.clone().ok_or(Error::Stopped)
    }
}

type Followed = Mutex<HashMap<i64, String>>;

/// Dropping it stops the server, once the calls in flight have ended.
pub(super) struct Keeper {
    state: watch::Receiver<State>,
    started: Instant,
    /// Resources to subscribe to again after a restart, by holder.
    followed: Arc<Followed>,
    stop: DropGuard,
}

impl Keeper {
    pub(super) fn start(job: Job, stop: CancellationToken) -> Self {
        let starting = State { health: Err(Error::Starting), latest: None, serial: 0 };
        let (sender, state) = watch::channel(starting);
        let followed = Arc::<Followed>::default();
        let (stopped, resources) = (stop.clone(), Arc::clone(&followed));
        tokio::spawn(async move {
            if stopped.run_until_cancelled(job.keep(&sender, &resources)).await.is_none() {
                sender.send_replace(State { health: Err(Error::Stopped), latest: None, serial: 0 });
            }
        });
        Self { state, started: Instant::now(), followed, stop: stop.drop_guard() }
    }

    /// Cancelled when this keeper is dropped.
    pub(super) fn stop_token(&self) -> &CancellationToken {
        self.stop.token()
    }

    pub(super) fn state(&self) -> State {
        self.state.borrow().clone()
    }

    /// For a list: waits only for the first start, and not for long.
    pub(super) async fn settled(&self) -> State {
        self.state_by(self.started + START_PATIENCE).await
    }

    /// For a request that no other server can answer.
    pub(super) async fn awaited(&self) -> State {
        self.state_by(Instant::now() + PATIENCE).await
    }

    async fn state_by(&self, deadline: Instant) -> State {
        let mut state = self.state.clone();
        let has_tried = |state: &State| !matches!(state.health, Err(Error::Starting));
        let _ = timeout_at(deadline, state.wait_for(has_tried)).await;
        self.state()
    }

    /// Resolves with the first connection, and holds no claim on the keeper meanwhile.
    pub(super) fn first_connection(&self) -> impl Future<Output = Option<Arc<Upstream>>> + use<> {
        let mut state = self.state.clone();
        async move { state.wait_for(|state| state.latest.is_some()).await.ok()?.latest.clone() }
    }

    /// Has the server tell of changes to `uri` for as long as the result is kept.
    pub(super) async fn follow(self: &Arc<Self>, uri: &str) -> Result<Following, ErrorData> {
        let following = Following { keeper: Arc::downgrade(self), holder: next_serial() };
        lock(&self.followed).insert(following.holder, uri.to_owned());
        let upstream = self.awaited().await.upstream()?;
        let watched = upstream.watch(uri, Some(RequestId::Number(following.holder)));
        let watched = timeout(PATIENCE, watched).await;
        watched.map_err(|_| Error::Silent(PATIENCE.as_secs()))?.map_err(for_client)?;
        Ok(following)
    }
}

pub(super) struct Following {
    keeper: Weak<Keeper>,
    holder: i64,
}

impl Drop for Following {
    fn drop(&mut self) {
        let Some(keeper) = self.keeper.upgrade() else { return };
        let uri = lock(&keeper.followed).remove(&self.holder);
        if let (Some(uri), Ok(upstream)) = (uri, keeper.state().upstream())
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let holder = Some(RequestId::Number(self.holder));
            runtime.spawn(async move { timeout(PATIENCE, upstream.unwatch(&uri, &holder)).await });
        }
    }
}

impl Job {
    async fn keep(&self, state: &watch::Sender<State>, followed: &Followed) {
        let mut backoff = FIRST_BACKOFF;
        // A session's first request is waiting for its own server, and needs no telling.
        let mut is_news = !matches!(self.purpose, Purpose::Session(_));
        loop {
            let failure = match self.connect().await {
                Ok(upstream) => {
                    let (since, latest) = (Instant::now(), Some(Arc::clone(&upstream)));
                    state.send_replace(State { health: Ok(()), latest, serial: next_serial() });
                    if matches!(self.purpose, Purpose::Probe) {
                        return;
                    }
                    if is_news {
                        self.changes.all_lists();
                    }
                    tokio::select! {
                        () = upstream.stopped() => {}
                        () = follow_again(&upstream, followed) => {}
                    }
                    if since.elapsed() >= LONGEST_BACKOFF {
                        backoff = FIRST_BACKOFF;
                    }
                    Error::Stopped
                }
                Err(error) => error,
            };
            let pause = humantime::format_duration(backoff);
            tracing::warn!("`{}` is down, and is tried again in {pause}: {failure}", self.name);
            let was_up = state.borrow().health.is_ok();
            state.send_modify(|state| state.health = Err(failure));
            if was_up {
                self.changes.all_lists();
            }
            sleep(backoff).await;
            (backoff, is_news) = (LONGEST_BACKOFF.min(backoff * 2), true);
            state.send_modify(|state| state.health = Err(Error::Starting));
        }
    }

    async fn connect(&self) -> Result<Arc<Upstream>, Error> {
        let opening =
            Upstream::open(self.launcher.launch()?, &self.launcher, self.greeting.clone());
        let upstream = Box::pin(opening).await?;
        // A session's own server may first want to ask its client something.
        if !matches!(self.purpose, Purpose::Session(_)) {
            upstream.know_tools().await;
        }
        if matches!(self.purpose, Purpose::Probe) {
            upstream.close().await;
        }
        Ok(Arc::new(upstream))
    }
}

/// Never returns, so that it can run beside the wait for the server's end.
async fn follow_again(upstream: &Upstream, followed: &Followed) {
    let resources = lock(followed).clone();
    for (holder, uri) in resources {
        let _ = timeout(PATIENCE, upstream.watch(&uri, Some(RequestId::Number(holder)))).await;
    }
    std::future::pending().await
}

fn next_serial() -> i64 {
    static LAST: AtomicI64 = AtomicI64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}
