//! Decides a call, then runs its handler or refuses it.

use std::{
    collections::HashMap,
    fmt, mem,
    sync::{Arc, PoisonError, RwLock},
};

use policy_eval::{Decision, Policy, Request, RequestError, Verdict};
use serde_json::Value;

use crate::{
    Approvals, BuildError, Caller, Channel, Cleared, Clock, GuardBuilder, Hints, Invocation, Mode,
    Object, Refusal, RunError, Safeguards, Status, Store, StoreError,
    approvals::Record,
    audit::{Entry, Event},
    bounds,
    enforce::{Run, unrecorded},
    execution::{Connections, Validators},
    inventory::{Recorder, Settings},
    invocation::Round,
    janitor::Janitor,
    loaded::Loaded,
    refusal::NO_SUCH_APPROVAL,
    schema,
    store::Access,
};

/// Enforces a policy around handlers. Clones are cheap and share everything.
#[derive(Clone)]
pub struct Guard {
    pub(crate) shared: Arc<Shared>,
}

pub(crate) struct Shared {
    pub(crate) loaded: RwLock<Arc<Loaded>>,
    pub(crate) mode: Mode,
    pub(crate) channels: HashMap<String, Channel>,
    pub(crate) allows_undeclared: bool,
    /// Names come before patterns.
    pub(crate) safeguards: Vec<(String, Safeguards)>,
    pub(crate) connections: Connections,
    pub(crate) validators: Validators,
    /// `None` when no inventory is kept.
    pub(crate) inventory: Option<Settings>,
    pub(crate) clock: Clock,
    pub(crate) _janitor: Option<Janitor>,
    pub(crate) store: Store,
}

impl Guard {
    /// A guard with the default settings, which keeps its state in memory.
    ///
    /// # Errors
    /// As for [`GuardBuilder::build`].
    pub fn new(policy: Policy) -> Result<Self, BuildError> {
        Self::builder(policy).build()
    }

    /// Starts a guard with other settings. It enforces limits, so the policy may be compiled with
    /// `host_enforces_limits()`.
    pub fn builder(policy: Policy) -> GuardBuilder {
        GuardBuilder::new(policy)
    }

    /// Whether it enforces or only observes.
    pub fn mode(&self) -> Mode {
        self.shared.mode
    }

    /// The policy in force.
    pub fn policy(&self) -> Arc<Policy> {
        Arc::clone(&self.loaded().policy)
    }

    /// The SHA-256 of the policy in force, in hex, as the audit log names it.
    pub fn policy_hash(&self) -> String {
        self.loaded().hash.to_string()
    }

    /// Puts another policy in force, at once and whole. This may block.
    ///
    /// # Errors
    /// As for [`GuardBuilder::build`]. The policy in force then stays.
    pub fn reload(&self, policy: Policy) -> Result<(), BuildError> {
        let Shared { loaded, mode, channels, inventory, store, .. } = &*self.shared;
        let inventory = inventory.map(|settings| (store, settings));
        let next = Arc::new(Loaded::new(policy, *mode, channels, inventory)?);
        let mut current = loaded.write().unwrap_or_else(PoisonError::into_inner);
        let previous = mem::replace(&mut *current, next);
        // The old recorder writes as it is dropped, and no call should wait for that.
        drop(current);
        drop(previous);
        Ok(())
    }

    /// The approvals in its store.
    pub fn approvals(&self) -> Approvals {
        Approvals { store: self.shared.store.clone(), clock: self.shared.clock.clone() }
    }

    /// Decides `call` and, if it is cleared and on record, runs `handler` on the decided
    /// arguments. In observe mode every call is cleared.
    ///
    /// # Errors
    /// [`RunError::Refused`] when the call does not run, [`RunError::Question`] when its user is
    /// to be asked, [`RunError::Handler`] with the handler's own error, and
    /// [`RunError::Withheld`] when it times out.
    pub async fn run<T, E, F>(
        &self,
        call: Invocation,
        handler: impl FnOnce(Cleared) -> F,
    ) -> Result<T, RunError<E>>
    where
        F: Future<Output = Result<T, E>>,
    {
        let (loaded, action, mut run) = (self.loaded(), call.action.clone(), Run::new(self));
        let safeguards = self.safeguards(&call);
        let (call, continuation) = if self.mode() == Mode::Observe {
            if matches!(call.round, Round::First) {
                loaded.count(&call, loaded.policy.decide(&call.request()));
            }
            (call, None)
        } else {
            let enforced = self.enforce(&loaded, call, &safeguards, &mut run).await;
            let (call, continuation) = enforced.inspect_err(|error| {
                if let RunError::Refused(refusal) = error {
                    // The message is left out: it can quote keys of the arguments.
                    let action = crate::refusal::quote(&action);
                    tracing::info!(%action, status = refusal.status().as_str(), "refused a call");
                }
            })?;
            (call, Some(continuation))
        };
        let result = self.execute(call, continuation, safeguards, &mut run, handler).await;
        run.outcome = run.outcome.and(Some(match &result {
            Ok(_) => "ok",
            Err(RunError::Withheld(withheld)) if withheld.is_timeout() => "unknown",
            Err(_) => "error",
        }));
        result.inspect_err(|_| loaded.recorder.iter().for_each(|it| it.failure(&action)))
    }

