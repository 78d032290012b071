//! What a request must show before a page sees it: Host, Origin, a session's cookie and path, and
//! a CSRF token.

use std::time::{Duration, SystemTime};

use axum::{
    Extension,
    body::{Body, to_bytes},
    extract::{Request, State},
    http::{HeaderMap, HeaderName, HeaderValue, Method, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use subtle::ConstantTimeEq;

use super::{
    Console, login,
    page::{Failure, Visit},
};
use crate::transport::http::{addressed, origin_of};

const MAX_BODY_BYTES: usize = 64 << 10;
const BODY_PATIENCE: Duration = Duration::from_secs(10);

const HEADERS: [(&str, &str); 7] = [
    (
        "content-security-policy",
        "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; \
         img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("cache-control", "no-store"),
    ("x-content-type-options", "nosniff"),
    ("x-frame-options", "DENY"),
    // Keeps a session's path from other ports. With `no-referrer`, forms have `Origin: null`.
    ("referrer-policy", "same-origin"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
];

/// A request that was addressed to this console and, if it is a post, sent from its pages.
#[derive(Clone)]
pub(super) struct Admitted {
    pub(super) session: Cookie,
    /// Ties the login form's token to one browser.
    pub(super) browser: Cookie,
    /// The CSRF token that was posted.
    token: String,
}

#[derive(Clone)]
pub(super) struct Cookie {
    name: String,
    is_secure: bool,
    same_site: &'static str,
    pub(super) value: Option<String>,
}

impl Cookie {
    /// Browsers do not keep ports' cookies apart, so the name does.
    fn read(kind: &str, https_prefix: &str, site: &url::Url, headers: &HeaderMap) -> Self {
        let is_secure = site.scheme() == "https";
        let prefix = if is_secure { https_prefix } else { "" };
        let name = format!("{prefix}gavel-{kind}-{}", site.port_or_known_default().unwrap_or(0));
        // Another program's cookie on this host need not be ASCII.
        let value = headers.get_all(header::COOKIE).iter().find_map(|line| {
            let line = String::from_utf8_lossy(line.as_bytes());
            let mut pairs = line.split(';').filter_map(|pair| pair.trim().split_once('='));
            pairs.find(|(key, _)| *key == name).map(|(_, value)| value.to_owned())
        });
        Self { name, is_secure, same_site: "Strict", value }
    }

    pub(super) fn set(&self, value: &str, path: &str, lasts: Duration) -> (HeaderName, String) {
        let (name, same_site, seconds) = (&self.name, self.same_site, lasts.as_secs());
        let secure = if self.is_secure { "; Secure" } else { "" };
        let flags =
            format!("Path={path}; Max-Age={seconds}; HttpOnly; SameSite={same_site}{secure}");
        (header::SET_COOKIE, format!("{name}={value}; {flags}"))
    }
}

impl Admitted {
    pub(super) fn require_token(&self, expected: &str) -> Result<(), Failure> {
        let is_right: bool = self.token.as_bytes().ct_eq(expected.as_bytes()).into();
        if is_right { Ok(()) } else { Err(Failure::STALE_FORM) }
    }
}

fn only_reads(request: &Request) -> bool {
    matches!(*request.method(), Method::GET | Method::HEAD)
}

pub(super) async fn admit(
    State(console): State<Console>,
    mut request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let (public, headers) = (console.settings().public_url.clone(), request.headers());
    let addressed = addressed(headers, public.as_ref(), &[]).ok_or(Failure::HOST)?;
    let site = public.unwrap_or(addressed);
    let needs_origin = !only_reads(&request) || headers.contains_key(header::ORIGIN);
    if needs_origin && origin_of(headers) != Some(site.origin()) {
        return Err(Failure::ORIGIN);
    }
    // A `__Host-` cookie cannot be kept to a path.
    let session = Cookie::read("session", "__Secure-", &site, headers);
    // Were it held back from a link in a chat, the login would replace it, and forget the browser.
    let browser = Cookie { same_site: "Lax", ..Cookie::read("browser", "__Host-", &site, headers) };
    let mut token = String::new();
    if !only_reads(&request) {
        let (parts, body) = request.into_parts();
        let body = tokio::time::timeout(BODY_PATIENCE, to_bytes(body, MAX_BODY_BYTES)).await;
        let body = body.map_err(|_| Failure::TOO_SLOW)?.map_err(|_| Failure::TOO_LARGE)?;
        let posted = url::form_urlencoded::parse(&body).find(|(name, _)| name == "csrf");
        token.extend(posted.map(|(_, value)| value));
        request = Request::from_parts(parts, Body::from(body));
    }
    request.extensions_mut().insert(Admitted { session, browser, token });
    let response = next.run(request).await;
    failure_in(&response).map_or(Ok(response), Err)
}

/// A handler's failure, or one in place of axum's own refusal, which is no page.
fn failure_in(response: &Response) -> Option<Failure> {
    let kind = response.headers().get(header::CONTENT_TYPE);
    let is_page = kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
    let is_bare = response.status().is_client_error() && !is_page;
    let text = "The console's own pages make no such request, so nothing was changed.";
    let own = response.extensions().get::<Failure>().cloned();
    own.or_else(|| is_bare.then(|| Failure::new(response.status(), text.into())))
}

pub(super) async fn require_login(
    State(console): State<Console>,
    Extension(admitted): Extension<Admitted>,
    mut request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let (settings, sessions) = (console.settings(), &console.0.sessions);
    let cookie = admitted.session.value.as_deref().unwrap_or_default();
    let root = sessions.root(cookie);
    let start = request.uri().path().as_bytes().get(..root.len()).unwrap_or_default();
    let knows_root: bool = start.ct_eq(root.as_bytes()).into();
    let session = sessions.find(cookie, SystemTime::now()).filter(|_| knows_root);
    // A login that a reload overtook has a session that `Console::replace` did not see.
    let Some(session) = session.filter(|it| settings.users.contains(&it.user)) else {
        let to_login = only_reads(&request).then(|| login::on_the_way_to(request.uri().path()));
        return to_login.map(IntoResponse::into_response).ok_or(Failure::LOGGED_OUT);
    };
    let csrf = sessions.derive("form", cookie);
    if !only_reads(&request) {
        admitted.require_token(&csrf)?;
    }
    request.extensions_mut().insert(Visit { console, settings, session, root: root.clone(), csrf });
    let response = next.run(request).await;
    failure_in(&response).map_or(Ok(response), |failure| Err(failure.leading_back_to(root)))
}

pub(super) async fn harden(mut response: Response) -> Response {
    for (name, value) in HEADERS {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
