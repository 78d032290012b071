//! The part of an inventory to read.

use std::time::SystemTime;

/// Narrows [`Store::inventory_of`](crate::Store::inventory_of). The default is everything.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub(super) since: Option<u64>,
    pub(super) server: Option<String>,
}

impl Selection {
    /// Only the calls from this time on. Counts are kept in spans of time, so they may start
    /// earlier; see [`Inventory::since`](crate::Inventory::since).
    #[must_use]
    pub fn since(mut self, time: SystemTime) -> Self {
        let elapsed = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        self.since = Some(elapsed.as_secs());
        self
    }

    /// Only the actions that start with this name and a dot.
    #[must_use]
    pub fn server(mut self, name: impl Into<String>) -> Self {
        self.server = Some(name.into());
        self
    }

    pub(super) fn covers(&self, action: &str) -> bool {
        let is_of =
            |server: &String| action.strip_prefix(server).is_some_and(|it| it.starts_with('.'));
        self.server.as_ref().is_none_or(is_of)
    }

    pub(super) fn is_whole(&self) -> bool {
        self.since.is_none() && self.server.is_none()
    }
}
