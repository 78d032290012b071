//! Binds the address, and serves the gateway's routes on it.

use std::{convert::Infallible, net::SocketAddr, sync::Arc, time::Duration};

use axum::{
    Router,
    middleware::from_fn_with_state,
    routing::{any, get},
};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::{
    connections,
    endpoint::{self, McpEndpoint},
    exchange::{Exchanges, Service},
    health::Monitor,
    metadata,
    settings::{HttpSettings, Live},
    site,
};
use crate::error::Error;

/// How long calls in flight may take to finish at a stop.
const GRACE: Duration = Duration::from_secs(10);

/// Serves until `stop`.
pub(crate) async fn serve(
    mut settings: Live,
    service: Arc<dyn Service>,
    monitor: Arc<Monitor>,
    stop: CancellationToken,
) -> Result<(), Error> {
    let first = settings.borrow_and_update().clone();
    let wanted = first.listen;
    first.check_exposure(wanted)?;
    let listener = connections::bind(wanted).await?;
    let address = listener.local_addr()?;
    let (accepted, live) = watch::channel(first);

    let exchanges = Exchanges::new(service, stop.clone());
    let endpoint = McpEndpoint { live: live.clone(), exchanges, stop: stop.clone() };
    let routes = Router::new()
        .route("/mcp", any(endpoint::handle).with_state(Arc::new(endpoint)))
        .route(metadata::PATH, get(metadata::document))
        .route(&format!("{}/{{*path}}", metadata::PATH), get(metadata::document))
        .layer(from_fn_with_state(live.clone(), site::admit))
        .merge(monitor.routes())
        .with_state(live.clone());

    tracing::info!("listening on http://{address}/mcp");
    let most = move || live.borrow().max_connections;
    let server =
        connections::serve(listener, routes, connections::HEADER_PATIENCE, most, stop.clone());
    let overdue = async {
        stop.cancelled().await;
        tokio::time::sleep(GRACE).await;
    };
    tokio::select! {
        () = server => {}
        () = overdue => tracing::warn!("stopped with requests still in flight"),
        never = follow(settings, &accepted, wanted) => match never {},
    }
    Ok(())
}

/// Judges new settings by the address that is bound, which a reload does not change.
async fn follow(
    mut settings: Live,
    accepted: &watch::Sender<Arc<HttpSettings>>,
    bound: SocketAddr,
) -> Infallible {
    while settings.changed().await.is_ok() {
        let new = settings.borrow_and_update().clone();
        if let Err(error) = new.check_exposure(bound) {
            tracing::error!("kept the earlier [http] and [auth]: {error}");
            continue;
        }
        accepted.send_replace(new);
    }
    std::future::pending().await
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;
    use crate::auth::{Auth, StaticTokens};

    #[test]
    fn a_reload_cannot_take_authentication_from_an_exposed_address() {
        let settings = |has_auth: bool| {
            Arc::new(HttpSettings {
                surroundings: Default::default(),
                listen: "127.0.0.1:0".parse().unwrap(),
                public_url: None,
                hosts: Vec::new(),
                origins: Vec::new(),
                auth: has_auth.then(|| Auth { tokens: StaticTokens::default(), jwt: None }),
                rate_limit: None,
                max_connections: 1,
                max_sessions_per_principal: 1,
            })
        };
        for (bound, keeps_auth) in [("0.0.0.0:1", true), ("127.0.0.1:1", false)] {
            let (reloads, reloaded) = watch::channel(settings(true));
            let (accepted, live) = watch::channel(settings(true));
            reloads.send_replace(settings(false));
            follow(reloaded, &accepted, bound.parse().unwrap()).now_or_never();
            assert_eq!(live.borrow().auth.is_some(), keeps_auth);
        }
    }
}
