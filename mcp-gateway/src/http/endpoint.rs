//! `/mcp`: who is calling, how often and with what, before rmcp sees the request.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use axum::{
    Extension,
    body::Body,
    extract::{Request, State},
    http::{HeaderMap, Method, header, request::Parts},
    response::Response,
};
use futures::StreamExt;
use policy_guard::Caller;
use rmcp::{
    ServerHandler,
    transport::{StreamableHttpServerConfig, StreamableHttpService},
};
use tokio_util::sync::CancellationToken;

use super::{
    HttpSettings, Live, message, metadata, mirrors,
    refusal::Refusal,
    sessions::{Sessions, View},
    site::Resource,
    sole,
};
use crate::auth::Identity;

/// How long a stream can outlast a key that has left the JWKS in memory.
const RECHECK: Duration = Duration::from_secs(10);

pub(super) struct Endpoint<H> {
    pub(super) live: Live,
    pub(super) handlers: Arc<dyn Fn() -> H + Send + Sync>,
    pub(super) sessions: Arc<Sessions>,
    pub(super) transport: StreamableHttpServerConfig,
    pub(super) stop: CancellationToken,
}

pub(super) async fn handle<H: ServerHandler>(
    State(endpoint): State<Arc<Endpoint<H>>>,
    Extension(resource): Extension<Resource>,
    request: Request,
) -> Result<Response, Refusal> {
    let mut live = endpoint.live.clone();
    let settings = live.borrow_and_update().clone();
    let (mut parts, body) = request.into_parts();
    let token = take_credentials(&mut parts)?;
    let identity = settings.identify(token.as_deref()).await;
    let identity = identity.map_err(|rejection| metadata::challenge(&resource, rejection))?;
    let caller = Arc::new(identity.caller());
    pace(&settings, &caller).await?;

    let (body, only_listens) = if parts.method == Method::POST {
        let (bytes, message) = message::read(body).await?;
        mirrors::check(&parts.headers, &message, |name| (endpoint.handlers)().get_tool(name))?;
        (bytes.into(), message.get("method").is_some_and(|it| it == "subscriptions/listen"))
    } else {
        (Body::empty(), parts.method == Method::GET)
    };

    let view = View::new(&endpoint.sessions, caller.principal());
    parts.extensions.insert(caller);
    let handlers = Arc::clone(&endpoint.handlers);
    let transport = endpoint.transport.clone();
    let service = StreamableHttpService::new(move || Ok(handlers()), Arc::clone(&view), transport);
    let response = service.handle(Request::from_parts(parts, body)).await.map(Body::new);
    if let Some(refusal) = view.refusal() {
        return Err(refusal);
    }
    // A call that has begun gets its answer. A stream that only listens has no end of its own.
    if !only_listens || !response.status().is_success() {
        return Ok(response);
    }
    let end = endpoint.stop.clone().run_until_cancelled_owned(lapsed(live, token, identity));
    Ok(response.map(|body| Body::from_stream(body.into_data_stream().take_until(end))))
}

/// Handlers see the request's headers, and must have no credential to pass on.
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

/// Returns once the token no longer stands for the same identity.
async fn lapsed(mut live: Live, token: Option<String>, identity: Identity) {
    loop {
        let left = identity.expires.map(|at| at.duration_since(SystemTime::now()));
        let pause = left.map_or(RECHECK, |left| left.unwrap_or_default().min(RECHECK));
        if let Ok(Err(_gateway_is_gone)) = tokio::time::timeout(pause, live.changed()).await {
            return;
        }
        let settings = live.borrow_and_update().clone();
        if settings.identify(token.as_deref()).await.as_ref() != Ok(&identity) {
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
