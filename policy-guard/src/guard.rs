//! What a guard holds. `pipeline` takes a call through it.

use std::{
    collections::HashMap,
    fmt, mem,
    sync::{Arc, PoisonError, RwLock},
};

use policy_eval::{Policy, Request, RequestError, Split, pattern_matches};
use serde_json::Value;

use crate::{
    Approvals, BuildError, Channel, Clock, Event, Invocation, Mode, Object, Safeguards, Store,
    StoreError, audit,
    event::Listeners,
    inventory::{Recorder, Settings},
    janitor::Janitor,
    reload::Loaded,
    safeguards::{Connections, Validators},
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
    /// Tells its approvals and grants from those of other guards on the store.
    pub(crate) origin: String,
    /// Whether any channel has a wait.
    pub(crate) may_wait: bool,
    pub(crate) allows_undeclared: bool,
    /// Names come before patterns.
    pub(crate) safeguards: Vec<(String, Safeguards)>,
    pub(crate) connections: Connections,
    pub(crate) validators: Validators,
    /// `None` when no inventory is kept.
    pub(crate) inventory: Option<Settings>,
    pub(crate) clock: Clock,
    pub(crate) listeners: Listeners,
    pub(crate) _janitor: Option<Janitor>,
    pub(crate) store: Store,
}

impl Guard {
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
    /// As for [`GuardBuilder::build`](crate::GuardBuilder::build). The policy in force then stays.
    pub fn reload(&self, policy: Policy) -> Result<(), BuildError> {
        let Shared { loaded, mode, channels, inventory, store, .. } = &*self.shared;
        let inventory = inventory.map(|settings| (store, settings));
        let next = Arc::new(Loaded::new(
            policy,
            *mode,
            channels,
            inventory,
            self.loaded().shadow.clone(),
        )?);
        let mut current = loaded.write().unwrap_or_else(PoisonError::into_inner);
        let previous = mem::replace(&mut *current, Arc::clone(&next));
        // The old recorder writes as it is dropped, and no call should wait for that.
        drop(current);
        drop(previous);
        self.shared.listeners.tell(Event::Reloaded { policy_hash: &next.hash });
        if let Err(error) = self.review_approvals() {
            tracing::warn!(%error, "open approvals still show the earlier policy");
        }
        Ok(())
    }

    /// Whether a pending call may be kept open.
    #[doc(hidden)]
    pub fn may_wait(&self) -> bool {
        self.shared.may_wait
    }

    /// The approvals in its store.
    pub fn approvals(&self) -> Approvals {
        Approvals { store: self.shared.store.clone(), clock: self.shared.clock.clone() }
    }

    /// Whether this caller could run the action with some arguments, if need be with approval.
    /// An unset resource is left open too. Use it to choose what to list; it clears no call.
    pub fn could_run(&self, call: &Invocation) -> bool {
        self.mode() == Mode::Observe
            || (call.bar.is_none() && self.loaded().policy.could_run(&call.request()))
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
            let split = Split::of(&call);
            let call = split.as_ref().map_or(call, |split| call.command(split.as_command()));
            let decision = policy.decide(&call);
            recorder.call(&call, args, None, (decision.verdict(), decision.rule()), policy);
            loaded.compare(&call);
        }
        Ok(())
    }

    /// Writes the inventory and the latest outcomes to the store now, blocking the thread. That
    /// also happens in the background, and when the last clone is dropped.
    ///
    /// # Errors
    /// When the store cannot be written. What it did not take is kept for the next attempt.
    pub fn flush(&self) -> Result<(), StoreError> {
        let store = &self.shared.store;
        let outcomes = store.drain().and_then(|()| audit::seal_queued(store));
        self.loaded().recorder.as_ref().map_or(Ok(()), Recorder::flush).and(outcomes)
    }

    pub(crate) fn loaded(&self) -> Arc<Loaded> {
        Arc::clone(&self.shared.loaded.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// The output schema to advertise for `tool`: its own, loosened to fit a redacted result.
    pub fn output_schema(&self, tool: &Invocation) -> Option<Arc<serde_json::Map<String, Value>>> {
        let mut schema = tool.output_schema.clone()?;
        let redaction = self.safeguards(tool).redaction;
        if !redaction.is_empty() {
            redaction.loosen(Arc::make_mut(&mut schema));
        }
        Some(schema)
    }

    /// The connection that `safeguards` name, if this guard was not given it.
    #[doc(hidden)]
    pub fn missing_connection<'s>(&self, safeguards: &'s Safeguards) -> Option<&'s str> {
        safeguards.connection.as_deref().filter(|name| !self.shared.connections.has(name))
    }

    /// A channel that `safeguards` name and that this guard lacks. An observer needs none.
    #[doc(hidden)]
    pub fn missing_channel<'s>(&self, safeguards: &'s Safeguards) -> Option<&'s str> {
        let mut named = safeguards.channels.iter().filter(|_| self.mode() != Mode::Observe);
        named.find(|name| !self.shared.channels.contains_key(*name)).map(String::as_str)
    }

    /// All that apply to `call`, in this mode.
    pub(crate) fn safeguards(&self, call: &Invocation) -> Safeguards {
        let names = || [Some(&call.action), call.tool.as_ref()].into_iter().flatten();
        let matching = (self.shared.safeguards.iter())
            .filter(|(pattern, _)| names().any(|name| pattern_matches(pattern, name)));
        let own = call.safeguards.as_deref().cloned().unwrap_or_default();
        let mut all = matching.fold(own, |all, (_, more)| all.or(more));
        if self.mode() == Mode::Observe {
            let Safeguards { connection, scopes, .. } = all;
            return Safeguards { connection, scopes, ..Safeguards::new() }.validate_output(false);
        }
        all.hooks.drop_excluded();
        all
    }
}

impl fmt::Debug for Guard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut guard = f.debug_struct("Guard");
        guard.field("policy", &self.policy()).field("mode", &self.mode()).finish_non_exhaustive()
    }
}
