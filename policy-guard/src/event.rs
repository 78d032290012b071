//! What a guard tells its host, for metrics and logs.

use std::{
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::Duration,
};

use policy_eval::Verdict;

use crate::{Outcome, Refusal};

/// Something that a guard did; see [`GuardBuilder::on_event`](crate::GuardBuilder::on_event).
///
/// It holds no argument's value. An action is the caller's text, so bound it before it is a label.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'e> {
    /// A call may run. [`Finished`](Self::Finished) follows when it ends.
    #[non_exhaustive]
    Cleared {
        /// Its action.
        action: &'e str,
        /// An ask was approved. In observe mode even a deny is cleared.
        verdict: Verdict,
        /// How long the guard took.
        latency: Duration,
    },
    /// A call did not run, or waits for an answer. One that was cleared can still be refused, if
    /// it gets no token or cannot be sent.
    #[non_exhaustive]
    Refused {
        /// Its action.
        action: &'e str,
        /// With its [cause](Refusal::cause).
        refusal: &'e Refusal,
        /// How long that took.
        latency: Duration,
    },
    /// A call that was cleared has ended.
    #[non_exhaustive]
    Finished {
        /// Its action.
        action: &'e str,
        /// How it ended.
        outcome: Outcome,
        /// The time since it was cleared, if that is known.
        duration: Option<Duration>,
    },
    /// Another policy is in force.
    #[non_exhaustive]
    Reloaded {
        /// As [`Guard::policy_hash`](crate::Guard::policy_hash) gives it.
        policy_hash: &'e str,
    },
    /// The watched files have changed, and cannot be used. The policy in force stays.
    #[non_exhaustive]
    ReloadFailed {
        /// A line for each fault.
        errors: &'e [String],
    },
}

type Listener = Arc<dyn Fn(Event<'_>) + Send + Sync>;

#[derive(Default)]
pub(crate) struct Listeners(pub(crate) Vec<Listener>);

impl Listeners {
    /// A listener that panics changes nothing for the call.
    pub(crate) fn tell(&self, event: Event<'_>) {
        for listener in &self.0 {
            if catch_unwind(AssertUnwindSafe(|| listener(event))).is_err() {
                tracing::error!("a listener for the guard's events panicked");
            }
        }
    }
}

impl fmt::Debug for Listeners {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Listeners").field(&self.0.len()).finish()
    }
}
