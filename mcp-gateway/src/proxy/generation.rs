//! Keeps a call that has waited, for a person or a server, from running under replaced rules.

use std::{
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use crate::protocol::message::Response;

/// Lets through the calls that a reload merely overtook.
const GRACE: Duration = Duration::from_secs(1);

/// When one reading of the configuration was replaced.
#[derive(Clone, Default)]
pub(crate) struct GenerationGuard(Arc<OnceLock<Instant>>);

impl GenerationGuard {
    pub(super) fn end(&self) {
        self.0.get_or_init(Instant::now);
    }

    /// For just before a cleared call is sent.
    pub(super) fn check(&self) -> Result<(), Response> {
        if self.0.get().is_some_and(|ended| ended.elapsed() > GRACE) {
            let cause = "the configuration changed while this call waited, so it did not run: send it again";
            return Err(Response::failure(cause));
        }
        Ok(())
    }
}
