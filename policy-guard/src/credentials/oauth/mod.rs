//! OAuth 2 client credentials: RFC 6749, section 4.4.

mod cache;
mod endpoint;
mod grant;
#[cfg(test)]
mod tests;

use std::{fmt, sync::Arc, thread};

use self::{
    cache::{Cache, Lookup},
    endpoint::TokenEndpoint,
    grant::Scopes,
};
use super::{CredentialError, CredentialProvider, CredentialRequest, Token};
use crate::Clock;

/// Gets tokens from an OAuth 2 server with the client credentials grant. They are the client's
/// own, so all callers share them.
///
/// A token is kept for its set of scopes until shortly before it expires, and calls that need it
/// at the same time share one request. That runs on a thread of its own, for at most 10 seconds.
pub struct ClientCredentials {
    endpoint: TokenEndpoint,
    cache: Arc<Cache>,
    clock: Clock,
}

impl ClientCredentials {
    /// A client that authenticates with HTTP Basic. Nothing is sent until a call needs a token.
    ///
    /// # Errors
    /// When `token_url` is not https, or http on loopback, or the id or the secret is empty.
    pub fn new(token_url: &str, client_id: &str, secret: &str) -> Result<Self, CredentialError> {
        let endpoint = TokenEndpoint::new(token_url, client_id, secret)?;
        Ok(Self { endpoint, cache: Arc::default(), clock: Clock::system() })
    }

    /// Sends `audience`, by which some servers choose the API that a token is for.
    #[must_use]
    pub fn audience(mut self, audience: impl Into<String>) -> Self {
        self.endpoint.audience = Some(audience.into());
        self
    }

    /// Sends `resource`, the URI of the API that a token is for (RFC 8707).
    #[must_use]
    pub fn resource(mut self, resource: impl Into<String>) -> Self {
        self.endpoint.resource = Some(resource.into());
        self
    }

    /// The thread settles the cache itself, so a caller that gives up strands nobody.
    fn start_fetch(&self, scopes: &Scopes) {
        let (endpoint, cache, wanted) = (self.endpoint.clone(), self.cache.clone(), scopes.clone());
        let asked = self.clock.now();
        let fetch = move || cache.settle(&wanted, asked, endpoint.fetch(&wanted));
        if let Err(error) = thread::Builder::new().name("gavel-oauth".into()).spawn(fetch) {
            let error = CredentialError::new(format!("cannot start a token request: {error}"));
            self.cache.settle(scopes, asked, Err(error));
        }
    }
}

impl CredentialProvider for ClientCredentials {
    async fn token(&self, request: CredentialRequest<'_>) -> Result<Token, CredentialError> {
        let scopes = Scopes::new(request.scopes())?;
        let answer = match self.cache.look_up(&scopes, self.clock.now())? {
            Lookup::Fresh(token) => return Ok(token),
            Lookup::UnderWay(answer) => answer,
            Lookup::Missing(answer) => {
                self.start_fetch(&scopes);
                answer
            }
        };
        answer.await.map_err(|_| CredentialError::new("the token request was abandoned"))?
    }
}

/// Shows nothing: a URL can be as secret as the key.
impl fmt::Debug for ClientCredentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientCredentials").finish_non_exhaustive()
    }
}
