//! What `[http]` and `[auth]` say.

use std::{net::SocketAddr, sync::Arc, thread};

use policy_guard::RateLimit;
use url::{Host, Origin, Url};

use crate::{
    auth::{Auth, Identity, Rejection, Surroundings},
    error::Error,
};

pub(super) type Live = tokio::sync::watch::Receiver<Arc<HttpSettings>>;

/// How the gateway is reached over HTTP. All but `listen` may change while it runs.
pub struct HttpSettings {
    /// The address to bind.
    pub listen: SocketAddr,
    /// The endpoint as clients know it, behind a proxy.
    pub public_url: Option<Url>,
    /// Other names by which it is reached.
    pub hosts: Vec<Host>,
    /// The web pages that may call it.
    pub origins: Vec<Origin>,
    /// Without it, every request comes from the same unknown caller.
    pub auth: Option<Auth>,
    /// For each caller whose token has none of its own.
    pub surroundings: Surroundings,
    /// Counts every request to `/mcp`.
    pub rate_limit: Option<RateLimit>,
    /// How many connections may be open. One principal may have requests open on half of them.
    pub max_connections: usize,
    /// How many sessions one principal may have open.
    pub max_sessions_per_principal: usize,
}

impl HttpSettings {
    /// Fetches the JWKS once, if there is one. This blocks.
    pub fn check(&self) -> Result<(), Error> {
        let Some(jwt) = self.auth.as_ref().and_then(|auth| auth.jwt.as_ref()) else {
            return Ok(());
        };
        let check = || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            runtime.block_on(jwt.keys.check())
        };
        // On a thread of its own, since the caller's may be in a runtime already.
        thread::scope(|scope| scope.spawn(check).join()).unwrap_or(Err(Error::Interrupted))
    }

    /// Refuses to serve other machines without authentication.
    pub fn check_exposure(&self, address: SocketAddr) -> Result<(), Error> {
        let is_safe = self.auth.is_some() || address.ip().to_canonical().is_loopback();
        if is_safe { Ok(()) } else { Err(Error::Exposed(address)) }
    }

    pub(super) async fn identify(&self, token: Option<&str>) -> Result<Identity, Rejection> {
        let identity = match &self.auth {
            Some(auth) => auth.identify(token.ok_or(Rejection::Missing)?).await?,
            None => Identity::default(),
        };
        Ok(identity.within(&self.surroundings))
    }
}
