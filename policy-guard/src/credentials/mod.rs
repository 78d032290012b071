//! Tokens for the services that tools call, fetched only for a call that is cleared.

mod env;
#[cfg(feature = "oauth")]
mod oauth;

use std::{
    fmt,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

pub use self::env::EnvToken;
#[cfg(feature = "oauth")]
pub use self::oauth::{ClientCredentials, TokenExchange};
use crate::Caller;

/// Gives the token for a connection. A guard asks only once a call is cleared, and does not run
/// the call if the provider fails.
pub trait CredentialProvider: Send + Sync + 'static {
    /// A token that holds every scope of `request`.
    fn token(
        &self,
        request: CredentialRequest<'_>,
    ) -> impl Future<Output = Result<Token, CredentialError>> + Send;
}

/// A secret that a handler presents to another service. It cannot be displayed or serialized.
#[derive(Clone)]
pub struct Token {
    secret: Arc<str>,
    is_rejected: Arc<AtomicBool>,
}

impl Token {
    /// Wraps a secret.
    pub fn new(secret: impl Into<String>) -> Self {
        Self { secret: secret.into().into(), is_rejected: Arc::default() }
    }

    /// The secret itself, to send to the service that it is for and nowhere else.
    pub fn expose(&self) -> &str {
        &self.secret
    }

    /// Says that the service has refused it, as with HTTP status 401. Its clones share this, so a
    /// provider that keeps one can get a new token for the next call.
    pub fn reject(&self) {
        self.is_rejected.store(true, Ordering::SeqCst);
    }

    /// Whether [`reject`](Self::reject) has been called on it or on a clone.
    pub fn is_rejected(&self) -> bool {
        self.is_rejected.load(Ordering::SeqCst)
    }
}

/// Shows nothing, not even the length.
impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Token").finish_non_exhaustive()
    }
}

/// What a cleared call needs a token for.
#[derive(Clone, Copy, Debug)]
pub struct CredentialRequest<'a> {
    connection: &'a str,
    scopes: &'a [String],
    caller: &'a Caller,
}

impl<'a> CredentialRequest<'a> {
    #[doc(hidden)]
    pub fn new(connection: &'a str, scopes: &'a [String], caller: &'a Caller) -> Self {
        Self { connection, scopes, caller }
    }

    /// The name of the connection.
    pub fn connection(&self) -> &'a str {
        self.connection
    }

    /// The OAuth scopes that the tool names.
    pub fn scopes(&self) -> &'a [String] {
        self.scopes
    }

    /// Who is acting.
    pub fn caller(&self) -> &'a Caller {
        self.caller
    }

    /// What [`Caller::access_token`] set. It is for its issuer alone: never give it to a handler.
    pub fn caller_token(&self) -> Option<&'a Token> {
        self.caller.token.as_ref()
    }
}

/// Why a provider has no token, or could not be made.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}")]
pub struct CredentialError {
    cause: String,
}

impl CredentialError {
    /// `cause` may be logged, so it must hold no secret.
    pub fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into() }
    }
}
