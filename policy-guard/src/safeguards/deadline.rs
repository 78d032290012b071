//! A time limit that stands still while a person is asked.

use std::{
    future::poll_fn,
    pin::{Pin, pin},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::{Poll, Waker, ready},
    time::{Duration, Instant},
};

use futures_timer::Delay;

/// A longer wait is taken in steps, since the timer panics on one that overflows an `Instant`.
const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

/// The time that a handler has left. Clones share it; the default has no limit.
#[derive(Debug, Clone, Default)]
pub struct Deadline(Option<Arc<Mutex<Time>>>);

/// Holds a [`Deadline`] still until it is dropped.
#[derive(Debug)]
#[must_use = "time runs again as soon as this is dropped"]
pub struct Paused(Deadline);

#[derive(Debug)]
struct Time {
    /// As of `since`, which counts only while there is no pause.
    left: Duration,
    since: Instant,
    pauses: usize,
    waker: Option<Waker>,
}

impl Deadline {
    pub(crate) fn new(limit: Option<Duration>) -> Self {
        let start = |left| Time { left, since: Instant::now(), pauses: 0, waker: None };
        Self(limit.map(|limit| Arc::new(Mutex::new(start(limit)))))
    }

    /// Stops the time, for as long as any [`Paused`] is alive. Use it while a person is asked.
    pub fn pause(&self) -> Paused {
        if let Some(mut time) = self.lock() {
            if time.pauses == 0 {
                time.left = time.left.saturating_sub(time.since.elapsed());
            }
            time.pauses += 1;
        }
        Paused(self.clone())
    }

    /// The output of `work`, or `None` if the time ran out first.
    pub(crate) async fn limit<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let (mut work, mut timer) = (pin!(work), None);
        poll_fn(|context| {
            if let Poll::Ready(output) = work.as_mut().poll(context) {
                return Poll::Ready(Some(output));
            }
            loop {
                let left = ready!(self.poll_left(context.waker()));
                if left.is_zero() {
                    return Poll::Ready(None);
                }
                // A pause makes the timer early, never late.
                let delay = timer.get_or_insert_with(|| Delay::new(left.min(LONGEST_WAIT)));
                ready!(Pin::new(delay).poll(context));
                timer = None;
            }
        })
        .await
    }

    /// Pending for as long as no time runs.
    fn poll_left(&self, waker: &Waker) -> Poll<Duration> {
        let Some(mut time) = self.lock() else { return Poll::Pending };
        if time.pauses > 0 {
            time.waker = Some(waker.clone());
            return Poll::Pending;
        }
        Poll::Ready(time.left.saturating_sub(time.since.elapsed()))
    }

    fn lock(&self) -> Option<MutexGuard<'_, Time>> {
        self.0.as_ref().map(|time| time.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Drop for Paused {
    fn drop(&mut self) {
        let waker = self.0.lock().and_then(|mut time| {
            (time.pauses, time.since) = (time.pauses - 1, Instant::now());
            time.waker.take()
        });
        waker.into_iter().for_each(Waker::wake);
    }
}
