//! Clears up what time or a crash has left in the store.

use std::time::Duration;

use crate::{
    Approvals, StoreError, audit,
    background::Repeating,
    call::continuation,
    clock, limits,
    store::{Access, Table},
};

const INTERVAL: Duration = Duration::from_secs(10);

/// The record that says when a short-lived guard last cleared up.
const TENDED: &str = "tended";

/// No verdict depends on it: whatever has expired is also ignored where it is read.
pub(crate) enum Janitor {
    Background {
        _thread: Option<Repeating>,
    },
    /// For a short-lived guard.
    WhenDropped(Approvals),
}

impl Janitor {
    pub(crate) fn start(approvals: Approvals) -> Self {
        let mut was_failing = false;
        let round = move || {
            let tended = tend(&approvals);
            tended.as_ref().err().filter(|_| !was_failing).inspect(|error| warn(error));
            was_failing = tended.is_err();
        };
        let thread = Repeating::start("gavel-janitor", Duration::ZERO, INTERVAL, round);
        let log = |error: &_| tracing::warn!(%error, "nothing will be cleared up");
        Self::Background { _thread: thread.inspect_err(log).ok() }
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        if let Self::WhenDropped(approvals) = self {
            tend_if_due(approvals).unwrap_or_else(|error| warn(&error));
        }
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
}

/// Short-lived guards take turns, so that few of them pay for it.
fn tend_if_due(approvals: &Approvals) -> Result<(), StoreError> {
    let (store, now, mut last) = (&approvals.store, approvals.clock.now(), None);
    store.transact(Access::Read, |records| records.get(Table::Meta, TENDED).map(|it| last = it))?;
    if last.is_some_and(|last| (last..clock::later(last, INTERVAL)).contains(&now)) {
        return Ok(());
    }
    store.transact(Access::Write, |records| records.put(Table::Meta, TENDED, &now))?;
    tend(approvals).map(|()| store.upkeep())
}
