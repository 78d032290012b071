//! The HTTP client for requests that carry a secret.

use std::{
    net::IpAddr,
    sync::{Arc, OnceLock},
    time::Duration,
};

use ureq::{
    Agent, RequestBuilder,
    http::Uri,
    tls::{Certificate, TlsConfig},
    typestate::WithBody,
};

const TIMEOUT: Duration = Duration::from_secs(10);

/// One URL to post to. It blocks, follows no redirect, and takes any status as an answer.
#[derive(Clone)]
pub(crate) struct Target {
    /// Made for the first request, since it reads the system's certificates.
    agent: Arc<OnceLock<Agent>>,
    is_loopback: bool,
    url: Uri,
}

impl Target {
    /// `None` if the URL is malformed, holds credentials, or would be sent to in the clear.
    pub(crate) fn new(url: &str) -> Option<Self> {
        let url: Uri = url.parse().ok()?;
        let authority = url.authority().filter(|it| !it.as_str().contains('@'))?;
        let host = authority.host().trim_matches(['[', ']']);
        let is_loopback =
            host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        if !matches!((url.scheme_str(), is_loopback), (Some("https"), _) | (Some("http"), true)) {
            return None;
        }
        Some(Self { agent: Arc::default(), is_loopback, url })
    }

    fn connect(&self) -> Agent {
        let roots = crate::trusted_roots().iter().map(|it| Certificate::from_der(it));
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
        let ring = Arc::new(rustls::crypto::ring::default_provider());
        let mut config = Agent::config_builder()
            .tls_config(
                TlsConfig::builder()
                    .root_certs(roots.into())
                    .unversioned_rustls_crypto_provider(ring)
                    .build(),
            )
            .timeout_global(Some(TIMEOUT))
            .max_redirects(0)
            .http_status_as_error(false)
            .user_agent("gavel");
        if self.is_loopback {
            config = config.proxy(None);
        }
        config.build().into()
    }

    pub(crate) fn post(&self) -> RequestBuilder<WithBody> {
        self.agent.get_or_init(|| self.connect()).post(&self.url)
    }
}
