//! Keeps one server connected, and starts it again when it stops or hangs.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout_at},
};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{endpoint::Endpoint, greeted::Upstream, link::Launcher};
use crate::{error::Error, protocol::greeting::Greeting, sync::Share};

const FIRST_BACKOFF: Duration = Duration::from_millis(250);

/// A server that has stayed up this long starts again from the first.
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

/// How long after its first start a list waits for a server.
const START_PATIENCE: Duration = Duration::from_secs(5);

/// How long a request for this very server waits for it to start.
const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) enum Purpose {
    /// To serve every client.
    Shared,
    /// To learn once what a server offers of which each session starts its own.
    Probe,
    /// To serve one session, as one of a bounded number.
    Session(#[expect(dead_code, reason = "held until the server goes")] [Share; 2]),
}

pub(crate) struct Job {
    pub(crate) launcher: Launcher,
    pub(crate) greeting: Greeting,
    pub(crate) purpose: Purpose,
}

#[derive(Clone)]
pub(crate) struct State {
    pub(crate) health: Result<(), Error>,
    /// The latest connection, which knows what the server offered even once it has ended.
    pub(crate) latest: Option<Arc<Upstream>>,
}

impl State {
    pub(crate) fn upstream(&self) -> Result<Arc<Upstream>, Error> {
        self.health.clone()?;
        self.latest.clone().ok_or(Error::Stopped)
    }
}

/// Dropping it stops the server, once the calls in flight have ended.
pub(crate) struct Supervisor {
    state: watch::Receiver<State>,
    started: Instant,
    stop: DropGuard,
}

impl Supervisor {
    pub(crate) fn start(job: Job, stop: CancellationToken) -> Self {
        let (sender, state) = watch::channel(State { health: Err(Error::Starting), latest: None });
        let stopped = stop.clone();
        tokio::spawn(async move {
            if stopped.run_until_cancelled(job.keep(&sender)).await.is_none() {
                sender.send_replace(State { health: Err(Error::Stopped), latest: None });
            }
        });
        Self { state, started: Instant::now(), stop: stop.drop_guard() }
    }

    /// Cancelled when this supervisor is dropped.
    pub(crate) fn stop_token(&self) -> &CancellationToken {
        self.stop.token()
    }

    pub(crate) fn state(&self) -> State {
        self.state.borrow().clone()
    }

    /// For a list: waits only for the first start, and not for long.
    pub(crate) async fn settled(&self) -> State {
        self.state_by(self.started + START_PATIENCE).await
    }

    /// For a request that no other server can answer.
    pub(crate) async fn awaited(&self) -> State {
        self.state_by(Instant::now() + PATIENCE).await
    }

    async fn state_by(&self, deadline: Instant) -> State {
        let mut state = self.state.clone();
        let has_tried = |state: &State| !matches!(state.health, Err(Error::Starting));
        let _ = timeout_at(deadline, state.wait_for(has_tried)).await;
        self.state()
    }

    /// Resolves with the first connection, and holds no claim on the supervisor meanwhile.
    pub(crate) fn first_connection(&self) -> impl Future<Output = Option<Arc<Upstream>>> + use<> {
        let mut state = self.state.clone();
        async move { state.wait_for(|state| state.latest.is_some()).await.ok()?.latest.clone() }
    }
}

impl Job {
    async fn keep(&self, state: &watch::Sender<State>) {
        let (Launcher { name, listener, .. }, mut backoff) = (&self.launcher, FIRST_BACKOFF);
        // A session's first request is waiting for its own server, and needs no telling.
        let mut is_news = !matches!(self.purpose, Purpose::Session(_));
        loop {
            let opened = self.connect().await;
            let failure = match &opened {
                Ok(upstream) => {
                    let since = Instant::now();
                    state
                        .send_replace(State { health: Ok(()), latest: Some(Arc::clone(upstream)) });
                    let cause = match (&self.purpose, &self.launcher.endpoint) {
                        // A program is not started just to be looked at.
                        (Purpose::Probe, Endpoint::Command(_)) => return,
                        (Purpose::Probe, _) => self.launcher.lost(upstream.server.era).await,
                        _ => {
                            if is_news {
                                listener.restarted();
                            }
                            upstream.lost().await
                        }
                    };
                    if since.elapsed() >= LONGEST_BACKOFF {
                        backoff = FIRST_BACKOFF;
                    }
                    self.launcher.contact.note_failure(Some(&cause));
                    cause
                }
                Err(error) => error.clone(),
            };
            let pause = humantime::format_duration(backoff);
            tracing::warn!("`{name}` is down, and is tried again in {pause}: {failure}");
            let was_up = state.borrow().health.is_ok();
            state.send_modify(|state| state.health = Err(failure));
            if was_up {
                listener.restarted();
            }
            if let Ok(upstream) = opened {
                upstream.close().await;
            }
            sleep(backoff).await;
            (backoff, is_news) = (LONGEST_BACKOFF.min(backoff * 2), true);
            state.send_modify(|state| state.health = Err(Error::Starting));
        }
    }

    pub(crate) async fn connect(&self) -> Result<Arc<Upstream>, Error> {
        let opened = self.open().await;
        self.launcher.contact.note_failure(opened.as_ref().err());
        opened
    }

    async fn open(&self) -> Result<Arc<Upstream>, Error> {
        let (link, greeting) = (self.launcher.launch()?, self.greeting.clone());
        let upstream =
            Box::pin(Upstream::open(link, &self.launcher, greeting, self.greeting.era)).await?;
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
