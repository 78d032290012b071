//! Clears up, in the background, what time or a crash has left in the store.

use std::{
    sync::mpsc::{self, RecvTimeoutError},
    thread::{self, JoinHandle},
    time::Duration,
};

use crate::{Approvals, StoreError, audit, continuation, limits};

const INTERVAL: Duration = Duration::from_secs(10);

/// No verdict depends on it: whatever has expired is also ignored where it is read.
pub(crate) struct Janitor(Option<(mpsc::Sender<()>, JoinHandle<()>)>);

impl Janitor {
    pub(crate) fn start(approvals: Approvals) -> Self {
        let (stop, stopped) = mpsc::channel();
        let rounds = move || {
            let mut was_failing = false;
            loop {
                let tended = tend(&approvals);
                if let Some(error) = tended.as_ref().err().filter(|_| !was_failing) {
                    tracing::warn!(%error, "could not clear up the store");
                }
                was_failing = tended.is_err();
                if stopped.recv_timeout(INTERVAL) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
            }
        };
        let thread = thread::Builder::new().name("gavel-janitor".into()).spawn(rounds);
        let thread =
            thread.inspect_err(|error| tracing::warn!(%error, "nothing will be cleared up"));
        Self(thread.ok().map(|thread| (stop, thread)))
    }
}

fn tend(approvals: &Approvals) -> Result<(), StoreError> {
    let (store, now) = (&approvals.store, approvals.clock.now());
    // One that fails must not keep the others from being done.
    audit::tend(store, now)
        .and(approvals.expire())
        .and(continuation::tend(store, now))
        .and(limits::tend(store, now))
}

impl Drop for Janitor {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            // Waited for, so that the store is closed when its last user is gone.
            let _ = thread.join();
        }
    }
}
