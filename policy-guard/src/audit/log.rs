//! The public handle: verify and export.

use std::io;

use super::{
    AuditFinding, AuditHead, Verification,
    chain::{self, CHUNK},
    head::Mark,
    verify::{Chunk, verify},
};
use crate::{
    Clock, Store, StoreError,
    quote::ascii_json,
    store::{Access, Table},
};

/// The audit log in a store. Every method blocks, and works in short transactions, so guards can
/// go on writing. Each first records the outcome "unknown" for calls whose process has died.
#[derive(Debug, Clone)]
pub struct AuditLog {
    pub(super) store: Store,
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

    /// Tries a write of the size that a call makes, for a readiness check.
    ///
    /// # Errors
    /// When a call could not be recorded now: the store is down, full, read-only or replaced.
    pub async fn check(&self) -> Result<(), StoreError> {
        const PROBE: &str = "probe";
        let scope = self.scope(Access::Write, || vec![(Table::Meta, PROBE.to_owned())]);
        let written = self.submit(scope, |records| {
            Mark::Head.get(records)?;
            records.put(Table::Meta, PROBE, &crate::ids::fresh().repeat(512))
        });
        written.await
    }
}

impl AuditLog {
    /// Checks every entry. Only against an `earlier` head, kept out of reach of whoever can write
    /// the store, does it find a log that was cut short or rewritten with new hashes.
    ///
    /// # Errors
    /// When the store cannot be read. A damaged log is a finding, and no error.
    pub fn verify(&self, earlier: Option<&AuditHead>) -> Result<Verification, StoreError> {
        self.verify_while(earlier, &|| true)
    }

    /// Once it is no longer wanted it stops, and its report means nothing.
    pub(super) fn verify_while(
        &self,
        earlier: Option<&AuditHead>,
        is_wanted: &dyn Fn() -> bool,
    ) -> Result<Verification, StoreError> {
        let is_sealed = self.settle();
        let mut report = verify(&self.store, earlier, is_wanted)?;
        if !is_sealed {
            self.store.transact(Access::Read, |records| {
                if !records.queue().map_or(Ok(true), |queue| queue.is_empty())? {
                    report.note(AuditFinding::Unsealed);
                }
                Ok(())
            })?;
        }
        Ok(report)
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
                writeln!(out, "{}", ascii_json(line))?;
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
    /// unverified, with the `before` of the older ones if there are any. It adds no entry.
    #[doc(hidden)]
    pub fn lines_before(
        &self,
        before: u64,
        most: u64,
    ) -> Result<(Vec<String>, Option<u64>), StoreError> {
        chain::seal_queued(&self.store).unwrap_or_else(|error| warn_unsettled(&error));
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

    /// A log that cannot be written can still be read. Says whether its queue was sealed.
    pub(super) fn settle(&self) -> bool {
        let tended = self.store.drain().and(super::tend(&self.store, Clock::system().now()));
        let sealed = chain::seal_queued(&self.store);
        let is_sealed = sealed.is_ok();
        tended.and(sealed).unwrap_or_else(|error| warn_unsettled(&error));
        is_sealed
    }
}

fn warn_unsettled(error: &StoreError) {
    tracing::warn!(%error, "the latest entries, or some calls' outcomes, may be missing");
}
