//! Who is acting, as the host knows it.

use std::fmt;

use policy_eval::Request;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Token;

/// Who is acting, and from where. Fill it from what the host has verified, never from what the
/// model or its client says.
///
/// An attribute left unset is unknown to the policy: a `deny` that tests it applies, and an
/// `allow` that tests it grants nothing.
#[derive(Clone, Default)]
pub struct Caller {
    pub(crate) user: Option<String>,
    pub(crate) tenant: Option<String>,
    pub(crate) agent: Option<String>,
    roles: Option<Vec<String>>,
    pub(crate) cwd: Option<String>,
    pub(crate) home: Option<String>,
    claims: Value,
    context: Value,
    pub(crate) token: Option<Token>,
}

impl Caller {
    /// A caller of whom nothing is known.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets `user`.
    #[must_use]
    pub fn user(mut self, user: impl Into<String>) -> Self {
        self.user = Some(user.into());
        self
    }

    /// Sets `tenant`.
    #[must_use]
    pub fn tenant(mut self, tenant: impl Into<String>) -> Self {
        self.tenant = Some(tenant.into());
        self
    }

    /// Sets `agent`.
    #[must_use]
    pub fn agent(mut self, agent: impl Into<String>) -> Self {
        self.agent = Some(agent.into());
        self
    }

    /// Sets `roles`. An empty list says that the user has none, which is not the same as unknown.
    #[must_use]
    pub fn roles(mut self, roles: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.roles = Some(roles.into_iter().map(Into::into).collect());
        self
    }

    /// Sets `cwd`: the absolute directory from which the handler resolves relative paths.
    #[must_use]
    pub fn cwd(mut self, cwd: impl Into<String>) -> Self {
        self.cwd = Some(cwd.into());
        self
    }

    /// Sets `home`: the absolute directory that `~` stands for.
    #[must_use]
    pub fn home(mut self, home: impl Into<String>) -> Self {
        self.home = Some(home.into());
        self
    }

    /// Sets `claims`: an object with the claims of a verified token.
    #[must_use]
    pub fn claims(mut self, claims: Value) -> Self {
        self.claims = claims;
        self
    }

    /// Sets `context`: an object with anything else that the policy should see.
    #[must_use]
    pub fn context(mut self, context: Value) -> Self {
        self.context = context;
        self
    }

    /// Sets the verified access token that the caller came with, for a credential provider to
    /// exchange. The policy does not see it, and it is never stored.
    #[must_use]
    pub fn access_token(mut self, token: Token) -> Self {
        self.token = Some(token);
        self
    }

    /// `user`, if it is set.
    pub fn user_name(&self) -> Option<&str> {
        self.user.as_deref()
    }

    /// `tenant`, if it is set.
    pub fn tenant_name(&self) -> Option<&str> {
        self.tenant.as_deref()
    }

    /// Whether `roles` is set and holds exactly `role`.
    pub fn has_role(&self, role: &str) -> bool {
        self.roles.iter().flatten().any(|held| held == role)
    }

    /// One of `claims`.
    pub fn claim(&self, name: &str) -> Option<&Value> {
        self.claims.get(name)
    }

    /// The part of this caller that stays the same from one request, or token, to the next.
    #[doc(hidden)]
    pub fn principal(&self) -> Principal {
        let claim = |name| self.claims.get(name).map(Value::to_string);
        Principal {
            user: self.user.clone(),
            tenant: self.tenant.clone(),
            agent: self.agent.clone(),
            issuer: claim("iss"),
            subject: claim("sub"),
        }
    }

    pub(crate) fn describe<'a>(&'a self, request: Request<'a>) -> Request<'a> {
        request
            .user(&self.user)
            .tenant(&self.tenant)
            .agent(&self.agent)
            .roles(&self.roles)
            .cwd(&self.cwd)
            .home(&self.home)
            .claims(&self.claims)
            .context(&self.context)
    }
}

/// Apart from [`Caller`], so that a host cannot deserialize one from what a client sent.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct StoredCaller(#[serde(with = "CallerFields")] pub(crate) Caller);

impl StoredCaller {
    pub(crate) fn of(caller: &Caller) -> Self {
        Self(Caller { token: None, ..caller.clone() })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Caller")]
struct CallerFields {
    user: Option<String>,
    tenant: Option<String>,
    agent: Option<String>,
    roles: Option<Vec<String>>,
    cwd: Option<String>,
    home: Option<String>,
    claims: Value,
    context: Value,
    #[serde(skip)]
    token: Option<Token>,
}

/// Shows no value, so that identities stay out of logs.
impl fmt::Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Caller").finish_non_exhaustive()
    }
}

/// A key for what belongs to a caller. Two are equal when their `user`, `tenant`, `agent` and
/// their `iss` and `sub` claims are.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Principal {
    user: Option<String>,
    tenant: Option<String>,
    agent: Option<String>,
    issuer: Option<String>,
    subject: Option<String>,
}

impl Principal {
    pub(crate) fn parts(&self) -> [Option<&str>; 5] {
        [&self.user, &self.tenant, &self.agent, &self.issuer, &self.subject].map(Option::as_deref)
    }
}

/// Shows no value, so that identities stay out of logs.
impl fmt::Debug for Principal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Principal").finish_non_exhaustive()
    }
}
