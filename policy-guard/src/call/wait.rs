//! Keeps a call open while its approval is pending.

use std::{
    panic::{RefUnwindSafe, UnwindSafe},
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    time::{Duration, Instant},
};

use futures_timer::Delay;

use crate::{
    Approvals, Cause, Refusal,
    approvals::{GrantRecord, Record},
    store::{Access, Table},
};

/// The answer may come from another process, so the store is asked, less often the more calls wait.
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);
const PAUSE_FOR_EACH: Duration = Duration::from_millis(2);
const REPORT_INTERVAL: Duration = Duration::from_secs(2);

static WAITERS: AtomicU32 = AtomicU32::new(0);

#[derive(Debug, Clone)]
pub(crate) struct Wait {
    pub(crate) approvals: Approvals,
    pub(crate) action: String,
    pub(crate) id: String,
    pub(crate) key: String,
    pub(crate) expires: u64,
    pub(crate) until: Instant,
}

// A `Refusal` was released with these traits. The store contains its own work's panics.
impl UnwindSafe for Wait {}
impl RefUnwindSafe for Wait {}

struct Waiter;

impl Drop for Waiter {
    fn drop(&mut self) {
        WAITERS.fetch_sub(1, Relaxed);
    }
}

impl Refusal {
    /// When [`wait`](Self::wait) would give up, unless it would not wait at all.
    #[doc(hidden)]
    pub fn waits_until(&self) -> Option<Instant> {
        self.waiting().map(|wait| wait.until)
    }

    /// If the call is pending on a channel that waits, returns once it is worth repeating, with
    /// the time for [`Invocation::waiting_until`](crate::Invocation::waiting_until).
    ///
    /// `report` gets a progress and a message now and then. The progress is the seconds that are
    /// left, negated, so that a handler's own can follow it and still count upwards.
    ///
    /// # Errors
    /// With the refusal that stands.
    #[doc(hidden)]
    pub async fn wait<F: Future>(self, report: impl Fn(f64, String) -> F) -> Result<Instant, Self> {
        let Some(wait) = self.waiting().cloned() else { return Err(self) };
        WAITERS.fetch_add(1, Relaxed);
        let (_waiter, mut reported) = (Waiter, None::<Instant>);
        while let Some(left) = wait.until.checked_duration_since(Instant::now()) {
            if reported.is_none_or(|at| at.elapsed() >= REPORT_INTERVAL) {
                report(-left.as_secs_f64(), format!("Waiting for approval {}", wait.id)).await;
                reported = Some(Instant::now());
            }
            Delay::new(SHORTEST_PAUSE.max(PAUSE_FOR_EACH * WAITERS.load(Relaxed)).min(left)).await;
            if wait.approvals.clock.now() >= wait.expires {
                let why = "nobody approved it before its approval expired";
                return Err(Self::undecided(&wait.action, Cause::ApprovalEnded, why));
            }
            if wait.is_over().await {
                return Ok(wait.until);
            }
        }
        Err(self)
    }
}

impl Wait {
    /// It also ends when a new channel is to be told, or the store fails: the repeat does the rest.
    async fn is_over(&self) -> bool {
        let (id, key, now) = (self.id.clone(), self.key.clone(), self.approvals.clock.now());
        let is_over = self.approvals.store.submit(Access::Read, move |records| {
            let record = records.get::<Record>(Table::Approvals, &key)?;
            let Some(record) = record.filter(|it| it.id == id) else { return Ok(true) };
            Ok(record.rejection.is_some()
                || record.overtaken.is_some()
                || record.channels.iter().any(|it| !record.asked.contains_key(&it.name))
                || record.is_approved()
                || GrantRecord::until(records, record.grant_key.as_deref(), now)?.is_some())
        });
        is_over.await.unwrap_or(true)
    }
}

#[cfg(test)]
mod tests {
    use std::panic::catch_unwind;

    use super::*;

    #[test]
    fn a_refusal_can_cross_catch_unwind() {
        let refusal = Refusal::ended("pay");
        assert_eq!(catch_unwind(|| refusal.cause()).unwrap(), Cause::ApprovalEnded);
        assert!(catch_unwind(move || refusal).is_ok());
    }
}
