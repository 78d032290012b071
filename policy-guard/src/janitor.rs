//! Clears up what time or a crash has left in the store.

use std::time::Duration;

use crate::{
    Approvals, Store, StoreError, audit,
    background::Repeating,
    call::continuation,
    clock, limits,
    store::{Access, Table},
};

const INTERVAL: Duration = Duration::from_secs(10);
const SEAL_INTERVAL: Duration = Duration::from_millis(100);

/// The record that says when a short-lived guard last cleared up.
const TENDED: &str = "tended";

/// No verdict depends on it: whatever has expired is also ignored where it is read.
pub(crate) enum Janitor {
    Background {
        _threads: Vec<Repeating>,
    },
    /// For a short-lived guard.
    WhenDropped(Approvals),
}

impl Janitor {
    pub(crate) fn start(approvals: Approvals, retention: Option<Duration>) -> Self {
        let (store, clock) = (approvals.store.clone(), approvals.clock.clone());
        let pruner = retention.map(|age| audit::keep_pruning(store.audit_log(), age, clock));
        let sealer = store.queues_entries().then(|| {
            Repeating::start("gavel-chain", SEAL_INTERVAL, SEAL_INTERVAL, move || seal_own(&store))
        });
        let mut was_failing = false;
        let round = move || {
            let tended = tend(&approvals);
            tended.as_ref().err().filter(|_| !was_failing).inspect(|error| warn(error));
            was_failing = tended.is_err();
        };
        let thread = Repeating::start("gavel-janitor", Duration::ZERO, INTERVAL, round);
        let log = |error: &_| tracing::warn!(%error, "the store will not be cleared up");
        let threads = [Some(thread), sealer, pruner].into_iter().flatten();
        Self::Background { _threads: threads.filter_map(|it| it.inspect_err(log).ok()).collect() }
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        if let Self::WhenDropped(approvals) = self {
            tend_if_due(approvals).unwrap_or_else(|error| warn(&error));
            seal_own(&approvals.store);
            approvals.store.leave();
        }
    }
}

fn seal_own(store: &Store) {
    if store.has_queued() {
        audit::seal_queued(store).unwrap_or_else(|error| warn(&error));
    }
}

fn warn(error: &StoreError) {
    tracing::warn!(%error, "could not clear up the store");
}

fn tend(approvals: &Approvals) -> Result<(), StoreError> {
    let (store, now) = (&approvals.store, approvals.clock.now());
    // One that fails must not keep the others from being done.
    audit::tend(store, now)
        .and(approvals.expire())
        .and(continuation::tend(store, now))
        .and(limits::tend(store, now))
        .and(audit::seal_queued(store))
}

/// Short-lived guards take turns, so that few of them pay for it.
fn tend_if_due(approvals: &Approvals) -> Result<(), StoreError> {
    let (store, now, mut last) = (&approvals.store, approvals.clock.now(), None);
    store.transact(Access::Read, |records| records.get(Table::Meta, TENDED).map(|it| last = it))?;
    if last.is_some_and(|last| (last..clock::later(last, INTERVAL)).contains(&now)) {
        return Ok(());
    }
    let scope = store.scope(Access::Write, || vec![(Table::Meta, TENDED.to_owned())]);
    store.transact(scope, |records| records.put(Table::Meta, TENDED, &now))?;
    tend(approvals)
}
