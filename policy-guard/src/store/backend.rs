//! What a backend provides: transactions over tables of keyed records. All logic is above it.

use serde::{Serialize, de::DeserializeOwned};

use super::StoreError;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Table {
    /// Single records, by name.
    Meta,
    /// Called actions, by name.
    Actions,
    /// Whether a listed tool may write, by action.
    Listed,
    /// The statements of a policy file, by its name.
    Rules,
}

impl Table {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Meta => "meta",
            Self::Actions => "actions",
            Self::Listed => "listed",
            Self::Rules => "rules",
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Access {
    Read,
    /// Excludes other writers from the start, so that what was read still holds at the commit.
    Write,
}

pub(super) type Work<'a> = dyn FnMut(&mut dyn Transaction) -> Result<(), StoreError> + 'a;
pub(super) type Visit<'a> = dyn FnMut(&str, &str) -> Result<(), StoreError> + 'a;

pub(super) trait Backend: Send + Sync {
    /// Runs `work` once, and commits only if it succeeds.
    fn transact(&self, access: Access, work: &mut Work<'_>) -> Result<(), StoreError>;
}

pub(crate) trait Transaction {
    fn get_text(&mut self, table: Table, key: &str) -> Result<Option<String>, StoreError>;
    fn put_text(&mut self, table: Table, key: &str, text: String) -> Result<(), StoreError>;
    /// Visits each key and record, in the byte order of the keys.
    fn scan_text(&mut self, table: Table, visit: &mut Visit<'_>) -> Result<(), StoreError>;
}

/// Records are JSON.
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
        self.scan_text(table, &mut |key, text| decode(table, text).map(|it| visit(key, it)))
    }
}

fn decode<T: DeserializeOwned>(table: Table, text: &str) -> Result<T, StoreError> {
    serde_json::from_str(text)
        .map_err(|_| StoreError::Failed(format!("a record of its {} is damaged", table.name())))
}
