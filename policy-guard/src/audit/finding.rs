//! What a verification reports.

use serde::Serialize;

use super::AuditHead;

const MAX_FINDINGS: usize = 100;

/// Something wrong with an audit log. It displays as a sentence that quotes nothing of the log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum AuditFinding {
    /// An entry does not match its own hash.
    #[error("entry {seq} was edited: it does not match its hash")]
    Edited {
        /// Its number.
        seq: u64,
    },
    /// An entry does not carry the hash of the one before it.
    #[error("entry {seq} does not follow the one before it: one of the two was replaced")]
    Unlinked {
        /// Its number.
        seq: u64,
    },
    /// Entries are gone, from the start, the middle or the end.
    #[error("entries {seq} to {last} are missing")]
    Missing {
        /// The first of them.
        seq: u64,
        /// The last of them.
        last: u64,
    },
    /// An entry is in another's place.
    #[error("the entries are out of order: entry {found} is in the place of entry {seq}")]
    Moved {
        /// The place.
        seq: u64,
        /// The entry that is there.
        found: u64,
    },
    /// A record has no place in the chain.
    #[error("a record near entry {seq} is no part of the chain")]
    Stray {
        /// The entry that was read before it.
        seq: u64,
    },
    /// The log goes on past the head that the store holds.
    #[error("there are entries past entry {seq}, which the store holds as its last")]
    PastHead {
        /// The stored head's number.
        seq: u64,
    },
    /// The head that the store holds is damaged, or is not the hash of its last entry.
    #[error("the store's head is not that of its last entry")]
    BadHead,
    /// The log does not start where its latest prune entry says.
    #[error("the log does not start where its last recorded prune left it")]
    BadAnchor,
    /// The log ends before the earlier head.
    #[error("the log ends before entry {seq}, the head given: its tail was cut")]
    Cut {
        /// The earlier head's number.
        seq: u64,
    },
    /// The entry that the earlier head names has another hash now.
    #[error("entry {seq} is not the head given: the log was rewritten, or is another store's")]
    Rewritten {
        /// The earlier head's number.
        seq: u64,
    },
    /// The earlier head is before the start of the log, and so vouches for nothing.
    #[error("entry {seq}, the head given, has been pruned and cannot be checked; give a later one")]
    HeadPruned {
        /// The earlier head's number.
        seq: u64,
    },
    /// In PostgreSQL, entries wait in the queue and could not be added to the chain.
    #[error("some entries are still queued, and could not be added to the chain")]
    Unsealed,
}

/// What [`AuditLog::verify`](super::AuditLog::verify) found.
#[derive(Debug, Clone)]
#[must_use]
pub struct Verification {
    pub(super) head: AuditHead,
    pub(super) entries: u64,
    pub(super) pruned: u64,
    pub(super) findings: Vec<AuditFinding>,
}

impl Verification {
    /// Whether nothing was found.
    pub fn is_intact(&self) -> bool {
        self.findings.is_empty()
    }

    /// The last entry. Keep it elsewhere if the log is intact, for the next verification.
    pub fn head(&self) -> &AuditHead {
        &self.head
    }

    /// How many entries were read.
    pub fn entries(&self) -> u64 {
        self.entries
    }

    /// How many entries have been pruned from the start.
    pub fn pruned(&self) -> u64 {
        self.pruned
    }

    /// The first 100 findings.
    pub fn findings(&self) -> &[AuditFinding] {
        &self.findings
    }

    pub(super) fn note(&mut self, finding: AuditFinding) {
        if self.findings.len() < MAX_FINDINGS {
            self.findings.push(finding);
        }
    }
}
