//! Work that a thread repeats until it is no longer wanted.

use std::{
    io,
    sync::mpsc::{self, RecvTimeoutError, TryRecvError},
    thread::{self, JoinHandle},
    time::Duration,
};

/// Dropping it waits for the thread, so that a store closes when its last user is gone.
#[derive(Debug)]
pub(crate) struct Repeating(Option<(mpsc::Sender<()>, JoinHandle<()>)>);

impl Repeating {
    /// Runs `round` after `first`, and then after each `interval`.
    pub(crate) fn start(
        name: &str,
        first: Duration,
        interval: Duration,
        mut round: impl FnMut() + Send + 'static,
    ) -> io::Result<Self> {
        Self::interruptible(name, first, interval, move |_| round())
    }

    /// For a long round, which is given a way to ask whether it is still wanted.
    pub(crate) fn interruptible(
        name: &str,
        first: Duration,
        interval: Duration,
        mut round: impl FnMut(&dyn Fn() -> bool) + Send + 'static,
    ) -> io::Result<Self> {
        let (stop, stopped) = mpsc::channel();
        let thread = thread::Builder::new().name(name.into()).spawn(move || {
            let mut wait = first;
            while wait.is_zero() || stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                round(&|| stopped.try_recv() == Err(TryRecvError::Empty));
                wait = interval;
            }
        })?;
        Ok(Self(Some((stop, thread))))
    }
}

impl Drop for Repeating {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
