//! One request to a token endpoint.

use base64::{Engine, prelude::BASE64_STANDARD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::grant::{Grant, Scopes};
use crate::{CredentialError, Token, http::Target};

const MAX_BODY_KIB: u64 = 64;
const EXCHANGE: &str = "urn:ietf:params:oauth:grant-type:token-exchange";
const ACCESS_TOKEN: &str = "urn:ietf:params:oauth:token-type:access_token";
const FORM: &AsciiSet = &NON_ALPHANUMERIC.remove(b'*').remove(b'-').remove(b'.').remove(b'_');

#[derive(Clone)]
pub(super) struct TokenEndpoint {
    target: Target,
    authorization: String,
    pub(super) audience: Option<String>,
    pub(super) resource: Option<String>,
}

impl TokenEndpoint {
    pub(super) fn new(url: &str, client_id: &str, secret: &str) -> Result<Self, CredentialError> {
        let cause = "a token URL must be https, or http on loopback, with no user or password";
        let target = Target::new(url).ok_or_else(|| CredentialError::new(cause))?;
        if client_id.is_empty() || secret.is_empty() {
            return Err(CredentialError::new("a client's id and secret must not be empty"));
        }
        // Section 2.3.1: each is form-encoded first, so that an id may hold a colon.
        let encode = |text| utf8_percent_encode(text, FORM).to_string().replace("%20", "+");
        let pair = BASE64_STANDARD.encode(format!("{}:{}", encode(client_id), encode(secret)));
        Ok(Self { target, authorization: format!("Basic {pair}"), audience: None, resource: None })
    }

    /// Exchanges `subject`, or else asks for the client's own token. Blocks.
    pub(super) fn fetch(
        &self,
        scopes: &Scopes,
        subject: Option<&Token>,
    ) -> Result<Grant, CredentialError> {
        let (status, body) = self.post(scopes, subject).map_err(|error| unanswered(&error))?;
        let grant = Grant::read(status, &body, scopes)?;
        if subject.is_some_and(|it| grant.token.expose().contains(it.expose())) {
            return Err(CredentialError::new(
                "the token endpoint sent the caller's own token back",
            ));
        }
        Ok(grant)
    }

    fn post(
        &self,
        scopes: &Scopes,
        subject: Option<&Token>,
    ) -> Result<(u16, Vec<u8>), ureq::Error> {
        let scope = scopes.parameter();
        let form = [
            ("grant_type", Some(subject.map_or("client_credentials", |_| EXCHANGE))),
            ("subject_token", subject.map(Token::expose)),
            ("subject_token_type", subject.map(|_| ACCESS_TOKEN)),
            ("requested_token_type", subject.map(|_| ACCESS_TOKEN)),
            ("scope", scope.as_deref()),
            ("audience", self.audience.as_deref()),
            ("resource", self.resource.as_deref()),
        ];
        let request = self.target.post().header("authorization", &self.authorization);
        let mut response = request
            .header("accept", "application/json")
            .send_form(form.into_iter().filter_map(|(key, value)| Some((key, value?))))?;
        let body = response.body_mut().with_config().limit(MAX_BODY_KIB << 10).read_to_vec()?;
        Ok((response.status().as_u16(), body))
    }
}

/// Some of ureq's messages quote the URL or what the server sent.
fn unanswered(error: &ureq::Error) -> CredentialError {
    let cause = match error {
        ureq::Error::Timeout(_) => "it took too long".into(),
        ureq::Error::BodyExceedsLimit(_) => format!("it sent {MAX_BODY_KIB} KiB or more"),
        ureq::Error::HostNotFound => "its host was not found".into(),
        ureq::Error::Io(error) => error.to_string(),
        ureq::Error::Rustls(error) => error.to_string(),
        _ => "the HTTP exchange failed".into(),
    };
    CredentialError::new(format!("the token endpoint gave no usable answer: {cause}"))
}
