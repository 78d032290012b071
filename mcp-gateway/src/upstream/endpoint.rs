//! Where a server is: a program to start, or a URL.

use std::{collections::HashMap, sync::Arc};

use policy_guard::{CredentialProvider, Token};
use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue};
use url::Url;

use super::{credential::Credential, process::ServerCommand};
use crate::{
    error::{Error, UrlError},
    http_client::{Redirects, client, is_loopback},
};

/// Headers that frame a request. So do all that start with `mcp-`.
const RESERVED: [&str; 7] = [
    "accept",
    "connection",
    "content-length",
    "content-type",
    "host",
    "last-event-id",
    "transfer-encoding",
];

/// How to reach a server, or a manifest's tool.
#[derive(Clone, PartialEq)]
pub enum Endpoint {
    /// A program, spoken to on its standard input and output.
    Command(ServerCommand),
    /// An address, spoken to over HTTP.
    Http(ServerUrl),
}

impl From<ServerCommand> for Endpoint {
    fn from(command: ServerCommand) -> Self {
        Self::Command(command)
    }
}

impl From<ServerUrl> for Endpoint {
    fn from(url: ServerUrl) -> Self {
        Self::Http(url)
    }
}

/// A URL, and the only headers that go to it besides the protocol's own.
///
/// An MCP server that is given no header and no connection gets the stored login for its URL.
#[derive(Clone, PartialEq)]
pub struct ServerUrl {
    url: Arc<str>,
    is_loopback: bool,
    headers: HashMap<HeaderName, HeaderValue>,
    token_source: Option<Arc<Credential>>,
}

impl ServerUrl {
    /// # Errors
    /// Unless `url` is an HTTP URL without a user or a password.
    pub fn new(url: &str) -> Result<Self, UrlError> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or(UrlError::NotHttp)?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(UrlError::UserInfo);
        }
        let is_loopback = is_loopback(&url);
        let token_source = Credential::login(url.as_str()).map(Arc::new);
        Ok(Self { url: url.as_str().into(), is_loopback, headers: HashMap::new(), token_source })
    }

    /// Sends this header, taken to be a credential, with every request.
    ///
    /// # Errors
    /// When the header is malformed, reserved or repeated, or would cross a network in the clear.
    pub fn with_header(mut self, name: &str, value: &str) -> Result<Self, UrlError> {
        let name = HeaderName::try_from(name).map_err(|_| UrlError::HeaderName)?;
        if RESERVED.contains(&name.as_str()) || name.as_str().starts_with("mcp-") {
            return Err(UrlError::Reserved);
        }
        let value = self.credential(value)?;
        self.token_source.take_if(|it| it.stored_login().is_some());
        self.headers.insert(name, value).map_or(Ok(self), |_| Err(UrlError::Repeated))
    }

    /// Sends this bearer token with every request that has none of its own.
    ///
    /// # Errors
    /// As [`Self::with_header`].
    pub fn with_bearer(self, token: &str) -> Result<Self, UrlError> {
        self.with_header(AUTHORIZATION.as_str(), &format!("Bearer {token}"))
    }

    /// The same server and credentials at `url`, unless that leaves its origin or names a user.
    pub(super) fn at(&self, url: &Url) -> Option<Self> {
        let is_ours = Url::parse(&self.url).ok()?.origin() == url.origin();
        let url = Self::new(url.as_str()).ok().filter(|_| is_ours)?.url;
        Some(Self { url, ..self.clone() })
    }

    /// Sends a token of the connection `name` with every request that has none of its own.
    /// `settings` tell one `provider` from another, for a reload to compare.
    ///
    /// # Errors
    /// When `Authorization` is set already, or the token would cross a network in the clear.
    pub fn with_connection(
        mut self,
        name: &str,
        scopes: &[String],
        settings: &str,
        provider: impl CredentialProvider,
    ) -> Result<Self, UrlError> {
        self.takes_connection()?;
        self.token_source =
            Some(Arc::new(Credential::connection(name, scopes, settings, provider)));
        Ok(self)
    }

    /// # Errors
    /// As [`Self::with_connection`].
    pub fn takes_connection(&self) -> Result<(), UrlError> {
        if self.headers.contains_key(&AUTHORIZATION) {
            return Err(UrlError::Repeated);
        }
        self.credential("").map(drop)
    }

    /// Where the tokens come from for requests that have none of their own.
    pub(super) fn token_source(&self) -> Option<&Credential> {
        self.token_source.as_deref()
    }

    /// Never for a log or an error.
    pub(crate) fn expose(&self) -> Arc<str> {
        Arc::clone(&self.url)
    }

    /// The configured headers, with a call's own token in place of the configured one.
    pub(crate) fn headers(
        &self,
        token: Option<&Token>,
    ) -> Result<HashMap<HeaderName, HeaderValue>, UrlError> {
        let mut headers = self.headers.clone();
        if let Some(token) = token {
            headers.insert(AUTHORIZATION, self.credential(&format!("Bearer {}", token.expose()))?);
        }
        Ok(headers)
    }

    fn credential(&self, value: &str) -> Result<HeaderValue, UrlError> {
        if !self.is_loopback && !self.url.starts_with("https:") {
            return Err(UrlError::Cleartext);
        }
        let mut value = HeaderValue::from_str(value).map_err(|_| UrlError::HeaderValue)?;
        value.set_sensitive(true);
        Ok(value)
    }

    /// For a manifest's tool, whose URL is all that it may reach.
    pub(crate) fn client(&self) -> Result<reqwest::Client, Error> {
        client(self.is_loopback, Redirects::None)
    }

    /// Many MCP servers redirect `/mcp` to `/mcp/`.
    pub(crate) fn mcp_client(&self) -> Result<reqwest::Client, Error> {
        client(self.is_loopback, Redirects::SameOrigin)
    }
}

/// Why a request failed, without its URL.
pub(crate) fn describe(error: &reqwest::Error) -> String {
    let first = std::error::Error::source(error);
    let root = std::iter::successors(first, |cause| cause.source()).last();
    match root.and_then(|root| root.downcast_ref::<std::io::Error>()) {
        _ if error.is_timeout() => "timed out".into(),
        Some(cause) => cause.to_string(),
        None if error.is_connect() => "no connection could be made".into(),
        None => "the connection broke".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_need_tls_or_loopback() {
        let takes_token = |url| ServerUrl::new(url).unwrap().with_bearer("t").is_ok();
        for url in ["https://a.test", "http://localhost:1", "http://127.0.0.9", "http://[::1]/m"] {
            assert!(takes_token(url), "{url}");
        }
        for url in ["http://a.test", "http://localhost.a.test", "http://127.0.0.1.a.test"] {
            assert!(!takes_token(url), "{url}");
        }
    }
}
