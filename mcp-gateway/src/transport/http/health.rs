//! `/health`, which anybody may read, so it names nothing.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{Json, extract::State, http::StatusCode};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::settings::Live;

/// However often it is asked, the store is asked once in this time.
const PROBE_INTERVAL: Duration = Duration::from_secs(1);
const PROBE_TIMEOUT: Duration = Duration::from_secs(3);

pub(crate) struct Health {
    pub(crate) upstreams: usize,
    pub(crate) up: usize,
}

pub(super) struct Monitor {
    live: Live,
    health: Box<dyn Fn() -> Health + Send + Sync>,
    probed: Mutex<Option<(Instant, bool)>>,
}

impl Monitor {
    pub(super) fn new(
        live: Live,
        health: impl Fn() -> Health + Send + Sync + 'static,
    ) -> Arc<Self> {
        Arc::new(Self { live, health: Box::new(health), probed: Mutex::default() })
    }

    async fn store_is_up(self: Arc<Self>) -> bool {
        let Some(store) = self.live.borrow().store.clone() else { return true };
        let mut probed = self.probed.lock().await;
        if let Some((_, is_up)) = probed.filter(|(at, _)| at.elapsed() < PROBE_INTERVAL) {
            return is_up;
        }
        let is_up = matches!(tokio::time::timeout(PROBE_TIMEOUT, store.ping()).await, Ok(Ok(())));
        *probed = Some((Instant::now(), is_up));
        is_up
    }
}

pub(super) async fn report(State(monitor): State<Arc<Monitor>>) -> (StatusCode, Json<Value>) {
    let Health { upstreams, up } = (monitor.health)();
    // In a task, so that clients that hang up cannot each start a probe.
    let (code, status) = match tokio::spawn(monitor.store_is_up()).await {
        Ok(true) if up < upstreams => (StatusCode::OK, "degraded"),
        Ok(true) => (StatusCode::OK, "ok"),
        _ => (StatusCode::SERVICE_UNAVAILABLE, "unavailable"),
    };
    (code, Json(json!({"status": status, "upstreams": upstreams, "up": up})))
}
