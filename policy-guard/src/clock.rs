//! The time, which a test can set.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, SystemTime},
};

/// The last millisecond of the year 9999, which is as far as RFC 3339 goes.
pub(crate) const END_OF_TIME: u64 = 253_402_300_799_999;

/// Where a guard reads the time for approvals, limits and the audit log. Clones share it.
#[derive(Debug, Clone, Default)]
pub struct Clock(Option<Arc<AtomicU64>>);

impl Clock {
    /// The system's clock.
    pub fn system() -> Self {
        Self(None)
    }

    /// A clock for tests, which stands at `start` until it is advanced.
    pub fn manual(start: SystemTime) -> Self {
        Self(Some(Arc::new(since_1970(start).into())))
    }

    /// Moves a manual clock on. The system's clock is left alone.
    pub fn advance(&self, by: Duration) {
        if let Some(now) = &self.0 {
            now.update(Relaxed, Relaxed, |now| later(now, by));
        }
    }

    /// Sets a manual clock, forwards or back. The system's clock is left alone.
    pub fn set(&self, time: SystemTime) {
        self.0.iter().for_each(|now| now.store(since_1970(time), Relaxed));
    }

    /// Milliseconds since 1970.
    pub(crate) fn now(&self) -> u64 {
        self.0.as_ref().map_or_else(|| since_1970(SystemTime::now()), |now| now.load(Relaxed))
    }
}

pub(crate) fn since_1970(time: SystemTime) -> u64 {
    later(0, time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default())
}

pub(crate) fn later(time: u64, by: Duration) -> u64 {
    time.saturating_add(by.as_millis().try_into().unwrap_or(u64::MAX)).min(END_OF_TIME)
}

pub(crate) fn system_time(time: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(time.min(END_OF_TIME))
}

pub(crate) fn rfc3339(time: u64) -> String {
    humantime::format_rfc3339_millis(system_time(time)).to_string()
}

pub(crate) fn micros_since(start: std::time::Instant) -> u64 {
    start.elapsed().as_micros().try_into().unwrap_or(u64::MAX)
}
