//! Slows the guessing of secrets.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    sync::Mutex,
    time::{Duration, Instant},
};

use crate::sync::lock;

const MAX_FAILURES: u32 = 5;

/// Tries that are turned away do not extend it.
pub(super) const WINDOW: Duration = Duration::from_secs(10);

/// Invented names share these with real ones, so they take no memory and look no different.
const BUCKETS: u64 = 1 << 16;

#[derive(Default)]
pub(super) struct Throttle {
    hasher: RandomState,
    failures: Mutex<HashMap<u64, (Instant, u32)>>,
}

pub(super) enum Failed {
    Wrong,
    TooOften,
}

impl Throttle {
    /// Runs `check` unless `who` has failed too often. The lock keeps parallel tries in count.
    pub(super) fn attempt<T>(
        &self,
        who: impl std::hash::Hash,
        now: Instant,
        check: impl FnOnce() -> Option<T>,
    ) -> Result<T, Failed> {
        let mut failures = lock(&self.failures);
        let (since, count) =
            failures.entry(self.hasher.hash_one(who) % BUCKETS).or_insert((now, 0));
        if *count == 0 || now.duration_since(*since) >= WINDOW {
            (*since, *count) = (now, 0);
        }
        if *count >= MAX_FAILURES {
            return Err(Failed::TooOften);
        }
        let passed = check();
        *count += u32::from(passed.is_none());
        passed.ok_or(Failed::Wrong)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failures_bar_a_name_for_one_window() {
        let (throttle, now) = (Throttle::default(), Instant::now());
        for _ in 0..MAX_FAILURES {
            assert!(matches!(throttle.attempt("ana", now, || None::<()>), Err(Failed::Wrong)));
        }
        let right = |at| throttle.attempt("ana", at, || Some(()));
        assert!(matches!(right(now + WINDOW / 2), Err(Failed::TooOften)));
        assert!(right(now + WINDOW).is_ok());
    }
}
