//! What a backend provides: transactions over tables of keyed records. All logic is above it.

use std::{ops::ControlFlow, time::Instant};

use serde::{Serialize, de::DeserializeOwned};

use super::{
    StoreError,
    search::{Found, Search},
};

/// The record in [`Table::Meta`] that names the audit log's last entry.
pub(crate) const AUDIT_HEAD: &str = "audit_head";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Table {
    /// Single records, by name.
    Meta,
    /// Called actions, by name.
    Actions,
    /// Whether a listed tool may write, by action.
    Listed,
    /// The statements of a policy file, by its name.
    Rules,
    /// Approvals that have not ended.
    Approvals,
    /// The calls that approvals are for. What is deleted here is erased from SQLite's files.
    HeldCalls,
    /// Standing grants, which can quote steps of a shell line and are erased likewise.
    Grants,
    /// Calls that wait for their client's input.
    Continuations,
    /// What limits have counted.
    Totals,
    /// The audit log.
    Audit,
    /// Calls that were cleared and have no outcome yet.
    Running,
}

impl Table {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Meta => "meta",
            Self::Actions => "actions",
            Self::Listed => "listed",
            Self::Rules => "rules",
            Self::Approvals => "approvals",
            Self::HeldCalls => "held calls",
            Self::Grants => "grants",
            Self::Continuations => "continuations",
            Self::Totals => "totals",
            Self::Audit => "audit",
            Self::Running => "running",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    /// Excludes other writers of its [`Scope`], so that what it read still holds at the commit.
    Write,
    /// A write that survives a power cut once it is acknowledged.
    Durable,
}

impl Access {
    pub(super) fn check_writes(self) -> Result<(), StoreError> {
        match self {
            Self::Read => Err(StoreError::failed("a transaction that only reads tried to write")),
            Self::Write | Self::Durable => Ok(()),
        }
    }
}

pub(crate) type Key = (Table, String);

/// What a transaction may do, and whom it keeps waiting.
#[derive(Clone)]
pub(crate) struct Scope {
    pub(super) access: Access,
    /// Writes that share no key may run at once. `None` is the whole store.
    ///
    /// A write may touch a record that it does not name only if one that it does name stands for
    /// it, as an approval does for its held call.
    pub(super) keys: Option<Vec<Key>>,
}

impl From<Access> for Scope {
    fn from(access: Access) -> Self {
        Self { access, keys: None }
    }
}

impl Scope {
    /// For one transaction that does the work of all these writes.
    pub(super) fn union<'s>(scopes: impl Iterator<Item = &'s Self>) -> Self {
        let mut all = Self { access: Access::Write, keys: Some(Vec::new()) };
        for Self { access, keys } in scopes {
            all.access = if *access == Access::Write { all.access } else { *access };
            all.keys = all.keys.zip(keys.as_ref()).map(|(mut all, keys)| {
                all.extend_from_slice(keys);
                all
            });
        }
        all
    }
}

pub(super) type Work<'a> = dyn FnMut(&mut dyn Transaction) -> Result<(), StoreError> + 'a;
pub(crate) type Visit<'a> = dyn FnMut(&str, &str) -> Result<ControlFlow<()>, StoreError> + 'a;

pub(super) trait Backend: Send {
    /// Runs `work` at most once, and commits only if it succeeds. `work` does not panic.
    fn transact(&mut self, scope: &Scope, work: &mut Work<'_>) -> Result<(), StoreError>;

    /// The same, or `None` without running `work` if it would have to wait.
    fn try_transact(&mut self, _: Access, _: &mut Work<'_>) -> Option<Result<(), StoreError>> {
        None
    }

    /// Whether another handle with this id is open, in any process.
    fn is_alive(&mut self, instance: &str) -> Result<bool, StoreError>;

    /// When [`upkeep`](Self::upkeep) is next wanted.
    fn upkeep_due(&self) -> Option<Instant> {
        None
    }

    /// Slow work that no caller's thread should do.
    fn upkeep(&mut self) {}

    /// The least of it that a process which made one call can do before it ends.
    fn leave(&mut self) {}
}

pub(crate) trait Transaction {
    fn get_text(&mut self, table: Table, key: &str) -> Result<Option<String>, StoreError>;
    fn put_text(&mut self, table: Table, key: &str, text: String) -> Result<(), StoreError>;
    fn delete(&mut self, table: Table, key: &str) -> Result<(), StoreError>;
    /// Visits each key from `start` on, in byte order, until `visit` breaks or fails.
    fn visit(&mut self, table: Table, start: &str, visit: &mut Visit<'_>)
    -> Result<(), StoreError>;

    /// The audit entries that match, latest first.
    fn search(&mut self, search: &Search) -> Result<Vec<Found>, StoreError> {
        search.scan(self, 0, Vec::new())
    }

    /// Only a store whose writes run at once has one.
    fn queue(&mut self) -> Option<&mut dyn Queue> {
        None
    }

    /// Runs between the jobs that share a transaction, and takes back the writes of one that
    /// failed. Jobs share one only in a store whose writes run at once.
    fn end_job(&mut self, _has_failed: bool) {}
}

/// Audit entries that are committed, and wait for their place in the chain.
pub(crate) trait Queue {
    fn push(&mut self, entry: String) -> Result<(), StoreError>;
    fn is_empty(&mut self) -> Result<bool, StoreError>;
    /// Removes the oldest.
    fn take(&mut self, most: usize) -> Result<Vec<String>, StoreError>;
}

/// Records are JSON. Make each kind an object, so that it can gain fields with defaults.
impl dyn Transaction + '_ {
    pub(crate) fn get<T: DeserializeOwned>(
        &mut self,
        table: Table,
        key: &str,
    ) -> Result<Option<T>, StoreError> {
        self.get_text(table, key)?.map(|text| decode(table, &text)).transpose()
    }

    pub(crate) fn put(
        &mut self,
        table: Table,
        key: &str,
        record: &impl Serialize,
    ) -> Result<(), StoreError> {
        self.put_text(table, key, serde_json::to_string(record).map_err(StoreError::failed)?)
    }

    pub(crate) fn scan<T: DeserializeOwned>(
        &mut self,
        table: Table,
        mut visit: impl FnMut(&str, T),
    ) -> Result<(), StoreError> {
        self.scan_from(table, "", |key, record| {
            visit(key, record);
            ControlFlow::Continue(())
        })
    }

    pub(crate) fn scan_from<T: DeserializeOwned>(
        &mut self,
        table: Table,
        start: &str,
        mut visit: impl FnMut(&str, T) -> ControlFlow<()>,
    ) -> Result<(), StoreError> {
        self.visit(table, start, &mut |key, text| decode(table, text).map(|it| visit(key, it)))
    }

    pub(crate) fn scan_text_from(
        &mut self,
        table: Table,
        start: &str,
        mut visit: impl FnMut(&str, &str) -> ControlFlow<()>,
    ) -> Result<(), StoreError> {
        self.visit(table, start, &mut |key, text| Ok(visit(key, text)))
    }
}

pub(crate) fn decode<T: DeserializeOwned>(table: Table, text: &str) -> Result<T, StoreError> {
    serde_json::from_str(text)
        .map_err(|_| StoreError::Failed(format!("a record of its {} is damaged", table.name())))
}
