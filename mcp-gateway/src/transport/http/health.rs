//! `/health` and `/ready`, which anybody may read, so they name nothing; and `/metrics`.

use std::{
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{Json, Router, extract::State, http::StatusCode, routing::get};
use policy_guard::{Guard, Mode, Store};
use serde_json::{Value, json};
use tokio::{sync::Mutex, task::spawn_blocking, time::timeout};
use tokio_util::sync::CancellationToken;

use super::connections;
use crate::{
    error::Error,
    telemetry::{metrics, reloads},
};

/// However often it is asked, the store is asked once in this time.
const PROBE_INTERVAL: Duration = Duration::from_secs(1);
const PROBE_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_SCRAPERS: usize = 64;

pub(crate) struct Health {
    /// Each one's name, and whether it is up.
    pub(crate) upstreams: Vec<(String, bool)>,
    pub(crate) guard: Guard,
}

pub(crate) struct Monitor {
    /// `None` if an observer could not open it.
    store: Option<Store>,
    health: Box<dyn Fn() -> Health + Send + Sync>,
    probed: Mutex<Option<Probe>>,
}

#[derive(Clone, Copy)]
struct Probe {
    at: Instant,
    /// How long a write took, if it worked.
    took: Option<Duration>,
}

type Report = (StatusCode, Json<Value>);

impl Monitor {
    pub(crate) fn new(
        store: Option<Store>,
        health: impl Fn() -> Health + Send + Sync + 'static,
    ) -> Arc<Self> {
        Arc::new(Self { store, health: Box::new(health), probed: Mutex::default() })
    }

    pub(super) fn routes<S>(self: Arc<Self>) -> Router<S> {
        Router::new().route("/health", get(health)).route("/ready", get(ready)).with_state(self)
    }

    /// Serves the metrics and both checks on a listener of their own, until `stop`.
    pub(crate) async fn listen(
        self: Arc<Self>,
        address: SocketAddr,
        stop: CancellationToken,
    ) -> Result<(), Error> {
        let listener = connections::bind(address).await?;
        tracing::info!("metrics are on http://{}/metrics", listener.local_addr()?);
        let routes = Arc::clone(&self).routes().route("/metrics", get(scrape).with_state(self));
        let patience = connections::HEADER_PATIENCE;
        tokio::spawn(connections::serve(listener, routes, patience, || MAX_SCRAPERS, stop));
        Ok(())
    }

    async fn write_time(self: &Arc<Self>) -> Option<Duration> {
        // In a task, so that clients that hang up cannot each start a probe.
        tokio::spawn(Arc::clone(self).probe()).await.ok()?
    }

    async fn probe(self: Arc<Self>) -> Option<Duration> {
        let (store, mut probed) = (self.store.as_ref()?, self.probed.lock().await);
        if let Some(probe) = probed.filter(|it| it.at.elapsed() < PROBE_INTERVAL) {
            return probe.took;
        }
        let start = Instant::now();
        let fault = match timeout(PROBE_TIMEOUT, store.check()).await {
            Ok(checked) => checked.err().map(|error| error.to_string()),
            Err(_) => Some("it did not answer in time".to_owned()),
        };
        match (&fault, probed.is_none_or(|it| it.took.is_some())) {
            (Some(fault), true) => tracing::error!("the store takes no writes: {fault}"),
            (None, false) => tracing::info!("the store takes writes again"),
            _ => {}
        }
        let took = fault.is_none().then(|| start.elapsed());
        *probed = Some(Probe { at: Instant::now(), took });
        took
    }
}

async fn health(State(monitor): State<Arc<Monitor>>) -> Report {
    let (Health { upstreams, .. }, is_stale) = ((monitor.health)(), reloads::is_stale());
    let up = upstreams.iter().filter(|(_, is_up)| *is_up).count();
    let (code, status) = match monitor.write_time().await {
        None if monitor.store.is_some() => (StatusCode::SERVICE_UNAVAILABLE, "unavailable"),
        Some(_) if up == upstreams.len() && !is_stale => (StatusCode::OK, "ok"),
        _ => (StatusCode::OK, "degraded"),
    };
    let mut report = json!({"status": status, "upstreams": upstreams.len(), "up": up});
    if let Some(report) = report.as_object_mut().filter(|_| is_stale) {
        report.insert("config".into(), "stale".into());
    }
    (code, Json(report))
}

async fn ready(State(monitor): State<Arc<Monitor>>) -> Report {
    let (Health { upstreams, guard }, has_store) =
        ((monitor.health)(), monitor.write_time().await.is_some());
    let is_served = upstreams.is_empty() || upstreams.iter().any(|(_, is_up)| *is_up);
    let is_ready = is_served && (has_store || guard.mode() == Mode::Observe);
    let report = json!({
        "ready": is_ready,
        "store": if has_store { "ok" } else { "unavailable" },
        "upstreams": if is_served { "ok" } else { "unavailable" },
        "config": if reloads::is_stale() { "stale" } else { "current" },
    });
    (if is_ready { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE }, Json(report))
}

async fn scrape(State(monitor): State<Arc<Monitor>>) -> Result<String, StatusCode> {
    let (Health { upstreams, guard }, took) = ((monitor.health)(), monitor.write_time().await);
    let mut open = None;
    if took.is_some() {
        let count = timeout(PROBE_TIMEOUT, spawn_blocking(move || guard.approvals().count())).await;
        open = count.ok().and_then(|it| it.ok()?.ok());
    }
    let one = |value: Option<f64>| Vec::from_iter(value.map(|it| (None, it)));
    let flag = |is_set: bool| one(Some(is_set.into()));
    let upstreams = upstreams.into_iter().map(|(name, is_up)| (Some(name), is_up.into()));
    metrics::render(vec![
        ("gavel_upstream_up", "Whether an upstream is connected and answers.", upstreams.collect()),
        ("gavel_approvals_open", "Approvals open in the store.", one(open.map(|it| it as f64))),
        ("gavel_config_stale", "Whether a reload failed.", flag(reloads::is_stale())),
        ("gavel_store_up", "Whether the store takes writes.", flag(took.is_some())),
        (
            "gavel_store_write_seconds",
            "Time of the latest trial write.",
            one(took.map(|it| it.as_secs_f64())),
        ),
    ])
    .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}
