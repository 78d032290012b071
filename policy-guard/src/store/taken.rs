//! Records that were used up, kept in memory in case they must be put back.

use std::sync::{Arc, Mutex};

use serde::Serialize;

use super::{StoreError, Table, Transaction, connection::lock};

/// Clones share them, so that they are known even to a caller who has stopped waiting.
#[derive(Clone, Default)]
pub(crate) struct Taken(Arc<Mutex<Records>>);

#[derive(Default)]
struct Records {
    kept: Vec<(Table, String, String)>,
    /// What the store must still hold, or lack, for them to be put back.
    expected: Vec<(Table, String, Option<String>)>,
}

impl Taken {
    pub(crate) fn keep(
        &self,
        table: Table,
        key: &str,
        record: &impl Serialize,
    ) -> Result<(), StoreError> {
        let text = serde_json::to_string(record).map_err(StoreError::failed)?;
        lock(&self.0).kept.push((table, key.to_owned(), text));
        self.expect(table, key, None);
        Ok(())
    }

    pub(crate) fn expect(&self, table: Table, key: &str, text: Option<String>) {
        lock(&self.0).expected.push((table, key.to_owned(), text));
    }

    /// Puts back all of them, or none if the store has moved on.
    pub(crate) fn restore(&self, records: &mut dyn Transaction) -> Result<(), StoreError> {
        let Records { kept, expected } = &*lock(&self.0);
        for (table, key, text) in expected {
            if records.get_text(*table, key)? != *text {
                return Ok(());
            }
        }
        kept.iter().try_for_each(|(table, key, text)| records.put_text(*table, key, text.clone()))
    }
}
