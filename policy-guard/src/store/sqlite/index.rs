//! The index of the audit log. It is filled in the background, so that no call pays for it, and
//! a search reads the few entries that it still lacks.

use std::ops::ControlFlow;

use rusqlite::{Connection, params_from_iter, types::Value};

use super::Records;
use crate::store::{
    Access, StoreError, Table, Transaction,
    search::{Found, Search, entry_key, fields},
};

const COLUMNS: [&str; 4] = ["user", "tenant", "action", "status"];
const CREATE: &str = "CREATE TABLE audit_index (seq INTEGER PRIMARY KEY, time INTEGER NOT NULL,
        user TEXT, tenant TEXT, action TEXT, status TEXT);
    CREATE INDEX audit_by_time ON audit_index (time)";
const INSERT: &str = "INSERT INTO audit_index VALUES (?, ?, ?, ?, ?, ?)";
pub(super) const DELETE: &str = "DELETE FROM audit_index WHERE seq = CAST(? AS INTEGER)";

/// How many entries one transaction adds.
const BATCH: usize = 4_000;

pub(super) fn create(connection: &mut &Connection) -> Result<(), StoreError> {
    let index = |it| {
        format!("; CREATE INDEX audit_by_{it} ON audit_index ({it}, time) WHERE {it} IS NOT NULL")
    };
    let statements = CREATE.to_owned() + &COLUMNS.map(index).concat();
    connection.execute_batch(&statements).map_err(StoreError::failed)?;
    while extend(connection)? {}
    Ok(())
}

fn last(connection: &Connection) -> Result<u64, StoreError> {
    let statement = connection.prepare_cached("SELECT coalesce(max(seq), 0) FROM audit_index");
    let last = statement.and_then(|mut it| it.query_row([], |row| row.get(0)));
    last.map(i64::unsigned_abs).map_err(StoreError::failed)
}

/// Adds a batch of entries, and says whether more may be left.
pub(super) fn extend(connection: &Connection) -> Result<bool, StoreError> {
    let mut insert = connection.prepare_cached(INSERT).map_err(StoreError::failed)?;
    let (start, mut count) = (entry_key(last(connection)? + 1), 0);
    Records::new(connection, Access::Read).visit(Table::Audit, &start, &mut |key, line| {
        if let Some(seq) = key.parse::<i64>().ok().filter(|it| entry_key(it.unsigned_abs()) == key)
        {
            let (time, [user, tenant, action, status]) = fields(line);
            insert
                .execute((seq, time, user, tenant, action, status))
                .map_err(StoreError::failed)?;
            count += 1;
        }
        Ok(if count < BATCH { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    Ok(count == BATCH)
}

pub(super) fn search(connection: &Connection, search: &Search) -> Result<Vec<Found>, StoreError> {
    let given = || COLUMNS.iter().zip(&search.names).filter(|(_, name)| name.is_some());
    // With no statistics, SQLite would as soon take the status as the user.
    let index = given().next().map_or("time", |(column, _)| column);
    let tests: String = given().map(|(column, _)| format!("{column} = ? AND ")).collect();
    let sql = format!(
        "SELECT time, seq, record FROM audit_index INDEXED BY audit_by_{index} CROSS JOIN records
            ON kind = 'audit' AND name = CAST(printf('%020d', seq) AS BLOB)
        WHERE {tests} time BETWEEN ? AND ? AND (time < ? OR seq < ?)
        ORDER BY time DESC, seq DESC LIMIT ?"
    );
    let ((time, seq), most) = (search.before, search.most.try_into().unwrap_or(i64::MAX));
    let names = search.names.iter().flatten().cloned().map(Value::Text);
    let values = names.chain([search.since, time, time, seq, most].map(Value::Integer));
    let found = connection.prepare(&sql).and_then(|mut statement| {
        let read = |row: &rusqlite::Row<'_>| Ok(((row.get(0)?, row.get(1)?), row.get(2)?));
        statement.query_map(params_from_iter(values), read)?.collect()
    });
    let records = &mut Records::new(connection, Access::Read);
    search.scan(records, last(connection)?, found.map_err(StoreError::failed)?)
}
