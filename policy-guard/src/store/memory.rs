//! The backend that keeps records in this process.

use std::{
    collections::BTreeMap,
    sync::{Mutex, PoisonError},
};

use super::{
    Access, StoreError, Table, Transaction,
    backend::{Backend, Visit, Work},
};

type Records = BTreeMap<(Table, String), String>;

#[derive(Default)]
pub(super) struct Memory(Mutex<Records>);

impl Backend for Memory {
    fn transact(&self, _: Access, work: &mut Work<'_>) -> Result<(), StoreError> {
        let mut committed = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut staged = Staged { committed: &committed, written: Records::new() };
        work(&mut staged)?;
        let written = staged.written;
        committed.extend(written);
        Ok(())
    }
}

struct Staged<'a> {
    committed: &'a Records,
    written: Records,
}

impl Transaction for Staged<'_> {
    fn get_text(&mut self, table: Table, key: &str) -> Result<Option<String>, StoreError> {
        let key = (table, key.to_owned());
        Ok(self.written.get(&key).or_else(|| self.committed.get(&key)).cloned())
    }

    fn put_text(&mut self, table: Table, key: &str, text: String) -> Result<(), StoreError> {
        self.written.insert((table, key.to_owned()), text);
        Ok(())
    }

    fn scan_text(&mut self, table: Table, visit: &mut Visit<'_>) -> Result<(), StoreError> {
        let in_table = [self.committed, &self.written].into_iter().flat_map(|records| {
            records.range((table, String::new())..).take_while(|((of, _), _)| *of == table)
        });
        let mut latest = BTreeMap::new();
        latest.extend(in_table);
        latest.into_iter().try_for_each(|((_, key), text)| visit(key, text))
    }
}
