//! The public handle: verify, export and prune.

use std::{io, time::SystemTime};

use super::{
    AuditFinding, AuditHead, Verification,
    chain::{self, CHUNK},
    head::Mark,
    verify::{Chunk, Walk, verify},
};
use crate::{
    Clock, Store, StoreError,
    store::{Access, Transaction},
};

/// The audit log in a store. Every method blocks, and works in short transactions, so guards can
/// go on writing. Each first records the outcome "unknown" for calls whose process has died.
#[derive(Debug, Clone)]
pub struct AuditLog {
    store: Store,
}

/// Why a log was not exported or pruned to the end.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AuditError {
    /// Pruning would erase the evidence. This is the first finding.
    #[error("the audit log does not verify, so it is not pruned: {0}")]
    Unverified(AuditFinding),
    /// Entries were pruned before the export reached them.
    #[error("the audit log was pruned during the export, which is incomplete; export it again")]
    Overtaken,
    /// The export could not be written.
    #[error("cannot write the export: {0}")]
    Write(#[from] io::Error),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Store {
    /// The audit log here.
    pub fn audit_log(&self) -> AuditLog {
        AuditLog { store: self.clone() }
    }
}

impl AuditLog {
    /// Checks every entry. Only against an `earlier` head, kept out of reach of whoever can write
    /// the store, does it find a log that was cut short or rewritten with new hashes.
    ///
    /// # Errors
    /// When the store cannot be read. A damaged log is a finding, and no error.
    pub fn verify(&self, earlier: Option<&AuditHead>) -> Result<Verification, StoreError> {
        self.settle();
        verify(&self.store, earlier)
    }

    /// Writes the entries as JSON Lines, oldest first and exactly as stored, and counts them.
    /// It does not verify them.
    ///
    /// # Errors
    /// When the store or `out` fails, or a prune takes entries that are yet to be written.
    pub fn export(&self, mut out: impl io::Write) -> Result<u64, AuditError> {
        self.settle();
        let (mut chunk, mut count) = (Chunk::read(&self.store, None)?, 0);
        let first_head = chunk.head.clone();
        loop {
            let after = chunk.next();
            for (_, line) in chunk.lines {
                // This changes only a line that was tampered with.
                writeln!(out, "{}", chain::printable(line))?;
                count += 1;
            }
            let Some(after) = after else { return Ok(count) };
            // A slow reader would never reach the end of a log that is growing.
            let is_past = |head: &AuditHead| chain::key(head.seq) <= after;
            if chunk.head != first_head && first_head.as_ref().is_some_and(is_past) {
                return Ok(count);
            }
            chunk = Chunk::read(&self.store, Some(&after))?;
            if chunk.anchor.as_ref().is_some_and(|anchor| chain::key(anchor.seq) > after) {
                return Err(AuditError::Overtaken);
            }
        }
    }

    /// For the console: up to `most` of the last lines numbered below `before`, oldest first and
    /// unverified, with the `before` of the older ones if there are any. It writes nothing.
    #[doc(hidden)]
    pub fn lines_before(
        &self,
        before: u64,
        most: u64,
    ) -> Result<(Vec<String>, Option<u64>), StoreError> {
        let mut found = (Vec::new(), None);
        self.store.transact(Access::Read, |records| {
            let last = Mark::Head.get(records)?.seq.min(before.saturating_sub(1));
            let pruned = Mark::Anchor.get(records)?.seq;
            let after = last.saturating_sub(most).max(pruned);
            let count = usize::try_from(last.saturating_sub(after)).unwrap_or(CHUNK);
            let lines = chain::read_after(records, Some(&chain::key(after)), count)?.into_iter();
            let lines = lines.filter(|(key, _)| *key <= chain::key(last)).map(|(_, line)| line);
            found = (lines.collect(), (after > pruned).then(|| after.saturating_add(1)));
            Ok(())
        })?;
        Ok(found)
    }

    /// Deletes the oldest entries, up to the first that is not from before `time`, and counts
    /// them. The log records the prune, and what is left still verifies.
    ///
    /// # Errors
    /// When the log does not verify, or the store fails. A prune that stops halfway leaves a log
    /// that verifies as it did.
    pub fn prune(&self, time: SystemTime) -> Result<u64, AuditError> {
        let Verification { head, findings, .. } = self.verify(None)?;
        unverified(findings)?;
        let mut total = 0;
        loop {
            let mut pruned = Ok(0);
            self.store.transact(Access::Durable, |records| {
                pruned = prune_chunk(records, time, head.seq)?;
                Ok(())
            })?;
            match pruned? {
                0 => return Ok(total),
                count => total += count,
            }
        }
    }

    /// A log that cannot be written can still be read.
    fn settle(&self) {
        let tended = self.store.drain().and(super::tend(&self.store, Clock::system().now()));
        if let Err(error) = tended {
            tracing::warn!(%error, "some calls may be missing their outcome");
        }
    }
}

/// Checks again what it deletes, now that nobody else can write.
fn prune_chunk(
    records: &mut dyn Transaction,
    before: SystemTime,
    last: u64,
) -> Result<Result<u64, AuditError>, StoreError> {
    let (anchor, mut walk) = (Mark::Anchor.get(records)?, Walk::new(None));
    walk.reach(anchor.clone());
    let mut through = anchor.clone();
    for (key, line) in chain::read_after(records, None, CHUNK)? {
        let time = walk.step(&key, &line).and_then(|time| humantime::parse_rfc3339(time).ok());
        if through.seq >= last || time.is_none_or(|time| time >= before) {
            break;
        }
        through.clone_from(&walk.report.head);
    }
    let verified = unverified(walk.report.findings);
    if verified.is_ok() && through != anchor {
        chain::cut_front(records, &anchor, &through, Clock::system().now())?;
    }
    Ok(verified.map(|()| through.seq - anchor.seq))
}

fn unverified(findings: Vec<AuditFinding>) -> Result<(), AuditError> {
    findings.into_iter().next().map_or(Ok(()), |first| Err(AuditError::Unverified(first)))
}
