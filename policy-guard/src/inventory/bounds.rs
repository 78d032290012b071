//! The bounds that hold the inventory's memory, disk and work per call, whatever the traffic.

use serde::{Deserialize, Serialize};

pub(super) const ACTIONS: usize = 5_000;
pub(super) const LISTED: usize = 10_000;
pub(super) const PATHS: usize = 10_000;
pub(super) const PATHS_PER_ACTION: usize = 128;
pub(super) const RULES: usize = 20_000;
pub(super) const RULES_PER_POLICY: usize = 10_000;
pub(super) const RULES_PER_ACTION: usize = 64;

pub(super) const NAME_BYTES: usize = 256;
pub(super) const KEY_BYTES: usize = 128;
pub(super) const TEXT_BYTES: usize = 512;

pub(super) const DEPTH: usize = 8;
pub(super) const VALUES_PER_CALL: usize = 1_024;
/// Less than a call's share, so that one long list leaves some for the arguments after it.
pub(super) const ENTRIES_PER_VALUE: usize = 256;

/// How much of each bound a delta or a store has taken.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Usage {
    pub(super) actions: usize,
    pub(super) listed: usize,
    pub(super) paths: usize,
    pub(super) rules: usize,
}

/// Takes one more, if there is room.
pub(super) fn take(used: &mut usize, bound: usize) -> bool {
    let fits = *used < bound;
    *used += usize::from(fits);
    fits
}

/// The room for the argument paths of one action.
pub(super) struct PathRoom<'a> {
    pub(super) in_action: &'a mut usize,
    pub(super) in_all: &'a mut usize,
    /// Set when something was left out.
    pub(super) cut: &'a mut bool,
}

impl PathRoom<'_> {
    pub(super) fn take(&mut self) -> bool {
        let fits = *self.in_all < PATHS && take(self.in_action, PATHS_PER_ACTION);
        *self.in_all += usize::from(fits);
        *self.cut |= !fits;
        fits
    }
}

/// Keeps just over the bound, so that a shortened name is never taken for a whole one.
pub(super) fn kept_name(action: &str) -> &str {
    action.get(..action.ceil_char_boundary(NAME_BYTES + 1)).unwrap_or(action)
}

pub(super) fn is_shortened(name: &str) -> bool {
    name.len() > NAME_BYTES
}

pub(super) fn kept_text(text: &str) -> String {
    match text.get(..text.floor_char_boundary(TEXT_BYTES)) {
        Some(start) if start.len() < text.len() => format!("{start}…"),
        _ => text.to_owned(),
    }
}
