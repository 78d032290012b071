//! Reads and writes records within an SQLite transaction.

use rusqlite::{Connection, OptionalExtension};

use super::index;
use crate::store::{
    Access, StoreError, Table, Transaction,
    backend::Visit,
    search::{Found, Search},
};

// Keys are bytes, since a name can hold a NUL.
pub(super) const CREATE: &str = "CREATE TABLE records (
    kind TEXT NOT NULL, name BLOB NOT NULL, record TEXT NOT NULL, PRIMARY KEY (kind, name))";
const GET: &str = "SELECT record FROM records WHERE kind = $1 AND name = $2";
const PUT: &str = "INSERT INTO records (kind, name, record) VALUES ($1, $2, $3)
    ON CONFLICT (kind, name) DO UPDATE SET record = excluded.record";
const DELETE: &str = "DELETE FROM records WHERE kind = $1 AND name = $2";
const SCAN: &str = "SELECT name, record FROM records WHERE kind = $1 AND name >= $2 ORDER BY name";

pub(super) struct Records<'a> {
    connection: &'a Connection,
    access: Access,
    pub(super) has_written: bool,
    pub(super) has_erased: bool,
}

impl<'a> Records<'a> {
    pub(super) fn new(connection: &'a Connection, access: Access) -> Self {
        Self { connection, access, has_written: false, has_erased: false }
    }

    fn write(&mut self, sql: &str, values: impl rusqlite::Params) -> Result<bool, StoreError> {
        self.access.check_writes()?;
        let rows = self.connection.prepare_cached(sql).and_then(|mut it| it.execute(values));
        let has_changed = rows.map_err(StoreError::failed)? > 0;
        self.has_written |= has_changed;
        Ok(has_changed)
    }
}

impl Transaction for Records<'_> {
    fn get_text(&mut self, table: Table, key: &str) -> Result<Option<String>, StoreError> {
        self.connection
            .prepare_cached(GET)
            .and_then(|mut get| get.query_row((table.name(), key.as_bytes()), |row| row.get(0)))
            .optional()
            .map_err(StoreError::failed)
    }

    fn put_text(&mut self, table: Table, key: &str, text: String) -> Result<(), StoreError> {
        self.write(PUT, (table.name(), key.as_bytes(), text)).map(drop)
    }

    fn delete(&mut self, table: Table, key: &str) -> Result<(), StoreError> {
        let was_there = self.write(DELETE, (table.name(), key.as_bytes()))?;
        self.has_erased |= was_there && matches!(table, Table::HeldCalls | Table::Grants);
        if table == Table::Audit {
            self.write(index::DELETE, [key])?;
        }
        Ok(())
    }

    fn search(&mut self, search: &Search) -> Result<Vec<Found>, StoreError> {
        index::search(self.connection, search)
    }

    fn visit(
        &mut self,
        table: Table,
        start: &str,
        visit: &mut Visit<'_>,
    ) -> Result<(), StoreError> {
        let mut scan = self.connection.prepare_cached(SCAN).map_err(StoreError::failed)?;
        let rows =
            scan.query_map((table.name(), start.as_bytes()), |row| Ok((row.get(0)?, row.get(1)?)));
        for row in rows.map_err(StoreError::failed)? {
            let (key, text): (Vec<u8>, String) = row.map_err(StoreError::failed)?;
            if visit(&String::from_utf8_lossy(&key), &text)?.is_break() {
                break;
            }
        }
        Ok(())
    }
}
