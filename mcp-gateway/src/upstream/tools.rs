//! A server's tool list, kept so that judging a call costs no round trip.

use std::sync::{Arc, Mutex};

use crate::{error::Error, log::Once, protocol::tool::ToolList, sync::lock};

#[derive(Default)]
pub(super) struct ToolCache {
    state: Mutex<State>,
    /// Held while listing, so that concurrent calls share one listing.
    pub(super) listing: tokio::sync::Mutex<()>,
    reported: Once,
}

#[derive(Default)]
struct State {
    /// Counts changes, so that a list which one overtook does not pass for current.
    edition: u64,
    latest: Option<Arc<ToolList>>,
    failure: Option<Error>,
    is_current: bool,
    was_tried: bool,
    /// Changes are no longer heard of.
    is_disabled: bool,
}

impl ToolCache {
    pub(super) fn forget(&self) {
        let mut state = lock(&self.state);
        state.edition += 1;
        (state.is_current, state.was_tried) = (false, false);
    }

    pub(super) fn disable(&self) {
        lock(&self.state).is_disabled = true;
    }

    pub(super) fn edition(&self) -> u64 {
        lock(&self.state).edition
    }

    /// Whether this is the first try since the last change.
    pub(super) fn begin_try(&self) -> bool {
        let mut state = lock(&self.state);
        !std::mem::replace(&mut state.was_tried, true) && !state.is_current && !state.is_disabled
    }

    /// A tool that is missing here may still exist.
    pub(super) fn current(&self) -> Option<Arc<ToolList>> {
        let state = lock(&self.state);
        state.latest.clone().filter(|_| state.is_current && !state.is_disabled)
    }

    pub(super) fn latest(&self) -> Result<Arc<ToolList>, Error> {
        let state = lock(&self.state);
        state.latest.clone().ok_or_else(|| state.failure.clone().unwrap_or(Error::Unlisted))
    }

    /// Takes the outcome of a listing that began at `edition`.
    pub(super) fn keep(
        &self,
        server: &str,
        edition: u64,
        listed: Result<ToolList, Error>,
    ) -> Result<Arc<ToolList>, Error> {
        let listed = listed.map(Arc::new);
        match &listed {
            Ok(list) => self.report(server, list),
            Err(error) => tracing::warn!("`{server}` could not list its tools: {error}"),
        }
        let mut state = lock(&self.state);
        match &listed {
            // A later listing may have finished first.
            Ok(_) if state.edition != edition && state.is_current => {}
            Ok(list) => {
                (state.latest, state.is_current) =
                    (Some(Arc::clone(list)), state.edition == edition)
            }
            Err(error) => state.failure = Some(error.clone()),
        }
        listed
    }

    pub(super) fn report(&self, server: &str, list: &ToolList) {
        list.flaws().iter().for_each(|flaw| self.reported.warn(format!("`{server}`: {flaw}")));
    }
}
