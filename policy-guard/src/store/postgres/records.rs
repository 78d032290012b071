//! The records of one transaction. Its writes are kept here, and sent with its commit.

use std::{collections::BTreeMap, mem};

use super::{begin::Known, session::ClientThread, tables};
use crate::quote::ascii_json;
use crate::store::{
    Access, Key, StoreError, Table, Transaction,
    backend::{Queue, Visit},
    search::{Found, Search},
};

/// Most scans stop after a few rows, so pages start small and grow.
const FIRST_PAGE: usize = 8;
const LARGEST_PAGE: usize = 512;

/// `None` is a deletion.
type Write = Option<String>;

pub(super) struct Records<'a> {
    session: &'a mut ClientThread,
    access: Access,
    /// What was read as the transaction began.
    known: Known,
    written: BTreeMap<Key, Write>,
    queued: Vec<String>,
    /// What the current job has replaced in `written`, and where its part of `queued` starts.
    undo: (Vec<(Key, Option<Write>)>, usize),
}

impl<'a> Records<'a> {
    pub(super) fn new(session: &'a mut ClientThread, access: Access, known: Known) -> Self {
        let (written, queued, undo) = Default::default();
        Self { session, access, known, written, queued, undo }
    }

    /// Says whether it queued audit entries.
    pub(super) fn commit(self) -> Result<bool, StoreError> {
        let Self { session, written, queued, .. } = self;
        // The server would answer the commit of a failed transaction with no error.
        if session.has_failed {
            return Err(StoreError::failed("a statement of the transaction failed"));
        }
        let (mut puts, mut deletes) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for ((table, name), record) in written {
            match record {
                // A character that the database's encoding lacks would fail the whole group.
                Some(record) => {
                    puts.entry(table).or_default().push((name.into_bytes(), ascii_json(record)))
                }
                None => deletes.entry(table).or_default().push(name.into_bytes()),
            }
        }
        puts.into_iter().try_for_each(|(table, rows)| tables::put(session, table, rows))?;
        deletes.into_iter().try_for_each(|(table, names)| tables::delete(session, table, names))?;
        let has_queued = !queued.is_empty();
        if has_queued {
            tables::enqueue(session, queued)?;
        }
        session.run("COMMIT").map(|_| has_queued)
    }

    fn write(&mut self, table: Table, key: &str, text: Option<String>) -> Result<(), StoreError> {
        self.access.check_writes()?;
        let key = (table, key.to_owned());
        let replaced = self.written.insert(key.clone(), text);
        self.undo.0.push((key, replaced));
        Ok(())
    }
}

impl Transaction for Records<'_> {
    fn get_text(&mut self, table: Table, key: &str) -> Result<Option<String>, StoreError> {
        let wanted = (table, key.to_owned());
        match self.written.get(&wanted).or_else(|| self.known.get(&wanted)) {
            Some(text) => Ok(text.clone()),
            None => tables::get(self.session, table, key),
        }
    }

    fn put_text(&mut self, table: Table, key: &str, text: String) -> Result<(), StoreError> {
        self.write(table, key, Some(text))
    }

    fn delete(&mut self, table: Table, key: &str) -> Result<(), StoreError> {
        self.write(table, key, None)
    }

    fn visit(
        &mut self,
        table: Table,
        start: &str,
        visit: &mut Visit<'_>,
    ) -> Result<(), StoreError> {
        let own = self.written.range((table, start.to_owned())..);
        let mut own = own.take_while(|((it, _), _)| *it == table).peekable();
        let (mut start, mut most) = (Vec::from(start), FIRST_PAGE);
        loop {
            let rows = tables::page(self.session, table, mem::take(&mut start), most)?;
            // The least key after the page, unless it is the last one.
            let next = rows.get(most - 1).map(|(name, _)| [name, &[0][..]].concat());
            let mut page: BTreeMap<_, _> =
                rows.iter().map(|(name, text)| (&**name, Some(text))).collect();
            let is_in_page = |name: &str| next.as_deref().is_none_or(|it| name.as_bytes() < it);
            while let Some(((_, name), text)) = own.next_if(|((_, name), _)| is_in_page(name)) {
                page.insert(name.as_bytes(), text.as_ref());
            }
            for (name, text) in page.into_iter().filter_map(|(name, text)| Some((name, text?))) {
                if visit(&String::from_utf8_lossy(name), text)?.is_break() {
                    return Ok(());
                }
            }
            let Some(next) = next else { return Ok(()) };
            (start, most) = (next, LARGEST_PAGE.min(most * 4));
        }
    }

    fn search(&mut self, search: &Search) -> Result<Vec<Found>, StoreError> {
        tables::search(self.session, search)
    }

    fn queue(&mut self) -> Option<&mut dyn Queue> {
        Some(self)
    }

    fn end_job(&mut self, has_failed: bool) {
        let (replaced, queued) = mem::take(&mut self.undo);
        if has_failed {
            self.queued.truncate(queued);
            for (key, text) in replaced.into_iter().rev() {
                match text {
                    Some(text) => self.written.insert(key, text),
                    None => self.written.remove(&key),
                };
            }
        }
        self.undo.1 = self.queued.len();
    }
}

impl Queue for Records<'_> {
    fn push(&mut self, entry: String) -> Result<(), StoreError> {
        self.access.check_writes().map(|()| self.queued.push(entry))
    }

    fn is_empty(&mut self) -> Result<bool, StoreError> {
        Ok(self.session.run("SELECT id FROM gavel_audit_queue LIMIT 1")?.is_empty())
    }

    fn take(&mut self, most: usize) -> Result<Vec<String>, StoreError> {
        tables::dequeue(self.session, most)
    }
}
