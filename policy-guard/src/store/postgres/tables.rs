//! The statements on the tables. None is prepared by name, which a pooler could not follow.

use std::time::{Duration, SystemTime};

use tokio_postgres::{
    Row,
    types::{ToSql, Type},
};

use super::session::ClientThread;
use crate::store::{
    StoreError, Table,
    search::{Found, Search, entry_key, fields},
};

pub(super) const TABLES: [Table; 11] = [
    Table::Meta,
    Table::Actions,
    Table::Listed,
    Table::Rules,
    Table::Approvals,
    Table::HeldCalls,
    Table::Grants,
    Table::Continuations,
    Table::Totals,
    Table::Audit,
    Table::Running,
];

const COLUMNS: [&str; 4] = ["user_name", "tenant", "action", "status"];
const ENQUEUE: &str = "INSERT INTO gavel_audit_queue (entry)
    SELECT entry FROM unnest($1) WITH ORDINALITY AS given (entry, place) ORDER BY place";
const DEQUEUE: &str = "WITH taken AS (DELETE FROM gavel_audit_queue
        WHERE id = ANY (ARRAY (SELECT id FROM gavel_audit_queue ORDER BY id LIMIT $1))
        RETURNING id, entry)
    SELECT entry FROM taken ORDER BY id";

pub(super) type Value = (Box<dyn ToSql + Send + Sync>, Type);

pub(super) fn value(value: impl ToSql + Send + Sync + 'static, kind: Type) -> Value {
    (Box::new(value), kind)
}

pub(super) fn name_and_record(row: &Row) -> Result<(Vec<u8>, String), tokio_postgres::Error> {
    Ok((row.try_get(0)?, row.try_get(1)?))
}

pub(super) fn relation(table: Table) -> String {
    format!("gavel_{}", table.name().replace(' ', "_"))
}

fn timestamp(millis: i64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(millis.unsigned_abs())
}

/// Text cannot hold a NUL, nor a character that the database's encoding lacks.
fn text(name: &str) -> String {
    let is_plain = name.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if is_plain { name.to_owned() } else { name.escape_default().to_string() }
}

pub(super) fn put(
    session: &mut ClientThread,
    table: Table,
    rows: Vec<(Vec<u8>, String)>,
) -> Result<(), StoreError> {
    let (names, records): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    let mut indexed = Vec::new();
    if table == Table::Audit {
        let all: Vec<_> = records.iter().map(|line| fields(line)).collect();
        let times: Vec<_> = all.iter().map(|(time, _)| timestamp(*time)).collect();
        indexed.push(value(times, Type::TIMESTAMPTZ_ARRAY));
        for column in 0..COLUMNS.len() {
            let names = all.iter().map(|(_, names)| names.get(column)?.as_deref().map(text));
            indexed.push(value(Vec::from_iter(names), Type::TEXT_ARRAY));
        }
    }
    let mut values = vec![value(names, Type::BYTEA_ARRAY), value(records, Type::TEXT_ARRAY)];
    values.extend(indexed);
    let arrays: Vec<_> = (1..=values.len()).map(|at| format!("${at}")).collect();
    let sql = format!(
        "INSERT INTO {} SELECT * FROM unnest({})
        ON CONFLICT (name) DO UPDATE SET record = excluded.record",
        relation(table),
        arrays.join(", ")
    );
    session.tell(sql, values)
}

pub(super) fn delete(
    session: &mut ClientThread,
    table: Table,
    names: Vec<Vec<u8>>,
) -> Result<(), StoreError> {
    let sql = format!("DELETE FROM {} WHERE name = ANY ($1)", relation(table));
    session.tell(sql, vec![value(names, Type::BYTEA_ARRAY)])
}

pub(super) fn get(
    session: &mut ClientThread,
    table: Table,
    name: &str,
) -> Result<Option<String>, StoreError> {
    let sql = format!("SELECT record FROM {} WHERE name = $1", relation(table));
    let values = [value(Vec::from(name), Type::BYTEA)];
    Ok(session.rows(&sql, &values, |row| row.try_get(0))?.pop())
}

pub(super) fn page(
    session: &mut ClientThread,
    table: Table,
    start: Vec<u8>,
    most: usize,
) -> Result<Vec<(Vec<u8>, String)>, StoreError> {
    let relation = relation(table);
    let sql =
        format!("SELECT name, record FROM {relation} WHERE name >= $1 ORDER BY name LIMIT {most}");
    session.rows(&sql, &[value(start, Type::BYTEA)], name_and_record)
}

pub(super) fn enqueue(session: &mut ClientThread, entries: Vec<String>) -> Result<(), StoreError> {
    session.tell(ENQUEUE.to_owned(), vec![value(entries, Type::TEXT_ARRAY)])
}

pub(super) fn dequeue(session: &mut ClientThread, most: usize) -> Result<Vec<String>, StoreError> {
    let most = i64::try_from(most).unwrap_or(i64::MAX);
    session.rows(DEQUEUE, &[value(most, Type::INT8)], |row| row.try_get(0))
}

pub(super) fn search(
    session: &mut ClientThread,
    search: &Search,
) -> Result<Vec<Found>, StoreError> {
    let (time, seq) = search.before;
    let mut values = vec![
        value(timestamp(search.since), Type::TIMESTAMPTZ),
        value(timestamp(time), Type::TIMESTAMPTZ),
        value(entry_key(seq.unsigned_abs()).into_bytes(), Type::BYTEA),
    ];
    let mut tests = String::new();
    for (column, name) in COLUMNS.iter().zip(&search.names) {
        if let Some(name) = name {
            values.push(value(text(name), Type::TEXT));
            tests += &format!(" AND {column} = ${}", values.len());
        }
    }
    let sql = format!(
        "SELECT name, record FROM gavel_audit WHERE logged_at >= $1 AND (logged_at, name) < ($2, $3)
        {tests} ORDER BY logged_at DESC, name DESC LIMIT {}",
        search.most
    );
    session.rows(&sql, &values, |row| {
        let (name, line): (&[u8], String) = (row.try_get(0)?, row.try_get(1)?);
        let seq = String::from_utf8_lossy(name).parse().unwrap_or_default();
        Ok(((fields(&line).0, seq), line))
    })
}
