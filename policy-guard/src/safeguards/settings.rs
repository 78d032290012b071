//! The settings for what surrounds a handler.

use std::{fmt::Display, time::Duration};

use serde_json::{Map, Value};

use super::{
    HookCall,
    hooks::{Hook, Hooks},
    redaction::Redaction,
};

/// What a guard does around a handler, besides deciding the call.
///
/// Give them to [`GuardBuilder::safeguards`](crate::GuardBuilder::safeguards) or to one
/// [`Invocation`](crate::Invocation). Observe mode heeds only the connection and its scopes.
///
/// ```
/// use std::time::Duration;
///
/// use policy_guard::{Guard, Policy, Safeguards};
///
/// let shop = Safeguards::new().timeout(Duration::from_secs(20)).redact(["cost_price"]);
/// let policy = Policy::compile("shop.policy", "allow shop.*")?;
/// let guard = Guard::builder(policy).safeguards("shop.*", shop).build()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Safeguards {
    /// `Some(None)` turns off a timeout that would be inherited.
    pub(crate) timeout: Option<Option<Duration>>,
    pub(crate) max_result_bytes: Option<usize>,
    pub(crate) validates_input: Option<bool>,
    pub(crate) validates_output: Option<bool>,
    pub(crate) allows_undeclared: Option<bool>,
    pub(crate) connection: Option<String>,
    pub(crate) scopes: Option<Vec<String>>,
    pub(crate) channels: Vec<String>,
    pub(crate) redaction: Redaction,
    pub(crate) hooks: Hooks,
}

impl Safeguards {
    /// Nothing set: arguments and results are validated where the call has schemas.
    pub fn new() -> Self {
        Self::default()
    }

    /// Drops the handler's future once it has run this long; see [`Deadline`](crate::Deadline).
    /// `None` sets no limit, even where other safeguards do.
    pub fn timeout(mut self, limit: impl Into<Option<Duration>>) -> Self {
        self.timeout = Some(limit.into());
        self
    }

    /// Cuts a result that is larger than this as JSON, and marks the cut.
    pub fn max_result_bytes(mut self, bytes: usize) -> Self {
        self.max_result_bytes = Some(bytes);
        self
    }

    /// Removes these fields from results, at any depth and whatever their ASCII letter case.
    pub fn redact(mut self, fields: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.redaction.0.extend(fields.into_iter().map(Into::into));
        self
    }

    /// Whether arguments must fit the input schema. They must by default.
    pub fn validate_input(mut self, validates: bool) -> Self {
        self.validates_input = Some(validates);
        self
    }

    /// Whether results must fit the output schema. They must by default.
    pub fn validate_output(mut self, validates: bool) -> Self {
        self.validates_output = Some(validates);
        self
    }

    /// Whether arguments that the input schema does not declare are let through.
    pub fn allow_undeclared_arguments(mut self, allows: bool) -> Self {
        self.allows_undeclared = Some(allows);
        self
    }

    /// Needs an approval on this [channel](crate::GuardBuilder::channel) even where the policy
    /// allows the call, besides any that the policy asks for. A deny stays a deny.
    pub fn channel(mut self, name: impl Into<String>) -> Self {
        self.channels.push(name.into());
        self
    }

    /// Gives a cleared call a token from this [connection](crate::GuardBuilder::connection).
    pub fn connection(mut self, name: impl Into<String>) -> Self {
        self.connection = Some(name.into());
        self
    }

    /// The OAuth scopes that the token must hold.
    pub fn scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.scopes = Some(scopes.into_iter().map(Into::into).collect());
        self
    }

    /// Adds a hook that returns the arguments to go on with, which are decided again. It sees no
    /// call that the policy denies, and its error, which is logged, stops the call.
    ///
    /// Hooks run in the order in which they were added, to these safeguards or to any others.
    pub fn before<F, E: Display>(
        mut self,
        name: impl Into<String>,
        hook: impl Fn(HookCall) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Map<String, Value>, E>> + Send + 'static,
    {
        self.hooks.before.push(Hook::new(name.into(), hook));
        self
    }

    /// Adds a hook that returns the result to go on with, ahead of validation and redaction. Its
    /// error, which is logged, withholds the result.
    pub fn after<F, E: Display>(
        mut self,
        name: impl Into<String>,
        hook: impl Fn(HookCall, Value) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<Value, E>> + Send + 'static,
    {
        self.hooks.after.push(Hook::new(name.into(), move |(call, result)| hook(call, result)));
        self
    }

    /// Leaves out the before and after hooks of this name, wherever they were added.
    pub fn without_hook(mut self, name: impl Into<String>) -> Self {
        self.hooks.excluded.push(name.into());
        self
    }

    /// Has the host say whether the caller may act on the resource, last of all before an
    /// approval or a limit is used. `false` denies, and so does an error, which is logged.
    pub fn authorizer<F, E: Display>(
        mut self,
        authorize: impl Fn(HookCall) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<bool, E>> + Send + 'static,
    {
        self.hooks.authorizers.push(Hook::new("authorizer".into(), authorize));
        self
    }

    /// Takes from `other` what is not set here. Channels, redactions, hooks, exclusions and
    /// authorizers add up. Scopes are not taken from another connection.
    pub fn or(mut self, other: &Self) -> Self {
        self.timeout = self.timeout.or(other.timeout);
        self.max_result_bytes = self.max_result_bytes.or(other.max_result_bytes);
        self.validates_input = self.validates_input.or(other.validates_input);
        self.validates_output = self.validates_output.or(other.validates_output);
        self.allows_undeclared = self.allows_undeclared.or(other.allows_undeclared);
        self.connection = self.connection.or_else(|| other.connection.clone());
        if other.connection.is_none() || other.connection == self.connection {
            self.scopes = self.scopes.or_else(|| other.scopes.clone());
        }
        self.channels.extend_from_slice(&other.channels);
        self.redaction.0.extend_from_slice(&other.redaction.0);
        self.hooks.add(&other.hooks);
        self
    }
}
