//! The runs under way, so that each gets one outcome even if its process dies.

use std::{borrow::Cow, collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};

use super::{
    Entry,
    chain::{self, append},
    entry::{Body, Subject},
    head::{Mark, damaged},
};
use crate::{
    Outcome, Store, StoreError, clock,
    limits::Reservation,
    store::{Access, Table, Transaction},
};

/// How long a host has to report the end of a call that it runs itself.
const HOST_PATIENCE: Duration = Duration::from_secs(60 * 60);

#[derive(Serialize, Deserialize)]
struct Running<'a> {
    #[serde(borrow)]
    instance: Cow<'a, str>,
    #[serde(borrow)]
    subject: Subject<'a>,
    /// When it was cleared, if its host runs it. It then outlasts the process that cleared it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    hosted_since: Option<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    reserved: Vec<Reservation>,
}

#[derive(Deserialize)]
struct Owner {
    instance: String,
    hosted_since: Option<u64>,
}

/// Appends the decision, and notes that the run is under way: in `instance`, or else at its host.
pub(crate) fn begin(
    records: &mut dyn Transaction,
    run: &str,
    instance: Option<&str>,
    entry: &Entry,
    mut reserved: Vec<Reservation>,
) -> Result<(), StoreError> {
    // A host may use an id again. A late report could then be about either call.
    if instance.is_none()
        && finish(records, run, Outcome::Unknown.as_str(), entry.time, None)?.is_some()
    {
        reserved.clear();
    }
    append(records, entry)?;
    let (subject, hosted_since) = (entry.subject(), instance.is_none().then_some(entry.time));
    let instance = instance.unwrap_or_default().into();
    records.put(Table::Running, run, &Running { instance, subject, hosted_since, reserved })
}

/// Appends the run's outcome, and refunds one that did not run. Returns its latency, or `None`
/// if it has an outcome already or never began.
pub(crate) fn finish(
    records: &mut dyn Transaction,
    run: &str,
    status: &'static str,
    time: u64,
    latency_us: Option<u64>,
) -> Result<Option<u64>, StoreError> {
    let Some(text) = records.get_text(Table::Running, run)? else { return Ok(None) };
    let running: Running<'_> = serde_json::from_str(&text).map_err(|_| damaged())?;
    records.delete(Table::Running, run)?;
    if status == Outcome::NotRun.as_str() {
        running.reserved.iter().try_for_each(|it| it.refund(records, time))?;
    }
    let since = running.hosted_since.filter(|_| status != Outcome::Unknown.as_str());
    let latency_us = latency_us.or(since.map(|it| time.saturating_sub(it).saturating_mul(1000)));
    chain::write(records, time, &Body::outcome(running.subject, status, latency_us))?;
    Ok(Some(latency_us.unwrap_or_default()))
}

/// Gives the outcome "unknown" to the runs whose process is gone, or whose host has said nothing.
pub(crate) fn tend(store: &Store, now: u64) -> Result<(), StoreError> {
    chain::bound_if_in_memory(store)?;
    let mut runs = BTreeMap::<String, Vec<String>>::new();
    store.transact(Access::Read, |records| {
        records.scan(Table::Running, |run, Owner { instance, hosted_since }| {
            if hosted_since.is_none_or(|since| clock::later(since, HOST_PATIENCE) <= now) {
                runs.entry(instance).or_default().push(run.to_owned());
            }
        })
    })?;
    runs.remove(store.instance());
    for (instance, runs) in runs {
        if !instance.is_empty() && store.is_alive(&instance)? {
            continue;
        }
        store.transact(Access::Write, |records| {
            // This precedes a verification, and must not overwrite what that would find.
            let head = chain::key(Mark::Head.get(records)?.seq);
            if !chain::read_after(records, Some(&head), 1)?.is_empty() {
                return Err(damaged());
            }
            runs.iter().try_for_each(|run| {
                finish(records, run, Outcome::Unknown.as_str(), now, None).map(drop)
            })
        })?;
    }
    Ok(())
}
