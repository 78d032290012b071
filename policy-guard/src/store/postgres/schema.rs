//! Creates and upgrades the tables.

use std::path::Path;

use tokio_postgres::types::Type;

use super::{
    begin::{LOCK_STORE, SETTINGS},
    session::ClientThread,
    tables::{self, TABLES, name_and_record, relation, value},
};
use crate::store::{
    Opening, StoreError, Table,
    migration::{self, FORMAT_VERSION},
};

/// Processes that start together take turns. 1734440556 is "gavl".
const LOCK_CREATING: &str = "SELECT pg_advisory_xact_lock(1734440556, 0)";
const FIND_TABLES: &str = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()
    AND tablename IN ('gavel_records', 'gavel_schema')";
const FORMAT_1: &str = "CREATE TABLE gavel_schema (version integer NOT NULL);
    INSERT INTO gavel_schema VALUES (1);
    CREATE TABLE gavel_records (
        kind text NOT NULL, name bytea NOT NULL, record text NOT NULL, PRIMARY KEY (kind, name))";
const AUDIT: &str = "ALTER TABLE gavel_audit ADD logged_at timestamptz NOT NULL,
        ADD user_name text, ADD tenant text, ADD action text, ADD status text;
    CREATE INDEX ON gavel_audit (logged_at, name);
    CREATE INDEX ON gavel_audit (user_name, logged_at, name);
    CREATE INDEX ON gavel_audit (tenant, logged_at, name);
    CREATE INDEX ON gavel_audit (action, logged_at, name);
    CREATE INDEX ON gavel_audit (status, logged_at, name);
    CREATE TABLE gavel_audit_queue (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, entry text NOT NULL)";
const FORMAT_1_PAGE: &str = "SELECT name, record FROM gavel_records WHERE kind = $1 AND name >= $2
    ORDER BY name LIMIT 1000";

/// Leaves the session in a transaction, in which the store is in this version's format. Says
/// whether it was in an earlier one.
pub(super) fn prepare(
    session: &mut ClientThread,
    opening: Opening,
    place: &Path,
) -> Result<bool, StoreError> {
    session.run(&format!("BEGIN ISOLATION LEVEL READ COMMITTED; {SETTINGS}; {LOCK_CREATING}"))?;
    if opening == Opening::Current && session.run("SHOW transaction_read_only")? == ["on"] {
        return Err(StoreError::failed("the database is read-only, as a standby is"));
    }
    let tables = session.run(FIND_TABLES)?.len();
    match (tables, opening) {
        (0, Opening::Create) => drop(session.run(FORMAT_1)?),
        (0, _) => return Err(StoreError::Missing(place.into())),
        (1, _) => return Err(StoreError::Foreign(place.into())),
        _ => {}
    }
    let found = session.run("SELECT version FROM gavel_schema")?;
    let found = found.last().and_then(|it| it.parse().ok()).unwrap_or(0);
    if migration::is_needed(found, opening, place)? {
        session.run(LOCK_STORE)?;
        migration::run(&[split_records], found, session)?;
        session.run(&format!("UPDATE gavel_schema SET version = {FORMAT_VERSION}"))?;
    }
    Ok(tables > 0 && found < FORMAT_VERSION)
}

/// Format 2 has a table for each kind of record.
fn split_records(session: &mut ClientThread) -> Result<(), StoreError> {
    // Keys are bytes, since a name can hold a NUL and must sort the same in every locale.
    let create = |table| {
        format!("CREATE TABLE {} (name bytea PRIMARY KEY, record text NOT NULL);", relation(table))
    };
    session.run(&(TABLES.map(create).concat() + AUDIT))?;
    TABLES.into_iter().try_for_each(|table| copy(session, table))?;
    // With no statistics, a search by two fields reads all that either matches.
    session.run("ANALYZE gavel_audit")?;
    // Without this table, version 0.1.0 would not say that the store is from a newer one.
    session.run("TRUNCATE gavel_records").map(drop)
}

fn copy(session: &mut ClientThread, table: Table) -> Result<(), StoreError> {
    let mut start = Vec::new();
    loop {
        let values = [value(table.name(), Type::TEXT), value(start, Type::BYTEA)];
        let rows = session.rows(FORMAT_1_PAGE, &values, name_and_record)?;
        let Some((last, _)) = rows.last() else { return Ok(()) };
        start = [last, &[0][..]].concat();
        tables::put(session, table, rows)?;
    }
}
