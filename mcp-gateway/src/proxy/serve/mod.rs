//! `gavel serve`: many clients, and many servers behind one endpoint.
//!
//! The `router` finds a request's server among the `routes`, and hands it to a proxy for that
//! server. Nothing here decides a call.

mod checkup;
mod client_session;
mod console;
mod discovery;
mod gateway;
mod indexes;
mod lists;
mod names;
mod notifications;
mod plan;
mod router;
mod routes;
mod subscriptions;

use std::{net::SocketAddr, sync::Arc};

use policy_guard::Store;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use self::{gateway::Gateway, plan::Update, router::Router};
pub use self::{
    names::{name_flaw, tool_name_flaw},
    plan::{Plan, Remote, SessionLimits, Source, Updates, UpstreamPlan},
};
use crate::{
    console::Console,
    error::Error,
    runtime,
    transport::{
        dispatch::Dispatcher,
        http::{self, HttpSettings, Monitor},
        stdio::Stdio,
    },
};

/// Serves `plan` until a signal arrives or, on stdio, the input ends.
///
/// # Errors
/// When the address cannot be bound, or the client on stdio stops reading.
pub fn serve(mut plan: Plan, updates: Updates) -> Result<(), Error> {
    let (console, store, metrics) = (plan.console.take(), plan.store.take(), plan.metrics);
    if let Some(settings) = plan.http.take() {
        return runtime::run_service(async |children, stop| {
            let gateway = Gateway::start(plan, children, None);
            let (settings, current) = watch::channel(Arc::new(settings));
            let console = console::start(console, &gateway, stop.clone()).await?;
            tokio::spawn(follow(updates, Arc::clone(&gateway), Some(settings), console));
            // A header can be checked against a tool's schema only once that is known.
            stop.run_until_cancelled(gateway.routes().settled()).await;
            let monitor = monitor(&gateway, store, metrics, &stop).await?;
            http::serve(current, gateway, monitor, stop).await
        });
    }
    let (caller, is_observing) = (
        Arc::new(plan.local_caller.take().unwrap_or_default()),
        plan.unrouted.guarded.is_observing(),
    );
    runtime::run_session(async |children| {
        let mut stdio = Stdio::open(is_observing)?;
        let gateway = Gateway::start(plan, children, Some(Arc::clone(&stdio.client.outbox)));
        let console = console::start(console, &gateway, stdio.client.hung_up.clone()).await?;
        monitor(&gateway, store, metrics, &stdio.client.hung_up).await?;
        tokio::spawn(follow(updates, Arc::clone(&gateway), None, console));
        let dispatcher =
            Dispatcher::new(Arc::clone(&stdio.client), Router::new(gateway), is_observing);
        stdio.serve(dispatcher, &caller, |_| false).await;
        stdio.close().await
    })
}

async fn monitor(
    gateway: &Arc<Gateway>,
    store: Option<Store>,
    metrics: Option<SocketAddr>,
    stop: &CancellationToken,
) -> Result<Arc<Monitor>, Error> {
    let gateway = Arc::clone(gateway);
    let monitor = Monitor::new(store, move || gateway.health());
    if let Some(address) = metrics {
        Arc::clone(&monitor).listen(address, stop.clone()).await?;
    }
    Ok(monitor)
}

async fn follow(
    mut updates: Updates,
    gateway: Arc<Gateway>,
    settings: Option<watch::Sender<Arc<HttpSettings>>>,
    console: Option<Console>,
) {
    while let Some(update) = updates.0.recv().await {
        if let Update::Plan(mut plan) = update {
            if let Some((settings, next)) = settings.as_ref().zip(plan.http.take()) {
                settings.send_replace(Arc::new(next));
            }
            if let Some((console, next)) = console.as_ref().zip(plan.console.take()) {
                console.replace(next);
            }
            gateway.replace(*plan);
            tracing::info!("reloaded the configuration");
        }
        gateway.shared.audience.all_lists();
    }
}
