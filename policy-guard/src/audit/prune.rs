//! Deletes old entries, on request or for a guard's retention.

use std::{
    io, thread,
    time::{Duration, Instant, SystemTime},
};

use super::{
    AuditError, AuditFinding, AuditLog, Verification,
    chain::{self, CHUNK},
    head::{Mark, chain_keys},
    verify::Walk,
};
use crate::{
    Clock, StoreError,
    background::Repeating,
    clock,
    store::{Access, Transaction, search},
};

const LEAST_PAUSE: Duration = Duration::from_millis(5);
const RETENTION_INTERVAL: Duration = Duration::from_secs(60 * 60);

impl AuditLog {
    /// Deletes the oldest entries, up to the first that is not from before `time`, and counts
    /// them. The log records the prune, and what is left still verifies.
    ///
    /// # Errors
    /// When the log does not verify, or the store fails. A prune that stops halfway leaves a log
    /// that verifies as it did.
    pub fn prune(&self, time: SystemTime) -> Result<u64, AuditError> {
        self.prune_while(time, &Clock::system(), &|| true)
    }

    fn prune_while(
        &self,
        time: SystemTime,
        clock: &Clock,
        is_wanted: &dyn Fn() -> bool,
    ) -> Result<u64, AuditError> {
        let Verification { head, findings, .. } = self.verify_while(None, is_wanted)?;
        if !is_wanted() {
            return Ok(0);
        }
        unverified(findings)?;
        let mut total = 0;
        while is_wanted() {
            let (mut pruned, start) = (Ok(0), Instant::now());
            self.store.transact(self.store.scope(Access::Write, chain_keys), |records| {
                pruned = prune_chunk(records, time, head.seq, clock.now())?;
                Ok(())
            })?;
            match pruned? {
                0 => break,
                count => total += count,
            }
            // SQLite's lock is not fair, so calls get it only if it is left alone for a while.
            thread::sleep(start.elapsed().max(LEAST_PAUSE));
        }
        Ok(total)
    }

    /// Reads one entry, where a prune reads them all.
    fn starts_before(&self, time: u64) -> Result<bool, StoreError> {
        let mut first = None;
        self.store.transact(Access::Read, |records| {
            chain::read_after(records, None, 1).map(|mut lines| first = lines.pop())
        })?;
        Ok(first.is_some_and(|(_, line)| search::fields(&line).0.unsigned_abs() < time))
    }
}

/// Prunes what is older than `retention`, now and then every hour.
pub(crate) fn keep_pruning(
    log: AuditLog,
    retention: Duration,
    clock: Clock,
) -> io::Result<Repeating> {
    let interval = retention.clamp(Duration::from_secs(1), RETENTION_INTERVAL);
    Repeating::interruptible("gavel-retention", Duration::ZERO, interval, move |is_wanted| {
        let before = clock.now().saturating_sub(clock::later(0, retention));
        let pruned = log.starts_before(before).map_err(AuditError::from).and_then(|is_due| {
            if is_due {
                log.prune_while(clock::system_time(before), &clock, is_wanted)
            } else {
                Ok(0)
            }
        });
        match pruned {
            Ok(0) => {}
            Ok(entries) => tracing::info!(entries, "pruned the audit log"),
            Err(error) => tracing::error!(%error, "the audit log is kept past its retention"),
        }
    })
}

/// Checks again what it deletes, now that nobody else can write to the chain.
fn prune_chunk(
    records: &mut dyn Transaction,
    before: SystemTime,
    last: u64,
    now: u64,
) -> Result<Result<u64, AuditError>, StoreError> {
    let (anchor, mut walk) = (Mark::Anchor.get(records)?, Walk::new(None));
    walk.reach(anchor.clone());
    let mut through = anchor.clone();
    for (key, line) in chain::read_after(records, Some(&chain::key(anchor.seq)), CHUNK)? {
        let time = walk.step(&key, &line).and_then(|time| humantime::parse_rfc3339(time).ok());
        if through.seq >= last || time.is_none_or(|time| time >= before) {
            break;
        }
        through.clone_from(&walk.report.head);
    }
    let verified = unverified(walk.report.findings);
    if verified.is_ok() && through != anchor {
        chain::cut_front(records, &anchor, &through, now)?;
    }
    Ok(verified.map(|()| through.seq - anchor.seq))
}

fn unverified(findings: Vec<AuditFinding>) -> Result<(), AuditError> {
    findings.into_iter().next().map_or(Ok(()), |first| Err(AuditError::Unverified(first)))
}
