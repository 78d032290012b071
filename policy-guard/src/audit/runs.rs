//! The runs under way, so that each gets one outcome even if its process dies.

use std::{borrow::Cow, collections::BTreeMap};

use serde::{Deserialize, Serialize};

use super::{
    Entry,
    chain::{self, append},
    entry::{Body, Subject},
    head::{Mark, damaged},
};
use crate::{
    Store, StoreError,
    store::{Access, Table, Transaction},
};

#[derive(Serialize, Deserialize)]
struct Running<'a> {
    #[serde(borrow)]
    instance: Cow<'a, str>,
    #[serde(borrow)]
    subject: Subject<'a>,
}

#[derive(Deserialize)]
struct Owner {
    instance: String,
}

/// Appends the decision, and notes that `instance` has this run under way.
pub(crate) fn begin(
    records: &mut dyn Transaction,
    run: &str,
    instance: &str,
    entry: &Entry,
) -> Result<(), StoreError> {
    append(records, entry)?;
    let running = Running { instance: instance.into(), subject: entry.subject() };
    records.put(Table::Running, run, &running)
}

/// Appends the run's outcome, unless it has one or never began.
pub(crate) fn finish(
    records: &mut dyn Transaction,
    run: &str,
    status: &'static str,
    time: u64,
    latency_us: u64,
) -> Result<(), StoreError> {
    end(records, run, status, time, Some(latency_us))
}

fn end(
    records: &mut dyn Transaction,
    run: &str,
    status: &'static str,
    time: u64,
    latency_us: Option<u64>,
) -> Result<(), StoreError> {
    let Some(text) = records.get_text(Table::Running, run)? else { return Ok(()) };
    let running: Running<'_> = serde_json::from_str(&text).map_err(|_| damaged())?;
    records.delete(Table::Running, run)?;
    chain::write(records, time, &Body::outcome(running.subject, status, latency_us))
}

/// Gives the outcome "unknown" to the runs whose process is gone.
pub(crate) fn tend(store: &Store, now: u64) -> Result<(), StoreError> {
    chain::bound_if_in_memory(store)?;
    let mut runs = BTreeMap::<String, Vec<String>>::new();
    store.transact(Access::Read, |records| {
        records.scan(Table::Running, |run, Owner { instance }| {
            runs.entry(instance).or_default().push(run.to_owned());
        })
    })?;
    runs.remove(store.instance());
    for (instance, runs) in runs {
        if store.is_alive(&instance)? {
            continue;
        }
        store.transact(Access::Write, |records| {
            // This precedes a verification, and must not overwrite what that would find.
            let head = chain::key(Mark::Head.get(records)?.seq);
            if !chain::read_after(records, Some(&head), 1)?.is_empty() {
                return Err(damaged());
            }
            runs.iter().try_for_each(|run| end(records, run, "unknown", now, None))
        })?;
    }
    Ok(())
}
