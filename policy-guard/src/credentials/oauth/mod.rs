//! OAuth 2 client credentials (RFC 6749, section 4.4) and token exchange (RFC 8693).

mod cache;
mod endpoint;
mod grant;
#[cfg(test)]
mod tests;

use std::{fmt, sync::Arc, thread};

use self::{
    cache::{Cache, Key, Lookup, MAX_SLOTS},
    endpoint::TokenEndpoint,
    grant::Scopes,
};
use super::{CredentialError, CredentialProvider, CredentialRequest, Token};
use crate::Clock;

/// More than a client keeps of its own, since each user has theirs.
const MAX_EXCHANGED: usize = 512;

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
        Ok(Self { endpoint, cache: Arc::new(Cache::new(MAX_SLOTS)), clock: Clock::system() })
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

    async fn obtain(
        &self,
        scopes: &[String],
        subject: Option<&Token>,
    ) -> Result<Token, CredentialError> {
        let key = Key::new(Scopes::new(scopes)?, subject);
        let answer = match self.cache.look_up(&key, self.clock.now())? {
            Lookup::Fresh(token) => return Ok(token),
            Lookup::UnderWay(answer) => answer,
            Lookup::Missing(answer) => {
                self.start_fetch(&key, subject.cloned());
                answer
            }
        };
        answer.await.map_err(|_| CredentialError::new("the token request was abandoned"))?
    }

    /// The thread settles the cache itself, so a caller that gives up strands nobody.
    fn start_fetch(&self, key: &Key, subject: Option<Token>) {
        let (endpoint, cache, wanted) = (self.endpoint.clone(), self.cache.clone(), key.clone());
        let asked = self.clock.now();
        let fetch =
            move || cache.settle(&wanted, asked, endpoint.fetch(&wanted.scopes, subject.as_ref()));
        if let Err(error) = thread::Builder::new().name("gavel-oauth".into()).spawn(fetch) {
            let error = CredentialError::new(format!("cannot start a token request: {error}"));
            self.cache.settle(key, asked, Err(error));
        }
    }
}

impl CredentialProvider for ClientCredentials {
    async fn token(&self, request: CredentialRequest<'_>) -> Result<Token, CredentialError> {
        self.obtain(request.scopes(), None).await
    }
}

/// Shows nothing: a URL can be as secret as the key.
impl fmt::Debug for ClientCredentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ClientCredentials").finish_non_exhaustive()
    }
}

/// Exchanges the [caller's token](crate::Caller::access_token) for one with the tool's scopes
/// (RFC 8693), so that the service sees the real user. A caller who has no token gets none.
///
/// What is issued is kept only for the very token that it was exchanged for.
#[derive(Debug)]
pub struct TokenExchange(ClientCredentials);

impl TokenExchange {
    /// Asks as `client`, for its audience and resource.
    pub fn new(client: ClientCredentials) -> Self {
        Self(ClientCredentials { cache: Arc::new(Cache::new(MAX_EXCHANGED)), ..client })
    }
}

impl CredentialProvider for TokenExchange {
    async fn token(&self, request: CredentialRequest<'_>) -> Result<Token, CredentialError> {
        let missing =
            || CredentialError::new("the caller came with no token that can be exchanged");
        self.0.obtain(request.scopes(), Some(request.caller_token().ok_or_else(missing)?)).await
    }
}
