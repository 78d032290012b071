//! A token from the environment.

use std::env::{self, VarError};

use super::{CredentialError, CredentialProvider, CredentialRequest, Token};
use crate::quote::quote;

/// Gives every caller the token in an environment variable, whatever the scopes.
#[derive(Clone, Debug)]
pub struct EnvToken(Token);

impl EnvToken {
    /// Reads `variable` now, so that a missing token shows at start and not at the first call.
    ///
    /// # Errors
    /// When it is unset, empty or not Unicode.
    pub fn new(variable: &str) -> Result<Self, CredentialError> {
        let flaw = match env::var(variable) {
            Ok(secret) if !secret.is_empty() => return Ok(Self(Token::new(secret))),
            Ok(_) => "is empty",
            Err(VarError::NotPresent) => "is not set",
            // The error's own message quotes the value.
            Err(VarError::NotUnicode(_)) => "is not Unicode",
        };
        Err(CredentialError::new(format!("the environment variable {} {flaw}", quote(variable))))
    }
}

impl CredentialProvider for EnvToken {
    async fn token(&self, _: CredentialRequest<'_>) -> Result<Token, CredentialError> {
        Ok(self.0.clone())
    }
}
