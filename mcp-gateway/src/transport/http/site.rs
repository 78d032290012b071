//! Keeps out web pages that were not invited: `Host` against DNS rebinding, `Origin`, and CORS.

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};
use url::{Host, Origin, Url};

use super::{
    header_validation::sole,
    refusal::Refusal,
    settings::{HttpSettings, Live},
};

/// The endpoint's URL as this request's client knows it.
#[derive(Clone)]
pub(super) struct Resource(pub(super) Url);

pub(super) async fn admit(
    State(live): State<Live>,
    mut request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let settings = live.borrow().clone();
    let addressed = addressed(request.headers(), settings.public_url.as_ref(), &settings.hosts)
        .ok_or(Refusal::Host)?;
    let origin = request.headers().get(header::ORIGIN).cloned();
    if origin.is_some() && !is_invited(&settings, request.headers(), &addressed) {
        return Err(Refusal::Origin);
    }
    request.extensions_mut().insert(Resource(settings.public_url.clone().unwrap_or(addressed)));
    let Some(origin) = origin else { return Ok(next.run(request).await) };

    let mut response = match *request.method() {
        Method::OPTIONS => preflight(request.headers()),
        _ => next.run(request).await,
    };
    let exposed = HeaderValue::from_static("Mcp-Session-Id, WWW-Authenticate, Retry-After");
    let headers = response.headers_mut();
    headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, exposed);
    headers.append(header::VARY, header::ORIGIN.into());
    Ok(response)
}

/// Any IP address will do: only a name can be pointed at this machine by somebody else.
pub(crate) fn addressed(
    headers: &HeaderMap,
    public_url: Option<&Url>,
    hosts: &[Host],
) -> Option<Url> {
    let authority: Authority =
        sole(headers, "host").filter(|it| !it.contains('@'))?.parse().ok()?;
    let url = Url::parse(&format!("http://{authority}/mcp")).ok()?;
    let host = url.host()?;
    let is_ours = matches!(host, Host::Ipv4(_) | Host::Ipv6(_) | Host::Domain("localhost"))
        || public_url.is_some_and(|public| public.host() == url.host())
        || hosts.contains(&host.to_owned());
    is_ours.then_some(url)
}

pub(crate) fn origin_of(headers: &HeaderMap) -> Option<Origin> {
    Some(Url::parse(sole(headers, "origin")?).ok()?.origin())
}

fn is_invited(settings: &HttpSettings, headers: &HeaderMap, addressed: &Url) -> bool {
    let Some(origin) = origin_of(headers) else { return false };
    settings.origins.contains(&origin)
        || settings.public_url.iter().chain([addressed]).any(|own| own.origin() == origin)
}

fn preflight(asked: &HeaderMap) -> Response {
    let methods = [(header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, DELETE")];
    let headers = asked.get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
    let headers = headers.map(|names| [(header::ACCESS_CONTROL_ALLOW_HEADERS, names)]);
    (StatusCode::NO_CONTENT, methods, headers, ()).into_response()
}
