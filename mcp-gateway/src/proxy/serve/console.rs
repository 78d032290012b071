//! Gives the console the gateway's state.

use std::sync::{Arc, mpsc};

use futures::future::join_all;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::{gateway::Gateway, routes::ServerRoute};
use crate::{
    console::{Console, ConsoleSettings, ConsoleSnapshot, Listing, Standing},
    error::Error,
    upstream::children::Children,
};

/// Serves a console, if there are settings for one, until `stop`.
pub(super) async fn start(
    settings: Option<ConsoleSettings>,
    gateway: &Arc<Gateway>,
    stop: CancellationToken,
) -> Result<Option<Console>, Error> {
    let Some(settings) = settings else { return Ok(None) };
    let (shown, runtime) = (Arc::clone(gateway), Handle::current());
    let servers = Arc::new(move || {
        let (gateway, (sender, receiver)) = (Arc::clone(&shown), mpsc::channel());
        // `Handle::block_on` would panic if the gateway stopped meanwhile.
        runtime.spawn(async move {
            let (routes, children) = (gateway.routes(), &gateway.shared.children);
            let _ = sender.send(join_all(routes.all.iter().map(|it| listing(it, children))).await);
        });
        receiver.recv().unwrap_or_default()
    });
    let shown = Arc::clone(gateway);
    let console = Console::new(settings, move || {
        let guard = shown.routes().unrouted.guarded.guard.clone();
        ConsoleSnapshot { guard, servers: servers.clone(), is_live: true }
    })?;
    console.start(stop).await?;
    Ok(Some(console))
}

async fn listing(route: &ServerRoute, children: &Children) -> Listing {
    let (server, prefixed) = (&route.server, |name: &str| route.prefix.name(name));
    let Some(upstream) = route.upstream() else {
        let list = route.latest_tools().unwrap_or_default();
        return Listing::new(server, Standing::OnDemand, None, list.tools(), prefixed);
    };
    let standing = upstream.check(server.name(), children).await;
    let contact = upstream.contact.latest();
    let mut tools = contact.tools.unwrap_or_default().tools().to_vec();
    // Each session's own server may list other tools. One that is withheld from any is shown so.
    for state in upstream.session_states() {
        let list = state.latest.and_then(|it| it.latest_tools().ok()).unwrap_or_default();
        for tool in list.tools().iter().filter(|it| server.pin_difference(it).is_some()) {
            match tools.iter_mut().find(|it| it.name == tool.name) {
                Some(listed) => *listed = Arc::clone(tool),
                None => tools.push(Arc::clone(tool)),
            }
        }
    }
    Listing::new(server, standing, contact.answered, &tools, prefixed)
}
