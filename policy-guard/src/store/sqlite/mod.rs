//! The backend that keeps records in an SQLite file.

mod open;

use std::sync::{Mutex, PoisonError};

use rusqlite::{Connection, OptionalExtension, TransactionBehavior};

pub(super) use self::open::{IfMissing, open};
use super::{
    Access, StoreError, Table, Transaction,
    backend::{Backend, Visit, Work},
};

// Keys are bytes, since a name can hold a NUL.
const CREATE: &str = "CREATE TABLE records (
    kind TEXT NOT NULL, name BLOB NOT NULL, record TEXT NOT NULL, PRIMARY KEY (kind, name))";
const GET: &str = "SELECT record FROM records WHERE kind = $1 AND name = $2";
const PUT: &str = "INSERT INTO records (kind, name, record) VALUES ($1, $2, $3)
    ON CONFLICT (kind, name) DO UPDATE SET record = excluded.record";
const SCAN: &str = "SELECT name, record FROM records WHERE kind = $1 ORDER BY name";

struct Sqlite(Mutex<Connection>);

impl Backend for Sqlite {
    fn transact(&self, access: Access, work: &mut Work<'_>) -> Result<(), StoreError> {
        let behavior = match access {
            Access::Read => TransactionBehavior::Deferred,
            Access::Write => TransactionBehavior::Immediate,
        };
        let mut connection = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut transaction =
            connection.transaction_with_behavior(behavior).map_err(StoreError::failed)?;
        open::check_not_upgraded(&transaction)?;
        work(&mut transaction)?;
        transaction.commit().map_err(StoreError::failed)
    }
}

impl Transaction for rusqlite::Transaction<'_> {
    fn get_text(&mut self, table: Table, key: &str) -> Result<Option<String>, StoreError> {
        self.prepare_cached(GET)
            .and_then(|mut get| get.query_row((table.name(), key.as_bytes()), |row| row.get(0)))
            .optional()
            .map_err(StoreError::failed)
    }

    fn put_text(&mut self, table: Table, key: &str, text: String) -> Result<(), StoreError> {
        self.prepare_cached(PUT)
            .and_then(|mut put| put.execute((table.name(), key.as_bytes(), text)))
            .map(drop)
            .map_err(StoreError::failed)
    }

    fn scan_text(&mut self, table: Table, visit: &mut Visit<'_>) -> Result<(), StoreError> {
        let mut scan = self.prepare_cached(SCAN).map_err(StoreError::failed)?;
        let rows = scan.query_map([table.name()], |row| Ok((row.get(0)?, row.get(1)?)));
        for row in rows.map_err(StoreError::failed)? {
            let (key, text): (Vec<u8>, String) = row.map_err(StoreError::failed)?;
            visit(&String::from_utf8_lossy(&key), &text)?;
        }
        Ok(())
    }
}
