//! Begins a transaction, takes its locks and reads its records, all in one round trip.
//!
//! A write that names its keys locks them, in one order, and shares the store's lock. Any other
//! write has the store's lock to itself. Every setting ends with the transaction, so none reaches
//! another client of a pooler.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::Hasher,
    path::Path,
};

use siphasher::sip::SipHasher13;

use super::{session::ClientThread, tables::relation};
use crate::{
    ids::hex,
    store::{AUDIT_HEAD, Access, Key, Opening, Scope, StoreError, Table, migration},
};

/// The second time-out keeps a frozen process from holding its locks for good.
pub(super) const SETTINGS: &str = "SET LOCAL statement_timeout = '4s';
    SET LOCAL idle_in_transaction_session_timeout = '10s';
    SELECT FROM set_config('synchronous_commit',
        replace(current_setting('synchronous_commit'), 'off', 'on'), true)";
/// Format 1's writers take this lock too.
pub(super) const LOCK_STORE: &str =
    "SELECT FROM pg_advisory_xact_lock(1734440556, 'gavel_schema'::regclass::oid::integer)";
const SHARE_STORE: &str =
    "SELECT FROM pg_advisory_xact_lock_shared(1734440556, 'gavel_schema'::regclass::oid::integer)";

/// The server has room for only some thousands of locks.
const MAX_LOCKS: usize = 1_024;

pub(super) type Known = BTreeMap<Key, Option<String>>;

pub(super) fn begin(
    session: &mut ClientThread,
    scope: &Scope,
    hasher: SipHasher13,
    place: &Path,
) -> Result<Known, StoreError> {
    let mut known: Known = scope.keys.iter().flatten().map(|key| (key.clone(), None)).collect();
    let mut sql = match scope.access {
        Access::Read => format!("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {SETTINGS}"),
        _ => format!("BEGIN ISOLATION LEVEL READ COMMITTED; {SETTINGS}; {}", locks(scope, hasher)),
    };
    sql += "; SELECT -1, version::text FROM gavel_schema";
    let head = (Table::Meta, AUDIT_HEAD.to_owned());
    if scope.access != Access::Read {
        known.insert(head.clone(), None);
    }
    let keys: Vec<_> = known.keys().cloned().collect();
    let numbered: Vec<_> = keys.iter().enumerate().filter(|(_, key)| **key != head).collect();
    for same in numbered.chunk_by(|(_, a), (_, b)| a.0 == b.0) {
        let Some((_, (table, _))) = same.first() else { continue };
        let row = |(at, (_, name)): &(usize, &Key)| {
            format!("({at}, decode('{}', 'hex'))", hex(name.as_bytes()))
        };
        let (rows, table) = (Vec::from_iter(same.iter().map(row)).join(", "), relation(*table));
        sql += &format!(
            " UNION ALL SELECT place, (SELECT record FROM {table} WHERE name = wanted)
            FROM (VALUES {rows}) AS given (place, wanted)"
        );
    }
    // A log whose head is gone reads as damaged, and not as empty.
    if let Ok(at) = keys.binary_search(&head) {
        sql += &format!(
            " UNION ALL SELECT {at}, coalesce((SELECT record FROM gavel_meta
            WHERE name = '{AUDIT_HEAD}'), (SELECT '' FROM gavel_audit ORDER BY name DESC LIMIT 1))"
        );
    }
    let mut version = 0;
    for (at, record) in session.pairs(&sql)? {
        match at.parse().ok().and_then(|at: usize| keys.get(at)) {
            Some(key) => drop(known.insert(key.clone(), record)),
            None => version = record.and_then(|it| it.parse().ok()).unwrap_or(0),
        }
    }
    migration::is_needed(version, Opening::Current, place).map(|_| known)
}

fn locks(scope: &Scope, hasher: SipHasher13) -> String {
    let Some(keys) = &scope.keys else { return LOCK_STORE.to_owned() };
    let number = |(table, name): &Key| {
        let mut hasher = hasher;
        hasher.write(table.name().as_bytes());
        hasher.write(name.as_bytes());
        hasher.finish().cast_signed()
    };
    // The inventory's record in `Meta` stands for these.
    let needs_lock = |key: &&Key| !matches!(key.0, Table::Actions | Table::Listed | Table::Rules);
    let numbers: BTreeSet<_> = keys.iter().filter(needs_lock).map(number).collect();
    if numbers.len() > MAX_LOCKS {
        return LOCK_STORE.to_owned();
    }
    let numbers = Vec::from_iter(numbers.iter().map(i64::to_string)).join(",");
    format!(
        "{SHARE_STORE}; SELECT FROM unnest('{{{numbers}}}'::bigint[]) AS id, pg_advisory_xact_lock(id)"
    )
}
