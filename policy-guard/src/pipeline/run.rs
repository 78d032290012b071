//! What the steps of one call share.

use std::time::Instant;

use crate::{
    Delivery, Event, Guard, Invocation, Outcome, Refusal, Safeguards, StoreError,
    audit::{self, Entry, Kind},
    clock::micros_since,
    ids,
    reload::Loaded,
    store::{Access, Key, Taken},
};

/// One call on its way. Dropping it records how it ended, if nothing else has.
pub(super) struct Run<'g> {
    pub(super) guard: &'g Guard,
    pub(super) loaded: &'g Loaded,
    pub(super) safeguards: Safeguards,
    pub(super) action: String,
    /// Its key in the store. An observer's runs have none.
    pub(super) id: Option<String>,
    /// Its host runs it, and has chosen the id.
    pub(super) is_hosted: bool,
    /// When it came, and later when it was cleared.
    pub(super) started: Instant,
    /// What to record if it ends now. `None` while there is nothing to record.
    pub(super) outcome: Option<Outcome>,
    pub(super) is_cleared: bool,
    pub(super) delivery: Delivery,
    /// The approval or the ticket that it has used up.
    pub(super) taken: Taken,
    /// What its admission locked, which a refund locks too.
    pub(super) keys: Vec<Key>,
    /// Its user and tenant, for the log.
    caller: [Option<String>; 2],
}

impl<'g> Run<'g> {
    pub(super) fn new(guard: &'g Guard, loaded: &'g Loaded, call: &Invocation) -> Self {
        let (id, is_hosted, outcome, is_cleared, delivery, taken) = Default::default();
        let (safeguards, action, started) =
            (guard.safeguards(call), call.action.clone(), Instant::now());
        Self {
            guard,
            loaded,
            safeguards,
            action,
            id,
            is_hosted,
            started,
            outcome,
            is_cleared,
            delivery,
            taken,
            keys: Vec::new(),
            caller: [call.caller.user.clone(), call.caller.tenant.clone()],
        }
    }

    /// Puts a refusal on record, and says whether it could. It stands either way.
    pub(super) async fn record(&self, refusal: &Refusal, mut entry: Entry) -> bool {
        (entry.status, entry.latency_us) = (refusal.status().as_str(), micros_since(self.started));
        (entry.cause, entry.doubts) = (Some(refusal.cause()), refusal.doubted().to_vec());
        // Boxed, as are the other rare steps, or every call would carry their state.
        let logged = Box::pin(log(self.guard, entry)).await;
        logged
            .inspect_err(|error| tracing::error!(%error, "a refusal is missing from the audit log"))
            .is_ok()
    }

    /// Tells the log and the listeners.
    pub(super) fn refused(&self, refusal: Refusal) -> Refusal {
        // The message is left out: it can quote keys of the arguments.
        let (status, cause) = (refusal.status().as_str(), refusal.cause().as_str());
        let [user, tenant] = self.caller.each_ref().map(Option::as_deref);
        let (action, rule) = (&*audit::name(&self.action), refusal.rule_place());
        let what = if refusal.waiting().is_some() {
            "a call waits for approval"
        } else {
            "refused a call"
        };
        tracing::info!(action, status, cause, rule, user, tenant, "{what}");
        self.tell_of(&refusal);
        refusal
    }

    pub(super) fn tell_of(&self, refusal: &Refusal) {
        let (action, latency) = (&*self.action, self.started.elapsed());
        self.guard.shared.listeners.tell(Event::Refused { action, refusal, latency });
    }
}

pub(super) fn entry(guard: &Guard, loaded: &Loaded, call: &Invocation, event: Kind) -> Entry {
    Entry {
        time: guard.shared.clock.now(),
        event,
        call: ids::fresh(),
        action: call.action.clone(),
        tool: call.tool.clone(),
        user: call.caller.user.clone(),
        tenant: call.caller.tenant.clone(),
        agent: call.caller.agent.clone(),
        policy: Some(loaded.hash.clone()),
        ..Entry::default()
    }
}

pub(super) async fn log(guard: &Guard, entry: Entry) -> Result<(), StoreError> {
    let store = &guard.shared.store;
    store
        .submit(store.scope(Access::Write, Vec::new), move |records| audit::append(records, &entry))
        .await
}
