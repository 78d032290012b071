//! Decides a call, then runs its handler or refuses it.

use std::{fmt, sync::Arc};

use policy_eval::{Decision, Policy, Request, RequestError, Verdict};
use serde_json::Value;

use crate::{
    BuildError, Cleared, Continuation, GuardBuilder, Invocation, Mode, Object, Question, Refusal,
    RunError, Status, StoreError, bounds,
    fingerprint::Fingerprint,
    inventory::Recorder,
    invocation::Round,
    question, schema,
    tickets::{Stage, Tickets},
};

/// Enforces a policy around handlers. Clones are cheap and share everything.
#[derive(Clone)]
pub struct Guard {
    pub(crate) shared: Arc<Shared>,
}

pub(crate) struct Shared {
    pub(crate) policy: Arc<Policy>,
    pub(crate) mode: Mode,
    pub(crate) recorder: Option<Recorder>,
    pub(crate) tickets: Tickets,
    pub(crate) allows_undeclared: bool,
}

/// What an earlier request settled about a call.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    New,
    Running,
    Approved,
    Declined,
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
        GuardBuilder::new(policy)
    }

    /// Whether it enforces or only observes.
    pub fn mode(&self) -> Mode {
        self.shared.mode
    }

    /// The policy in force.
    pub fn policy(&self) -> Arc<Policy> {
        Arc::clone(&self.shared.policy)
    }

    /// Decides `call` and, if it is cleared, runs `handler` on the decided arguments. In observe
    /// mode every call is cleared.
    ///
    /// # Errors
    /// [`RunError::Refused`] when the call is invalid, denied or not approved,
    /// [`RunError::Question`] when its user is to be asked, and [`RunError::Handler`] with the
    /// handler's own error.
    pub async fn run<T, E, F>(
        &self,
        call: Invocation,
        handler: impl FnOnce(Cleared) -> F,
    ) -> Result<T, RunError<E>>
    where
        F: Future<Output = Result<T, E>>,
    {
        let action = call.action.clone();
        let cleared = match self.mode() {
            Mode::Observe => Ok(self.observe(call)),
            Mode::Enforce => self.enforce(call),
        };
        if let Err(RunError::Refused(refusal)) = &cleared {
            // The message is left out: it can quote keys of the arguments.
            let (action, status) = (crate::refusal::quote(&action), refusal.status().as_str());
            tracing::info!(%action, status, "refused a call");
        }
        handler(cleared?).await.map_err(|error| {
            self.shared.recorder.iter().for_each(|recorder| recorder.failure(&action));
            RunError::Handler(error)
        })
    }

    /// Whether this caller could run the action with some arguments, if need be with approval.
    /// An unset resource is left open too. Use it to choose what to list; it clears no call.
    pub fn could_run(&self, call: &Invocation) -> bool {
        self.mode() == Mode::Observe
            || (call.bar.is_none() && self.shared.policy.could_run(&call.request()))
    }

    /// Whether this very call would run with nobody asked. Use it to choose what to suggest; only
    /// [`run`](Self::run) clears a call.
    pub fn would_allow(&self, call: &Invocation) -> bool {
        let allowed = |decision: Decision<'_>| decision.verdict() == Verdict::Allow;
        self.mode() == Mode::Observe || self.decide(call).is_ok_and(allowed)
    }

    /// Tells the inventory that a tool is on offer, so that it can name those never called.
    pub fn note_listed(&self, tool: &Invocation) {
        if let Some(recorder) = &self.shared.recorder {
            recorder.listed(&tool.request());
        }
    }

    /// Decides a JSON request for a call that was made elsewhere, and adds it to the inventory.
    ///
    /// # Errors
    /// When the value is not a request.
    pub fn record(&self, request: &Value) -> Result<(), RequestError> {
        let call = Request::from_value(request)?;
        if let Some(recorder) = &self.shared.recorder {
            let (policy, none) = (&*self.shared.policy, Object::new());
            let args = request.get("args").and_then(Value::as_object).unwrap_or(&none);
            recorder.call(&call, args, None, policy.decide(&call), policy);
        }
        Ok(())
    }

    /// Writes the inventory to the store now, blocking the thread. That also happens several
    /// times a second, and when the last clone is dropped.
    ///
    /// # Errors
    /// When the store cannot be written. The counts are kept for the next attempt.
    pub fn flush(&self) -> Result<(), StoreError> {
        self.shared.recorder.as_ref().map_or(Ok(()), Recorder::flush)
    }

    fn observe(&self, call: Invocation) -> Cleared {
        if matches!(call.round, Round::First) {
            self.count(&call, self.shared.policy.decide(&call.request()));
        }
        Cleared { args: call.args, continuation: None }
    }

    fn enforce<E>(&self, call: Invocation) -> Result<Cleared, RunError<E>> {
        let decision = self.decide(&call).map_err(RunError::Refused)?;
        let fingerprint = Fingerprint::of(&call);
        let standing = self.standing(&call, fingerprint);
        if standing == Standing::New {
            self.count(&call, decision);
        }
        let approved = standing == Standing::Approved;
        match decision.verdict() {
            _ if standing == Standing::Declined => {
                let why = "the user did not approve it";
                Err(RunError::Refused(Refusal::undecided(&call, Status::Rejected, why)))
            }
            Verdict::Deny => Err(self.refuse(&call, decision)),
            Verdict::Ask if !(approved && self.is_the_users(&call)) => {
                Err(self.ask(call, decision, fingerprint))
            }
            Verdict::Allow | Verdict::Ask => {
                let tickets = self.shared.tickets.clone();
                let continuation = Some(Continuation { tickets, call: fingerprint, approved });
                Ok(Cleared { args: call.args, continuation })
            }
        }
    }

    /// The policy's decision, if the call is fit to have one.
    fn decide(&self, call: &Invocation) -> Result<Decision<'_>, Refusal> {
        let invalid = |why: String| Refusal::undecided(call, Status::Invalid, &why);
        if let Some((status, why)) = &call.bar {
            return Err(Refusal::undecided(call, *status, why));
        }
        bounds::check(&call.args).map_err(invalid)?;

        let policy = &self.shared.policy;
        let request = call.request();
        let decision = policy.decide(&request);
        if let Some(schema) = &call.schema
            && !self.shared.allows_undeclared
            && let Err(fault) = schema::check(schema, &call.args)
            // Whoever can never use the tool is told that, and nothing of its schema.
            && (decision.verdict() != Verdict::Deny || policy.could_run(&request))
        {
            return Err(invalid(fault.to_string()));
        }
        Ok(decision)
    }

    /// A ticket that is unknown, spent, expired or for another call counts for nothing.
    fn standing(&self, call: &Invocation, fingerprint: Fingerprint) -> Standing {
        let redeem = |ticket, fingerprint| self.shared.tickets.redeem(ticket, fingerprint);
        match &call.round {
            Round::First => Standing::New,
            Round::Answer { ticket, accepted } => match redeem(ticket, fingerprint) {
                Some(Stage::Asked) if *accepted => Standing::Approved,
                Some(Stage::Asked) => Standing::Declined,
                _ => Standing::New,
            },
            Round::Resume { ticket, state } => {
                match redeem(ticket, fingerprint.at(state.as_deref())) {
                    Some(Stage::Running { approved: true }) => Standing::Approved,
                    Some(Stage::Running { approved: false }) => Standing::Running,
                    _ => Standing::New,
                }
            }
        }
    }

    /// Only the `default` channel is the caller's own user to answer. Roles or claims may change
    /// between a question and its answer, so this is checked at both.
    fn is_the_users(&self, call: &Invocation) -> bool {
        self.shared.policy.channels(&call.request()) == ["default"]
    }

    fn ask<E>(&self, call: Invocation, decision: Decision<'_>, id: Fingerprint) -> RunError<E> {
        let (policy, request) = (&self.shared.policy, call.request());
        let is_theirs = call.attended && self.is_the_users(&call);
        match is_theirs.then(|| self.shared.tickets.issue(id, Stage::Asked)).flatten() {
            Some(ticket) => {
                let text = question::word(&call, decision, &policy.doubts(&request));
                RunError::Question(Box::new(Question { ticket, text, call }))
            }
            None => self.refuse(&call, decision),
        }
    }

    fn refuse<E>(&self, call: &Invocation, decision: Decision<'_>) -> RunError<E> {
        let doubts = self.shared.policy.doubts(&call.request());
        RunError::Refused(Refusal::decided(call, decision, &doubts))
    }

    fn count(&self, call: &Invocation, decision: Decision<'_>) {
        if let Some(recorder) = &self.shared.recorder {
            let (schema, policy) = (call.schema.as_ref(), &self.shared.policy);
            recorder.call(&call.request(), &call.args, schema, decision, policy);
        }
    }
}

impl fmt::Debug for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Shared { policy, mode, .. } = &*self.shared;
        f.debug_struct("Guard").field("policy", policy).field("mode", mode).finish_non_exhaustive()
    }
}
