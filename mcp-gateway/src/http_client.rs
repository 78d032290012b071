//! The HTTP clients for everything that the gateway fetches.

use std::{io, sync::LazyLock, time::Duration};

use reqwest::{
    Certificate, Client, ClientBuilder, StatusCode,
    redirect::{Action, Attempt, Policy},
};
use url::{Host, Url};

use crate::error::Error;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 5;

/// Any other redirect could carry a credential elsewhere, drop TLS or turn a POST into a GET.
#[derive(Clone, Copy)]
pub(crate) enum Redirects {
    None,
    /// 307 and 308, within the origin.
    SameOrigin,
}

/// Clients are shared, since making one reads the system's certificates. A proxy must not answer
/// for this machine's own addresses.
pub(crate) fn client(is_loopback: bool, redirects: Redirects) -> Result<Client, Error> {
    type Shared = LazyLock<Result<Client, Error>>;
    static REMOTE: Shared = Shared::new(|| build(false, Policy::none()));
    static LOOPBACK: Shared = Shared::new(|| build(true, Policy::none()));
    static REMOTE_FOLLOWING: Shared = Shared::new(|| build(false, Policy::custom(same_origin)));
    static LOOPBACK_FOLLOWING: Shared = Shared::new(|| build(true, Policy::custom(same_origin)));
    match (is_loopback, redirects) {
        (false, Redirects::None) => REMOTE.clone(),
        (true, Redirects::None) => LOOPBACK.clone(),
        (false, Redirects::SameOrigin) => REMOTE_FOLLOWING.clone(),
        (true, Redirects::SameOrigin) => LOOPBACK_FOLLOWING.clone(),
    }
}

/// `text` as a URL, if it is https or stays on this machine, and holds no credentials.
pub fn secure_url(text: &str) -> Option<Url> {
    let url =
        Url::parse(text).ok().filter(|it| it.username().is_empty() && it.password().is_none())?;
    (url.scheme() == "https" || url.scheme() == "http" && is_loopback(&url)).then_some(url)
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

fn same_origin(attempt: Attempt<'_>) -> Action {
    let keeps_post =
        matches!(attempt.status(), StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
    let is_ours =
        attempt.previous().first().is_some_and(|first| first.origin() == attempt.url().origin());
    if keeps_post && is_ours && attempt.previous().len() <= MAX_REDIRECTS {
        attempt.follow()
    } else {
        attempt.stop()
    }
}

fn build(is_loopback: bool, redirects: Policy) -> Result<Client, Error> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
    let ring = rustls::crypto::ring::default_provider();
    // This fails only if a provider is installed already.
    let _ = ring.install_default();
    let roots =
        policy_guard::trusted_roots().iter().filter_map(|it| Certificate::from_der(it).ok());
    let builder = ClientBuilder::new().tls_certs_only(roots).redirect(redirects).referer(false);
    let builder = builder.connect_timeout(CONNECT_TIMEOUT).user_agent("gavel");
    Ok(if is_loopback { builder.no_proxy() } else { builder }.build().map_err(io::Error::other)?)
}
