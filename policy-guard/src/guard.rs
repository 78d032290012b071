//! Decides a call, then runs its handler or refuses it.

use std::{fmt, sync::Arc};

use policy_eval::{Policy, RuleKind, Verdict};
use serde_json::{Map, Value};

use crate::{BuildError, Invocation, Object, Refusal, RunError, Status, bounds, schema};

/// Enforces a policy around handlers. Clones are cheap and share everything.
#[derive(Debug, Clone)]
pub struct Guard {
    settings: Arc<Settings>,
}

#[derive(Debug)]
struct Settings {
    policy: Policy,
    allows_undeclared: bool,
}

impl Guard {
    /// A guard with the default settings.
    ///
    /// # Errors
    /// As for [`GuardBuilder::build`].
    pub fn new(policy: Policy) -> Result<Self, BuildError> {
        Self::builder(policy).build()
    }

    /// Starts a guard with other settings.
    pub fn builder(policy: Policy) -> GuardBuilder {
        GuardBuilder { settings: Settings { policy, allows_undeclared: false } }
    }

    /// Decides `call` and, only if it is allowed, runs `handler` on the decided arguments.
    ///
    /// # Errors
    /// [`RunError::Refused`] when the call is invalid or its verdict is deny or ask, and
    /// [`RunError::Handler`] with the handler's own error.
    pub async fn run<T, E, F>(
        &self,
        call: Invocation,
        handler: impl FnOnce(Cleared) -> F,
    ) -> Result<T, RunError<E>>
    where
        F: Future<Output = Result<T, E>>,
    {
        if let Err(refusal) = self.clear(&call) {
            // The message is left out: it can quote keys of the arguments.
            tracing::info!(
                action = %crate::refusal::quote(&call.action),
                status = refusal.status().as_str(),
                "refused a call"
            );
            return Err(RunError::Refused(refusal));
        }
        let cleared = Cleared { args: call.args };
        handler(cleared).await.map_err(RunError::Handler)
    }

    /// Whether this caller could run the action with some arguments, if need be with approval.
    /// An unset resource is left open too. Use it to choose what to list; it clears no call.
    pub fn could_run(&self, call: &Invocation) -> bool {
        call.bar.is_none() && self.settings.policy.could_run(&call.request())
    }

    /// Whether this very call is valid and the rules allow it. Use it to choose what to suggest;
    /// only [`run`](Self::run) clears a call.
    pub fn would_allow(&self, call: &Invocation) -> bool {
        self.clear(call).is_ok()
    }

    fn clear(&self, call: &Invocation) -> Result<(), Refusal> {
        let invalid = |why: String| Refusal::undecided(call, Status::Invalid, &why);
        if let Some((status, why)) = &call.bar {
            return Err(Refusal::undecided(call, *status, why));
        }
        bounds::check(&call.args).map_err(invalid)?;

        let policy = &self.settings.policy;
        let request = call.request();
        let decision = policy.decide(&request);
        if let Some(schema) = &call.schema
            && !self.settings.allows_undeclared
            && let Err(fault) = schema::check(schema, &call.args)
            // Whoever can never use the tool is told that, and nothing of its schema.
            && (decision.verdict() != Verdict::Deny || policy.could_run(&request))
        {
            return Err(invalid(fault.to_string()));
        }
        if decision.verdict() == Verdict::Allow {
            return Ok(());
        }
        Err(Refusal::decided(call, decision, &policy.doubts(&request)))
    }
}

/// Builds a [`Guard`]; see [`Guard::builder`].
#[derive(Debug)]
#[must_use]
pub struct GuardBuilder {
    settings: Settings,
}

impl GuardBuilder {
    /// Lets through arguments that a call's schema does not declare. An argument that the handler
    /// ignores can then satisfy an `allow`, and one in another letter case can miss a `deny`.
    pub fn allow_undeclared_arguments(mut self) -> Self {
        self.settings.allows_undeclared = true;
        self
    }

    /// Builds the guard.
    ///
    /// # Errors
    /// [`BuildError::Limit`] when the policy holds a `limit`.
    pub fn build(self) -> Result<Guard, BuildError> {
        let policy = &self.settings.policy;
        if let Some(limit) = policy.rules().find(|rule| rule.kind() == RuleKind::Limit) {
            return Err(BuildError::Limit { file: limit.file().to_owned(), line: limit.line() });
        }
        Ok(Guard { settings: Arc::new(self.settings) })
    }
}

/// A call that may run, as its handler receives it. Only a [`Guard`] makes one.
pub struct Cleared {
    args: Object,
}

impl Cleared {
    /// The arguments that were decided.
    pub fn args(&self) -> &Map<String, Value> {
        &self.args
    }

    /// Takes the arguments that were decided.
    pub fn into_args(self) -> Map<String, Value> {
        self.args
    }
}

/// Shows no value, so that arguments stay out of logs.
impl fmt::Debug for Cleared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cleared").finish_non_exhaustive()
    }
}
