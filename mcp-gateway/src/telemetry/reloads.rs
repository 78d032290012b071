//! Which files on disk are not the ones in force, and why.

use std::sync::Mutex;

use super::metrics::count_reload;
use crate::sync::lock;

/// The first few are enough to act on, and the log has more.
const MAX_FAULTS: usize = 5;

static FAULTS: Mutex<Faults> = Mutex::new(Faults { config: Vec::new(), policy: Vec::new() });

/// A list is empty if its latest reload worked.
#[derive(Clone)]
pub(crate) struct Faults {
    pub(crate) config: Vec<String>,
    pub(crate) policy: Vec<String>,
}

/// Notes how a reload of the configuration went. One that works has read the policies too.
pub fn note_reload(result: Result<(), String>) {
    count_reload("config", result.is_ok());
    let mut faults = lock(&FAULTS);
    if result.is_ok() {
        faults.policy.clear();
    }
    faults.config = result.err().into_iter().collect();
}

pub(super) fn note_policy_reload(errors: &[String]) {
    count_reload("policy", errors.is_empty());
    let more = errors.len().checked_sub(MAX_FAULTS).filter(|more| *more > 0);
    let more = more.map(|more| format!("and {more} more"));
    lock(&FAULTS).policy = errors.iter().take(MAX_FAULTS).cloned().chain(more).collect();
}

pub(crate) fn faults() -> Faults {
    lock(&FAULTS).clone()
}

/// Whether the configuration or a policy in force is not the one on disk.
pub(crate) fn is_stale() -> bool {
    let faults = lock(&FAULTS);
    !faults.config.is_empty() || !faults.policy.is_empty()
}
