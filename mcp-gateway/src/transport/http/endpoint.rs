//! `/mcp`: who is calling, and how often.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use axum::{
    Extension,
    extract::{Request, State},
    http::{HeaderMap, header, request::Parts},
    response::Response,
};
use policy_guard::{Caller, Token};
use tokio_util::sync::CancellationToken;

use super::{
    exchange::{Exchanges, Visit},
    header_validation::sole,
    metadata,
    refusal::Refusal,
    settings::{HttpSettings, Live},
    site::Resource,
};
use crate::{auth::Identity, protocol::message::Recheck};

/// How long a stream can outlast a key that has left the JWKS in memory.
const RECHECK: Duration = Duration::from_secs(10);

pub(super) struct McpEndpoint {
    pub(super) live: Live,
    pub(super) exchanges: Exchanges,
    pub(super) stop: CancellationToken,
}

pub(super) async fn handle(
    State(endpoint): State<Arc<McpEndpoint>>,
    Extension(resource): Extension<Resource>,
    request: Request,
) -> Result<Response, Refusal> {
    let mut live = endpoint.live.clone();
    let settings = live.borrow_and_update().clone();
    let (mut parts, body) = request.into_parts();
    let token = take_credentials(&mut parts)?;
    let identity = settings.identify(token.as_deref()).await;
    let identity = identity
        .map_err(|rejection| metadata::challenge(&resource, settings.auth.as_ref(), rejection))?;
    // Only a verified JWT expires. A static token is gavel's own secret, and goes to no issuer.
    let exchangeable = token.iter().filter(|_| identity.expires.is_some()).map(Token::new);
    let caller = Arc::new(exchangeable.fold(identity.caller(), Caller::access_token));
    pace(&settings, &caller).await?;

    let stop = endpoint.stop.clone();
    let (expires, recheck) = (identity.expires, recheck(live.clone(), token, identity));
    let watch = lapsed(live, expires, Arc::clone(&recheck));
    let lapsed = Box::pin(async move {
        stop.run_until_cancelled(watch).await;
    });
    let visit = Visit { headers: &parts.headers, settings: &settings, caller, lapsed, recheck };
    endpoint.exchanges.serve(&parts.method, visit, body).await
}

/// What comes later sees the request's headers, and must have no credential to pass on.
fn take_credentials(parts: &mut Parts) -> Result<Option<String>, Refusal> {
    let query = parts.uri.query().unwrap_or_default();
    if url::form_urlencoded::parse(query.as_bytes()).any(|(key, _)| key == "access_token") {
        return Err(Refusal::TokenInQuery);
    }
    let token = bearer(&parts.headers).map(str::to_owned);
    for name in [header::AUTHORIZATION, header::PROXY_AUTHORIZATION, header::COOKIE] {
        parts.headers.remove(name);
    }
    Ok(token)
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = sole(headers, "authorization")?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim_start())
}

async fn pace(settings: &HttpSettings, caller: &Caller) -> Result<(), Refusal> {
    let Some(limit) = &settings.rate_limit else { return Ok(()) };
    let admitted = limit.admit(caller).await.map_err(|error| {
        tracing::warn!(%error, "refused a request that could not be counted");
        Refusal::Unavailable("the store cannot be reached")
    })?;
    admitted.map_err(Refusal::TooFast)
}

fn recheck(live: Live, token: Option<String>, identity: Identity) -> Recheck {
    let given = Arc::new((token, identity));
    Arc::new(move || {
        let (settings, given) = (live.borrow().clone(), Arc::clone(&given));
        Box::pin(
            async move { settings.identify(given.0.as_deref()).await.as_ref() == Ok(&given.1) },
        )
    })
}

/// Returns once the token no longer stands for the same identity.
async fn lapsed(mut live: Live, expires: Option<SystemTime>, still_stands: Recheck) {
    loop {
        let left = expires.map(|at| at.duration_since(SystemTime::now()));
        let pause = left.map_or(RECHECK, |left| left.unwrap_or_default().min(RECHECK));
        if let Ok(Err(_gateway_is_gone)) = tokio::time::timeout(pause, live.changed()).await {
            return;
        }
        if !still_stands().await {
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_credential_is_left_for_a_handler() {
        let request = Request::builder()
            .header("authorization", "bearer secret")
            .header("proxy-authorization", "Basic secret")
            .header("cookie", "a=secret")
            .header("cookie", "b=secret");
        let (mut parts, ()) = request.body(()).unwrap().into_parts();
        assert_eq!(take_credentials(&mut parts).ok(), Some(Some("secret".to_owned())));
        assert!(parts.headers.is_empty());
    }
}
