//! The backend that keeps records in this process.

mod ordered;

use std::collections::BTreeMap;

use self::ordered::Ordered;
use super::{
    Access, Scope, StoreError, Table, Transaction,
    backend::{Backend, Visit, Work},
};

#[derive(Default)]
pub(super) struct Memory {
    tables: BTreeMap<Table, Ordered>,
    /// Each write of the open transaction: its table, where its key starts, and what it replaced.
    undo: Vec<(Table, usize, Option<String>)>,
    /// Their keys, end to end, so that noting one allocates nothing.
    undo_keys: String,
    refusal: Option<StoreError>,
}

impl Memory {
    /// For when there are no keys to be had: it is safer to refuse calls than to use known ones.
    pub(super) fn refusing(error: &StoreError) -> Self {
        Self { refusal: Some(error.duplicate()), ..Self::default() }
    }

    fn note(&mut self, table: Table, key: &str, replaced: Option<String>) {
        self.undo.push((table, self.undo_keys.len(), replaced));
        self.undo_keys.push_str(key);
    }

    fn roll_back(&mut self) {
        while let Some((table, start, replaced)) = self.undo.pop() {
            let (records, key) =
                (self.tables.entry(table).or_default(), self.undo_keys.split_off(start));
            match replaced {
                Some(text) => records.insert(&key, text),
                None => records.remove(&key),
            };
        }
    }
}

impl Backend for Memory {
    fn transact(&mut self, scope: &Scope, work: &mut Work<'_>) -> Result<(), StoreError> {
        if let Some(error) = &self.refusal {
            return Err(error.duplicate());
        }
        let outcome = work(&mut Records { memory: self, access: scope.access });
        if outcome.is_err() {
            self.roll_back();
        }
        self.undo.clear();
        self.undo_keys.clear();
        outcome
    }

    fn is_alive(&mut self, _: &str) -> Result<bool, StoreError> {
        Ok(false)
    }
}

struct Records<'a> {
    memory: &'a mut Memory,
    access: Access,
}

impl Transaction for Records<'_> {
    fn get_text(&mut self, table: Table, key: &str) -> Result<Option<String>, StoreError> {
        Ok(self.memory.tables.get(&table).and_then(|records| records.get(key)).cloned())
    }

    fn put_text(&mut self, table: Table, key: &str, text: String) -> Result<(), StoreError> {
        self.access.check_writes()?;
        let replaced = self.memory.tables.entry(table).or_default().insert(key, text);
        self.memory.note(table, key, replaced);
        Ok(())
    }

    fn delete(&mut self, table: Table, key: &str) -> Result<(), StoreError> {
        self.access.check_writes()?;
        let removed = self.memory.tables.get_mut(&table).and_then(|records| records.remove(key));
        self.memory.note(table, key, removed);
        Ok(())
    }

    fn visit(
        &mut self,
        table: Table,
        start: &str,
        visit: &mut Visit<'_>,
    ) -> Result<(), StoreError> {
        let Some(records) = self.memory.tables.get(&table) else { return Ok(()) };
        for (key, text) in records.starting_at(start) {
            if visit(key, text)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}