    /// Runs the call that an approval holds, as repeating it would. `caller` must be who made it.
    ///
    /// # Errors
    /// As for [`run`](Self::run). An approval that has ended is refused, and none is opened.
    pub async fn resume<T, E, F>(
        &self,
        approval: &str,
        caller: impl Into<Arc<Caller>>,
        handler: impl FnOnce(Cleared) -> F,
    ) -> Result<T, RunError<E>>
    where
        F: Future<Output = Result<T, E>>,
    {
        let call = self.held_call(approval, caller.into()).await.map_err(RunError::Refused)?;
        self.run(call, handler).await
    }

    pub(crate) async fn held_call(
        &self,
        approval: &str,
        caller: Arc<Caller>,
    ) -> Result<Invocation, Refusal> {
        let (id, now) = (approval.to_owned(), self.shared.clock.now());
        let found =
            self.shared.store.submit(Access::Read, move |records| Record::open(records, &id, now));
        let found = found.await.map_err(|error| unrecorded(approval, &error))?;
        if self.mode() == Mode::Observe {
            return Err(Refusal::ended(approval));
        }
        let Some((record, held)) = found else {
            return Ok(Invocation::new(approval).caller(caller).denied(NO_SUCH_APPROVAL));
        };
        let mut call = Invocation::new(record.action).caller(caller);
        (call.tool, call.args, call.resource) = (held.tool, held.args, held.resource);
        (call.scope, call.hints) = (held.scope, held.hints.map(Hints));
        call.round = Round::Held(record.id);
        call.is_hooked = true;
        if held.digits.is_some() {
            return Ok(
                call.invalid("resuming would change how its numbers are written, so repeat it")
            );
        }
        if held.must_be_repeated {
            return Ok(
                call.invalid("it has safeguards of its own, so repeat it instead of resuming")
            );
        }
        Ok(call)
    }

    /// Whether this caller could run the action with some arguments, if need be with approval.
    /// An unset resource is left open too. Use it to choose what to list; it clears no call.
    pub fn could_run(&self, call: &Invocation) -> bool {
        self.mode() == Mode::Observe
            || (call.bar.is_none() && self.loaded().policy.could_run(&call.request()))
    }

    /// Whether the rules allow this very call. Use it to choose what to suggest; only
    /// [`run`](Self::run) clears a call.
    pub fn would_allow(&self, call: &Invocation) -> bool {
        let safeguards = self.safeguards(call);
        let allowed = |decision: Decision<'_>| {
            decision.verdict() == Verdict::Allow && safeguards.channels.is_empty()
        };
        self.mode() == Mode::Observe
            || self.decide(&self.loaded(), call, &safeguards).is_ok_and(allowed)
    }

    /// Puts a request for a list in the audit log, before it is served.
    ///
    /// # Errors
    /// When it cannot be recorded, and so should not be served.
    pub async fn note_list_request(&self, request: &Invocation) -> Result<(), Refusal> {
        if self.mode() == Mode::Observe {
            return Ok(());
        }
        let entry = Entry { status: "cleared", ..self.entry(&self.loaded(), request, Event::List) };
        self.log(entry).await.map_err(|error| unrecorded(&request.action, &error))
    }

    /// Tells the inventory that a tool is on offer, so that it can name those never called.
    pub fn note_listed(&self, tool: &Invocation) {
        self.loaded().recorder.iter().for_each(|recorder| recorder.listed(&tool.request()));
    }

    /// Decides a JSON request for a call that was made elsewhere, and adds it to the inventory.
    ///
    /// # Errors
    /// When the value is not a request.
    pub fn record(&self, request: &Value) -> Result<(), RequestError> {
        let (call, loaded) = (Request::from_value(request)?, self.loaded());
        if let Some(recorder) = &loaded.recorder {
            let (policy, none) = (&*loaded.policy, Object::new());
            let args = request.get("args").and_then(Value::as_object).unwrap_or(&none);
            recorder.call(&call, args, None, policy.decide(&call), policy);
        }
        Ok(())
    }

    /// Writes the inventory and the latest outcomes to the store now, blocking the thread. That
    /// also happens in the background, and when the last clone is dropped.
    ///
    /// # Errors
    /// When the store cannot be written. What it did not take is kept for the next attempt.
    pub fn flush(&self) -> Result<(), StoreError> {
        let outcomes = self.shared.store.drain();
        self.loaded().recorder.as_ref().map_or(Ok(()), Recorder::flush).and(outcomes)
    }

    fn loaded(&self) -> Arc<Loaded> {
        Arc::clone(&self.shared.loaded.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// The policy's decision, if the call is fit to have one.
    pub(crate) fn decide<'l>(
        &self,
        loaded: &'l Loaded,
        call: &Invocation,
        safeguards: &Safeguards,
    ) -> Result<Decision<'l>, Refusal> {
        let invalid = |why: String| Refusal::undecided(&call.action, Status::Invalid, &why);
        if let Some(refusal) = &call.bar {
            return Err(refusal.clone());
        }
        bounds::check(&call.args).map_err(invalid)?;

        let (policy, request) = (&loaded.policy, call.request());
        let decision = policy.decide(&request);
        if let Some(schema) = &call.schema
            && !safeguards.allows_undeclared.unwrap_or(self.shared.allows_undeclared)
            && let Err(fault) = schema::check(schema, &call.args)
            // Whoever can never use the tool is told that, and nothing of its schema.
            && (decision.verdict() != Verdict::Deny || policy.could_run(&request))
        {
            return Err(invalid(fault.to_string()));
        }
        Ok(decision)
    }
}

impl fmt::Debug for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut guard = f.debug_struct("Guard");
        guard.field("policy", &self.policy()).field("mode", &self.mode()).finish_non_exhaustive()
    }
}
