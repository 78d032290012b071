//! What is asked of a token endpoint, and whether its answer grants that.
//!
//! No error quotes the answer: a server can echo the secret, or send a token in any field.

use std::{collections::BTreeSet, time::Duration};

use serde_json::Value;

use crate::{CredentialError, Token, quote::quote};

/// A token is dropped this long before it expires, so that it outlasts the call that gets it.
const MARGIN: Duration = Duration::from_secs(60);
const ASSUMED_LIFE: Duration = Duration::from_secs(60);
/// Bounds how long a revoked token keeps being used.
const MAX_REUSE: Duration = Duration::from_secs(3600);

/// From section 5.2, and RFC 8707.
const ERROR_CODES: [&str; 7] = [
    "invalid_request",
    "invalid_client",
    "invalid_grant",
    "unauthorized_client",
    "unsupported_grant_type",
    "invalid_scope",
    "invalid_target",
];

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Scopes(BTreeSet<String>);

impl Scopes {
    /// Section 3.3. One with a space would be taken for two.
    pub(super) fn new(scopes: &[String]) -> Result<Self, CredentialError> {
        let fits = |c: char| c.is_ascii_graphic() && !matches!(c, '"' | '\\');
        match scopes.iter().find(|scope| scope.is_empty() || !scope.chars().all(fits)) {
            Some(bad) => Err(CredentialError::new(format!("{} is not an OAuth scope", quote(bad)))),
            None => Ok(Self(scopes.iter().cloned().collect())),
        }
    }

    pub(super) fn parameter(&self) -> Option<String> {
        let scopes: Vec<_> = self.0.iter().map(String::as_str).collect();
        (!scopes.is_empty()).then(|| scopes.join(" "))
    }
}

pub(super) struct Grant {
    pub(super) token: Token,
    pub(super) reusable_for: Duration,
}

impl Grant {
    pub(super) fn read(status: u16, body: &[u8], asked: &Scopes) -> Result<Self, CredentialError> {
        let answer: Value = serde_json::from_slice(body).unwrap_or_default();
        let field = |name| answer.get(name).filter(|value| !value.is_null());
        let text = |name| field(name).and_then(Value::as_str);
        let fault = |what: &str| CredentialError::new(format!("the token endpoint {what}"));

        if status != 200 || field("error").is_some() {
            let code = ERROR_CODES.into_iter().find(|code| text("error") == Some(code));
            let code = code.map(|code| format!(" ({code})")).unwrap_or_default();
            return Err(fault(&format!("refused with status {status}{code}")));
        }
        // It is bound for a header, where a line break would start another.
        let is_sendable = |it: &&str| !it.is_empty() && it.chars().all(|c| c.is_ascii_graphic());
        let token = text("access_token").filter(is_sendable);
        let token = token.ok_or_else(|| fault("sent no JSON with a usable `access_token`"))?;
        if !text("token_type").is_some_and(|kind| kind.eq_ignore_ascii_case("bearer")) {
            return Err(fault("sent a `token_type` other than Bearer"));
        }
        // Without `scope`, all that was asked is granted.
        if let Some(granted) = field("scope") {
            let granted = granted.as_str().ok_or_else(|| fault("sent a malformed `scope`"))?;
            let is_missing = |scope: &&String| granted.split(' ').all(|it| it != *scope);
            if let Some(missing) = asked.0.iter().find(is_missing) {
                return Err(fault(&format!("did not grant the scope {}", quote(missing))));
            }
        }
        let life = field("expires_in").map_or(Some(ASSUMED_LIFE), seconds);
        let life = life.ok_or_else(|| fault("sent a malformed `expires_in`"))?;
        let reusable_for = (life - MARGIN.min(life / 2)).min(MAX_REUSE);
        Ok(Self { token: Token::new(token), reusable_for })
    }
}

/// Some servers send the number as a string.
fn seconds(value: &Value) -> Option<Duration> {
    Duration::try_from_secs_f64(value.as_f64().or_else(|| value.as_str()?.parse().ok())?).ok()
}
