//! Records that were used up, kept in memory in case they must be put back.

use std::sync::{Arc, Mutex};

use serde::Serialize;

use super::{StoreError, Table, Transaction, connection::lock};

/// Clones share them, so that they are known even to a caller who has stopped waiting.
#[derive(Clone, Default)]
pub(crate) struct Taken(Arc<Mutex<Vec<(Table, String, String)>>>);

impl Taken {
    pub(crate) fn keep(
        &self,
        table: Table,
        key: &str,
        record: &impl Serialize,
    ) -> Result<(), StoreError> {
        lock(&self.0).push((
            table,
            key.to_owned(),
            serde_json::to_string(record).map_err(StoreError::failed)?,
        ));
        Ok(())
    }

    /// Puts back all of them, or none if a newer record has taken the place of one.
    pub(crate) fn restore(&self, records: &mut dyn Transaction) -> Result<(), StoreError> {
        let all = lock(&self.0);
        for (table, key, _) in all.iter() {
            if records.get_text(*table, key)?.is_some() {
                return Ok(());
            }
        }
        all.iter().try_for_each(|(table, key, text)| records.put_text(*table, key, text.clone()))
    }
}
