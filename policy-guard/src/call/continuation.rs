//! Single-use tickets, which carry a running call from one request to the next.

use std::{
    fmt,
    time::{Duration, Instant},
};

use serde::{Deserialize, Serialize};

use crate::{
    Clock, Store, StoreError, audit,
    call::fingerprint::Fingerprint,
    clock::{self, micros_since},
    ids,
    store::{Access, Table, Taken, Transaction},
};

const LIFETIME: Duration = Duration::from_secs(15 * 60);

/// What a call that was cleared keeps for its later rounds.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Clearance {
    pub(crate) call: String,
    /// The channels that approved it.
    pub(crate) channels: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Ticket {
    issued_for: String,
    expires: u64,
    clearance: Clearance,
}

/// Lets a handler that stops for more input go on in a later request, as the same call.
pub struct Continuation {
    pub(crate) store: Store,
    pub(crate) clock: Clock,
    pub(crate) fingerprint: Fingerprint,
    pub(crate) clearance: Clearance,
    pub(crate) run: String,
    pub(crate) started: Instant,
}

impl Continuation {
    /// A ticket for [`Invocation::continuing`](crate::Invocation::continuing), good once, for 15
    /// minutes, and only with the same `state`, which is whatever the handler needs back.
    ///
    /// # Errors
    /// When the store fails. The next round is then a new call.
    pub async fn ticket(self, state: Option<&str>) -> Result<String, StoreError> {
        let Self { store, clock, fingerprint, clearance, run, started } = self;
        let now = clock.now();
        let issued_for = fingerprint.at(state);
        let ticket = Ticket { issued_for, expires: clock::later(now, LIFETIME), clearance };
        let scope = store.scope(Access::Write, || vec![(Table::Running, run.clone())]);
        let issue = move |records: &mut dyn Transaction| {
            let id = ids::fresh();
            records.put(Table::Continuations, &id, &ticket)?;
            audit::finish(records, &run, "input_required", now, Some(micros_since(started)))?;
            Ok(id)
        };
        store.submit(scope, issue).await
    }
}

impl fmt::Debug for Continuation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Continuation").finish_non_exhaustive()
    }
}

/// Uses the ticket up, if it was issued for this very call and state.
pub(crate) fn redeem(
    records: &mut dyn Transaction,
    id: &str,
    issued_for: &str,
    now: u64,
    taken: &Taken,
) -> Result<Option<Clearance>, StoreError> {
    let ticket = records.get::<Ticket>(Table::Continuations, id)?;
    let Some(ticket) = ticket.filter(|it| it.issued_for == issued_for && now < it.expires) else {
        return Ok(None);
    };
    taken.keep(Table::Continuations, id, &ticket)?;
    records.delete(Table::Continuations, id).map(|()| Some(ticket.clearance))
}

/// Drops the tickets whose time is up.
pub(crate) fn tend(store: &Store, now: u64) -> Result<(), StoreError> {
    let mut stale = Vec::new();
    store.transact(Access::Read, |records| {
        records.scan(Table::Continuations, |id, ticket: Ticket| {
            stale.extend((ticket.expires <= now).then(|| id.to_owned()));
        })
    })?;
    if stale.is_empty() {
        return Ok(());
    }
    let keys = || stale.iter().map(|id| (Table::Continuations, id.clone())).collect();
    store.transact(store.scope(Access::Write, keys), |records| {
        stale.iter().try_for_each(|id| records.delete(Table::Continuations, id))
    })
}
