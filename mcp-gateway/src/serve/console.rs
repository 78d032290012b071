//! Gives the console the gateway's state.

use std::sync::Arc;

use super::{gateway::Gateway, route::Route};
use crate::{Console, ConsoleSettings, Error, Listing, Scene, console::Standing};

/// Serves a console, if there are settings for one, until the gateway closes.
pub(super) async fn start(
    settings: Option<ConsoleSettings>,
    gateway: &Arc<Gateway>,
) -> Result<Option<Console>, Error> {
    let Some(settings) = settings else { return Ok(None) };
    let shown = Arc::clone(gateway);
    let console = Console::new(settings, move || {
        let routes = shown.routes();
        let servers = routes.all.iter().map(listing).collect();
        Scene { guard: routes.guard.clone(), servers, is_live: true }
    })?;
    console.start(gateway.closing.clone()).await?;
    Ok(Some(console))
}

fn listing(route: &Route) -> Listing {
    let standing = match route.health() {
        Ok(()) if route.upstream().is_none() => Standing::OnDemand,
        Ok(()) => Standing::Up,
        Err(Error::Starting) => Standing::Starting,
        Err(error) => Standing::Down(error.to_string()),
    };
    let tools = route.latest_tools().unwrap_or_default();
    Listing::new(&route.name, standing, &tools, &route.actions, route.pins.as_deref())
}
