//! The tokens that an HTTP server gets with every request: a connection's, or a stored login's.

use std::sync::Arc;

use futures::future::BoxFuture;
use policy_guard::{Caller, CredentialError, CredentialProvider, CredentialRequest, Token};

use super::sent_tokens::SentTokens;
use crate::{error::Error, login::StoredLogin};

type Fetch = Box<dyn Fn() -> BoxFuture<'static, Result<Token, CredentialError>> + Send + Sync>;

enum Source {
    Connection { name: String, settings: String, fetch: Fetch },
    Login(Arc<StoredLogin>),
}

pub(super) struct Credential {
    source: Source,
    pub(super) sent: SentTokens,
}

impl PartialEq for Credential {
    fn eq(&self, other: &Self) -> bool {
        self.settings() == other.settings()
    }
}

impl Credential {
    /// `None` if `url` can have no login.
    pub(super) fn login(url: &str) -> Option<Self> {
        let source = Source::Login(Arc::new(StoredLogin::of(url).ok()?));
        Some(Self { source, sent: SentTokens::default() })
    }

    pub(super) fn connection(
        name: &str,
        scopes: &[String],
        settings: &str,
        provider: impl CredentialProvider,
    ) -> Self {
        let asking = Arc::new((provider, name.to_owned(), scopes.to_vec(), Caller::new()));
        let fetch: Fetch = Box::new(move || {
            let asking = Arc::clone(&asking);
            Box::pin(async move {
                let (provider, name, scopes, nobody) = &*asking;
                provider.token(CredentialRequest::new(name, scopes, nobody)).await
            })
        });
        let settings = format!("{:?}", (name, scopes, settings));
        let source = Source::Connection { name: name.to_owned(), settings, fetch };
        Self { source, sent: SentTokens::default() }
    }

    fn settings(&self) -> Option<&str> {
        match &self.source {
            Source::Connection { settings, .. } => Some(settings),
            Source::Login(_) => None,
        }
    }

    pub(super) fn stored_login(&self) -> Option<&StoredLogin> {
        match &self.source {
            Source::Connection { .. } => None,
            Source::Login(login) => Some(login),
        }
    }

    /// The token to send, which is another than `rejected` if one can be had. `None` if nobody
    /// has logged in.
    pub(super) async fn token(&self, rejected: Option<&Token>) -> Result<Option<Token>, Error> {
        let token = match &self.source {
            Source::Connection { name, fetch, .. } => Some(fetch().await.map_err(|error| {
                Error::Credential(format!("the connection `{name}` has no token: {error}"))
            })?),
            Source::Login(login) => login.token(rejected).await?,
        };
        Ok(token.inspect(|token| drop(self.sent.remember(token))))
    }
}
