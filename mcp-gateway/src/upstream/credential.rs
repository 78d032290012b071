//! The tokens that an HTTP server gets with every request: a connection's, or a stored login's.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use futures::future::BoxFuture;
use memchr::memmem;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use policy_guard::{Caller, CredentialError, CredentialProvider, CredentialRequest, Token};

use crate::{error::Error, json::Json, login::StoredLogin, sync::lock};

/// How many of the latest tokens are removed from what the server sends.
const REMEMBERED: usize = 4;
/// A shorter one could be part of the message's own syntax.
const MIN_SCRUBBED: usize = 8;
const IN_PLACE_OF_A_TOKEN: &[u8] = b"[redacted]";
const URL_RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

type Fetch = Box<dyn Fn() -> BoxFuture<'static, Result<Token, CredentialError>> + Send + Sync>;

enum Source {
    Connection { name: String, settings: String, fetch: Fetch },
    Login(Arc<StoredLogin>),
}

pub(super) struct Credential {
    source: Source,
    /// Newest first, each with the ways that it can be written in a message.
    sent: Mutex<VecDeque<(Token, Arc<[String]>)>>,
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
        Some(Self { source, sent: Mutex::default() })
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
        Self { source, sent: Mutex::default() }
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
        Ok(token.inspect(|token| self.remember(token)))
    }

    pub(super) fn latest(&self) -> Option<Token> {
        lock(&self.sent).front().map(|(token, _)| token.clone())
    }

    fn remember(&self, token: &Token) {
        let (mut sent, secret) = (lock(&self.sent), token.expose());
        if sent.front().is_some_and(|(latest, _)| latest.expose() == secret) {
            return;
        }
        let escaped = secret.replace('\\', "\\\\").replace('"', "\\\"");
        let in_url = utf8_percent_encode(secret, URL_RESERVED).to_string();
        let mut spellings = vec![in_url, escaped.replace('/', "\\/"), escaped];
        spellings.dedup();
        spellings.retain(|_| secret.len() >= MIN_SCRUBBED);
        sent.push_front((token.clone(), spellings.into()));
        sent.truncate(REMEMBERED);
    }

    /// The guard knows only a call's own token, and a server can repeat this one in any message.
    pub(super) fn scrub(&self, mut message: Json) -> Json {
        let sent: Vec<_> = lock(&self.sent).iter().map(|(_, it)| Arc::clone(it)).collect();
        for spelling in sent.iter().flat_map(|it| it.iter()) {
            let (text, mut kept, mut from) = (message.bytes().clone(), Vec::new(), 0);
            for at in memmem::find_iter(&text, spelling.as_bytes()) {
                kept.extend_from_slice(text.get(from..at).unwrap_or_default());
                kept.extend_from_slice(IN_PLACE_OF_A_TOKEN);
                from = at + spelling.len();
            }
            if from > 0 {
                kept.extend_from_slice(text.get(from..).unwrap_or_default());
                message = Json::new(kept);
            }
        }
        message
    }
}
