//! Gives the console the gateway's state.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use super::{gateway::Gateway, routes::ServerRoute};
use crate::{
    console::{Console, ConsoleSettings, ConsoleSnapshot, Listing, Standing},
    error::Error,
};

/// Serves a console, if there are settings for one, until `stop`.
pub(super) async fn start(
    settings: Option<ConsoleSettings>,
    gateway: &Arc<Gateway>,
    stop: CancellationToken,
) -> Result<Option<Console>, Error> {
    let Some(settings) = settings else { return Ok(None) };
    let shown = Arc::clone(gateway);
    let console = Console::new(settings, move || {
        let routes = shown.routes();
        let servers = routes.all.iter().map(listing).collect();
        ConsoleSnapshot { guard: routes.unrouted.guarded.guard.clone(), servers, is_live: true }
    })?;
    console.start(stop).await?;
    Ok(Some(console))
}

fn listing(route: &ServerRoute) -> Listing {
    let standing = match route.health() {
        Ok(()) if route.upstream().is_none() => Standing::OnDemand,
        Ok(()) => Standing::Up,
        Err(Error::Starting) => Standing::Starting,
        Err(error) => Standing::Down(error.to_string()),
    };
    let (tools, server) = (route.latest_tools().unwrap_or_default(), &route.server);
    Listing::new(&server.guarded.actions, standing, &tools, |tool| {
        server.pins.as_ref()?.difference(tool)
    })
}
