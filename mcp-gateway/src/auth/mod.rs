//! Turns a bearer token into who is calling.

mod claims;
mod jwks;
mod jwt;
mod key;
mod tokens;

use std::time::SystemTime;

use policy_guard::Caller;
use serde_json::Value;

pub use self::{
    claims::{ClaimNames, ClaimPath},
    jwt::{Jwt, JwtKeys},
    tokens::StaticTokens,
};

/// The tokens that are accepted.
pub struct Auth {
    /// Tried first.
    pub tokens: StaticTokens,
    /// For every other token.
    pub jwt: Option<Jwt>,
}

/// What the operator, and no token, tells the policy of a caller.
#[derive(Clone, Default, PartialEq)]
pub struct Surroundings {
    /// An absolute directory.
    pub cwd: Option<String>,
    /// An object, or null.
    pub context: Value,
}

/// What a token says of its bearer. What is `None` is unknown to the policy.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Identity {
    user: Option<String>,
    tenant: Option<String>,
    roles: Option<Vec<String>>,
    claims: Value,
    /// `None` for those of every caller.
    surroundings: Option<Surroundings>,
    pub(crate) expires: Option<SystemTime>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Rejection {
    Missing,
    /// The reason goes to the client in a quoted header, so it is never the token's own text.
    Invalid(&'static str),
    /// The token may be good, but there are no current keys to check it with.
    NoKeys,
}

impl Auth {
    pub(crate) async fn identify(&self, token: &str) -> Result<Identity, Rejection> {
        match (self.tokens.find(token), &self.jwt) {
            (Some(identity), _) => Ok(identity.clone()),
            (None, Some(jwt)) => jwt.verify(token).await,
            (None, None) => Err(Rejection::Invalid("the token is not known")),
        }
    }
}

impl Identity {
    /// Gives it these, unless it has its own.
    pub(crate) fn within(mut self, usual: &Surroundings) -> Self {
        self.surroundings.get_or_insert_with(|| usual.clone());
        self
    }

    pub(crate) fn caller(&self) -> Caller {
        let Surroundings { cwd, context } = self.surroundings.clone().unwrap_or_default();
        let mut caller = Caller::new().claims(self.claims.clone()).context(context);
        if let Some(cwd) = cwd {
            caller = caller.cwd(cwd);
        }
        if let Some(user) = &self.user {
            caller = caller.user(user);
        }
        if let Some(tenant) = &self.tenant {
            caller = caller.tenant(tenant);
        }
        if let Some(roles) = &self.roles {
            caller = caller.roles(roles);
        }
        caller
    }
}
