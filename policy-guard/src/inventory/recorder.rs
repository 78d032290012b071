//! Records calls in memory, and flushes them from a thread so that no call waits for the store.

use std::{
    fmt, mem,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use policy_eval::{Call, Policy, Request, Root, Rule, Verdict};

use super::{
    argument::Sighting,
    delta::Delta,
    rules::Watched,
    shadow::{self, Difference, Shadow},
    walk::{PolicyKeys, Walk},
};
use crate::{
    Object, Store, StoreError, background::Repeating, safeguards::schema::Place, store::Access,
};

const FLUSH_INTERVAL: Duration = Duration::from_millis(400);

#[derive(Debug, Clone, Copy)]
pub(crate) struct Settings {
    pub(crate) observing: bool,
    pub(crate) keeps_numbers: bool,
    pub(crate) is_short_lived: bool,
}

/// Records the calls that one policy decides. Dropping it flushes.
pub(crate) struct Recorder {
    shared: Arc<Shared>,
    settings: Settings,
    policy_keys: PolicyKeys,
    flusher: Option<Repeating>,
}

struct Shared {
    store: Store,
    rules: Watched,
    live: Mutex<Delta>,
    /// What the store has yet to take. Its lock is held for a whole flush.
    unsaved: Mutex<Delta>,
}

impl Recorder {
    pub(crate) fn start(store: Store, policy: &Policy, settings: Settings) -> Self {
        let rules = Watched::of(policy, store.hasher());
        let mut first = Delta::default();
        first.loads_policy = policy.layer_count() > 0;
        let shared =
            Arc::new(Shared { store, rules, live: first.into(), unsaved: Mutex::default() });

        let flusher = (!settings.is_short_lived).then(|| Arc::clone(&shared).keep_flushing());
        Self { shared, settings, policy_keys: PolicyKeys::of(policy), flusher: flusher.flatten() }
    }

    /// `policy` must be the one that the recorder started with.
    pub(crate) fn call(
        &self,
        call: &impl Call,
        args: &Object,
        schema: Option<&Arc<Object>>,
        (verdict, rule): (Verdict, Option<&Rule>),
        policy: &Policy,
    ) {
        let Shared { store, rules, live, .. } = &*self.shared;
        let fired = if rules.any_unfired() { policy.fired(call) } else { Vec::new() };

        let mut delta = lock(live);
        let decider = rule.map(|rule| rules.fire(rule));
        for (_, is_news) in fired.iter().filter_map(|it| rules.fire(it)).chain(decider.flatten()) {
            delta.has_fired_rules |= is_news;
        }
        delta.totals.observed_calls += u64::from(self.settings.observing);
        delta.totals.calls_without_policy += u64::from(policy.layer_count() == 0);
        let Some((action, totals)) = delta.count(call.action()) else { return };
        action.may_write |= !is_read_only(call);
        match verdict {
            Verdict::Allow => action.allowed += 1,
            Verdict::Ask => action.asked += 1,
            Verdict::Deny => action.denied += 1,
        }
        match decider {
            Some(Some((id, _))) => action.decided_by(id, 1, &mut totals.cut_decisions),
            Some(None) => totals.cut_decisions += 1,
            None => {}
        }
        if let Some(user) = call.attribute(Root::User).as_str() {
            action.users.add_text(store.hasher(), user);
        }
        let keeps_numbers = self.settings.keeps_numbers;
        let sighting = Sighting { call: action.calls, hasher: store.hasher(), keeps_numbers };
        let (tree, room) = action.arguments(&mut totals.usage.paths);
        let place = Place::top(schema.map(Arc::as_ref), args);
        Walk::new(sighting, room).object(tree, args, &place, Some(&self.policy_keys));
    }

    /// `policy` comes with its hash.
    pub(crate) fn compare(&self, call: &Request<'_>, policy: (&Policy, &str), shadow: &Shadow) {
        let difference = Difference::of(call, policy.0, shadow);
        shadow::count(&mut lock(&self.shared.live).shadows, policy, shadow, difference);
    }

    /// A call that was refused before it had a verdict. Its keys may be anything, so none is kept.
    pub(crate) fn undecided(&self, action: &str) {
        if let Some((action, _)) = lock(&self.shared.live).count(action) {
            action.undecided += 1;
        }
    }

    pub(crate) fn failure(&self, action: &str) {
        if let (Some(action), _) = lock(&self.shared.live).action(action) {
            action.failures += 1;
        }
    }

    pub(crate) fn listed(&self, call: &impl Call) {
        lock(&self.shared.live).list(call.action(), !is_read_only(call));
    }

    pub(crate) fn flush(&self) -> Result<(), StoreError> {
        self.shared.flush()
    }
}

impl Shared {
    /// A delta that the store refused goes first. Meanwhile calls gather in the live one.
    fn flush(&self) -> Result<(), StoreError> {
        let mut unsaved = lock(&self.unsaved);
        self.save(&mut unsaved)?;
        mem::swap(&mut *unsaved, &mut *lock(&self.live));
        self.save(&mut unsaved)
    }

    fn save(&self, delta: &mut Delta) -> Result<(), StoreError> {
        if !delta.is_empty() {
            let scope = self.store.scope(Access::Write, || delta.keys());
            self.store.transact(scope, |records| delta.save(records, &self.rules))?;
            *delta = Delta::default();
        }
        Ok(())
    }

    fn keep_flushing(self: Arc<Self>) -> Option<Repeating> {
        let mut was_failing = false;
        let round = move || {
            let outcome = self.flush();
            match (&outcome, was_failing) {
                (Err(error), false) => {
                    tracing::warn!(%error, "cannot save the inventory; trying again");
                }
                (Ok(()), true) => tracing::info!("the inventory is being saved again"),
                _ => {}
            }
            was_failing = outcome.is_err();
        };
        Repeating::start("gavel-inventory", FLUSH_INTERVAL, FLUSH_INTERVAL, round)
            .inspect_err(|error| tracing::warn!(%error, "the inventory is only saved at exit"))
            .ok()
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.flusher = None;
        if let Err(error) = self.flush() {
            tracing::warn!(%error, "the latest calls are missing from the inventory");
        }
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("settings", &self.settings).finish_non_exhaustive()
    }
}

/// One of `scope` and `tool.read_only` must say so, and the other must not disagree.
fn is_read_only(call: &impl Call) -> bool {
    let by_scope = call.attribute(Root::Scope).as_str().map(|scope| scope == "read");
    let by_hint = call.attribute(Root::Tool).get("read_only").as_bool();
    matches!((by_scope, by_hint), (Some(true), None | Some(true)) | (None, Some(true)))
}

/// Counts that a panic left half updated are better than a failed call.
fn lock(delta: &Mutex<Delta>) -> MutexGuard<'_, Delta> {
    delta.lock().unwrap_or_else(PoisonError::into_inner)
}
