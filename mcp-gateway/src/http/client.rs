//! The HTTP client for everything that the gateway fetches.

use std::{io, time::Duration};

use reqwest::{ClientBuilder, redirect::Policy};

use crate::Error;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// It follows no redirect, which could carry a credential elsewhere or drop TLS.
pub(crate) fn client() -> Result<reqwest::Client, Error> {
    Ok(builder().build().map_err(io::Error::other)?)
}

/// The same for this machine's own addresses, which a proxy must not answer for.
pub(crate) fn loopback_client() -> Result<reqwest::Client, Error> {
    Ok(builder().no_proxy().build().map_err(io::Error::other)?)
}

fn builder() -> ClientBuilder {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
    let ring = rustls::crypto::ring::default_provider();
    // This fails only if a provider is installed already.
    let _ = ring.install_default();
    ClientBuilder::new()
        .redirect(Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .user_agent("gavel")
}
