//! `gavel serve`: many clients, and many servers behind one endpoint.
//!
//! The `router` finds a request's `route`, and hands it to that server's own binding. Nothing here
//! decides a call.

mod changes;
mod console;
mod discovery;
mod dispatch;
mod fixed;
mod follower;
mod gateway;
mod keeper;
mod lists;
mod names;
mod plan;
mod route;
mod router;
mod seat;
mod subscriptions;
mod term;

use std::sync::Arc;

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

pub(crate) use self::term::Term;
use self::{gateway::Gateway, plan::Update, router::Router};
pub use self::{
    names::name_flaw,
    plan::{Plan, Remote, Server, Source, Updates, UpstreamPlan, caller_of},
};
use crate::{Console, Error, HttpSettings, http, runtime, stdio};

/// Serves `plan` until a signal arrives or, on stdio, the input ends.
///
/// # Errors
/// When the address cannot be bound, or the client on stdio does not speak MCP.
pub fn serve(mut plan: Plan, updates: Updates) -> Result<(), Error> {
    let console = plan.console.take();
    if let Some(settings) = plan.http.take() {
        return runtime::run_service(async |children, stop| {
            let gateway = Gateway::start(plan, children, stop.clone());
            let (settings, current) = watch::channel(Arc::new(settings));
            let console = console::start(console, &gateway).await?;
            tokio::spawn(follow(updates, Arc::clone(&gateway), Some(settings), console));
            // A header can be checked against a tool's schema only once that is known.
            stop.run_until_cancelled(gateway.routes().settled()).await;
            let served = Arc::clone(&gateway);
            let handlers = move || Router::new(Arc::clone(&served));
            http::serve(current, handlers, move || gateway.health(), stop).await
        });
    }
    runtime::run_session(async |children| {
        let hung_up = CancellationToken::new();
        let gateway = Gateway::start(plan, children, hung_up.clone());
        let console = console::start(console, &gateway).await?;
        tokio::spawn(follow(updates, Arc::clone(&gateway), None, console));
        stdio::lingering(&hung_up, stdio::serve(Router::new(gateway), hung_up.clone())).await
    })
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
        gateway.changes.all_lists();
    }
}
