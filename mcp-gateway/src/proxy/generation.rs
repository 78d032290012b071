//! Keeps a call that has waited, for a person or a server, from running under replaced rules.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::sync::SetOnce;

use crate::protocol::message::Response;

/// Lets through the calls that a reload merely overtook.
const GRACE: Duration = Duration::from_secs(1);

/// When one reading of the configuration was replaced.
#[derive(Clone, Default)]
pub(crate) struct GenerationGuard(Arc<SetOnce<Instant>>);

impl GenerationGuard {
    pub(super) fn end(&self) {
        // The first end stands.
        let _ = self.0.set(Instant::now());
    }

    pub(super) async fn ended(&self) {
        self.0.wait().await;
    }

    /// For just before a cleared call is sent.
    pub(super) fn check(&self) -> Result<(), Response> {
        if self.0.get().is_some_and(|ended| ended.elapsed() > GRACE) {
            return Err(overtaken());
        }
        Ok(())
    }
}

pub(super) fn overtaken() -> Response {
    Response::failure(
        "the configuration changed while this call waited, so it did not run: send it again",
    )
}
