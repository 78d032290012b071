//! Serves handlers over Streamable HTTP. It settles who is calling, and decides no call.

mod client;
pub(crate) mod connections;
mod endpoint;
mod health;
mod message;
mod metadata;
mod mirrors;
mod refusal;
mod sessions;
mod settings;
mod site;

use std::{convert::Infallible, net::SocketAddr, sync::Arc, time::Duration};

use axum::{
    Router,
    http::HeaderMap,
    middleware::from_fn_with_state,
    routing::{any, get},
};
use rmcp::{ServerHandler, transport::StreamableHttpServerConfig};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

pub use self::settings::{HttpSettings, secure_url};
pub(crate) use self::{
    client::{client, loopback_client},
    health::Health,
    settings::is_loopback,
    site::{addressed, origin_of},
};
use self::{endpoint::Endpoint, health::Monitor};
use crate::Error;

/// How long calls in flight may take to finish at a stop.
const GRACE: Duration = Duration::from_secs(10);

type Live = watch::Receiver<Arc<HttpSettings>>;

/// Serves until `stop`. Each request to a handler has an `Arc<Caller>` in its HTTP extensions.
pub(crate) async fn serve<H: ServerHandler>(
    mut settings: watch::Receiver<Arc<HttpSettings>>,
    handlers: impl Fn() -> H + Send + Sync + 'static,
    health: impl Fn() -> Health + Send + Sync + 'static,
    stop: CancellationToken,
) -> Result<(), Error> {
    let first = settings.borrow_and_update().clone();
    let wanted = first.listen;
    first.check_exposure(wanted)?;
    let listener = connections::bind(wanted).await?;
    let address = listener.local_addr()?;
    let (accepted, live) = watch::channel(first);

    // `site` checks Host and Origin, against settings that can change.
    let transport = StreamableHttpServerConfig::default().disable_allowed_hosts();
    let _close_sessions = transport.cancellation_token.clone().drop_guard();
    let endpoint = Endpoint {
        live: live.clone(),
        handlers: Arc::new(handlers),
        sessions: Arc::default(),
        transport,
        stop: stop.clone(),
    };
    let routes = Router::new()
        .route("/mcp", any(endpoint::handle::<H>).with_state(Arc::new(endpoint)))
        .route(metadata::PATH, get(metadata::document))
        .route(&format!("{}/{{*path}}", metadata::PATH), get(metadata::document))
        .layer(from_fn_with_state(live.clone(), site::admit))
        .route("/health", get(health::report).with_state(Monitor::new(live.clone(), health)))
        .with_state(live);

    tracing::info!("listening on http://{address}/mcp");
    let server = connections::serve(listener, routes, connections::HEADER_PATIENCE, stop.clone());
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

/// A header that is there once, and is text. Of two, a proxy may have read the other.
fn sole<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    let mut values = headers.get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;
    use crate::{Auth, StaticTokens};

    #[test]
    fn a_reload_cannot_take_authentication_from_an_exposed_address() {
        let settings = |has_auth: bool| {
            Arc::new(HttpSettings {
                listen: "127.0.0.1:0".parse().unwrap(),
                public_url: None,
                hosts: Vec::new(),
                origins: Vec::new(),
                auth: has_auth.then(|| Auth { tokens: StaticTokens::default(), jwt: None }),
                rate_limit: None,
                store: None,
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
