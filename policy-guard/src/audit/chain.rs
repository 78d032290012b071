//! Seals entries into the chain, and reads them back.
//!
//! A line is `{"hash":"…",` and then the rest of a JSON object, which starts with the hash of the
//! line before. Its hash is the SHA-256 of that rest, byte for byte.

use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{
    AuditHead, Entry,
    entry::Body,
    head::{HASH_DIGITS, Mark, chain_keys, damaged},
};
pub(super) use crate::store::search::entry_key as key;
use crate::{
    Store, StoreError, clock,
    ids::hex,
    quote::ascii_json,
    store::{Access, Table, Transaction},
};

const BEFORE_HASH: &str = r#"{"hash":""#;
const AFTER_HASH: &str = r#"","#;

/// How many entries one transaction reads or prunes.
pub(super) const CHUNK: usize = 1_000;

/// The record that says how many entries to keep, in a store whose log prunes itself.
const KEPT: &str = "audit_kept";
const KEPT_IN_MEMORY: u64 = 10_000;
const TRIM_EVERY: u64 = 256;

#[derive(Serialize)]
struct Unsealed<'a> {
    time: String,
    #[serde(flatten)]
    body: &'a Body<'a>,
}

/// What the chain needs of a line whose hash is right.
#[derive(Deserialize)]
pub(super) struct Link<'a> {
    pub(super) hash: &'a str,
    pub(super) prev: &'a str,
    pub(super) seq: u64,
    pub(super) time: &'a str,
    /// The anchor that a prune left.
    pub(super) through: Option<AuditHead>,
}

impl<'a> Link<'a> {
    pub(super) fn open(line: &'a str) -> Option<Self> {
        let (hash, rest) = line.strip_prefix(BEFORE_HASH)?.split_at_checked(HASH_DIGITS)?;
        let is_sealed = hex(&Sha256::digest(rest.strip_prefix(AFTER_HASH)?)) == hash;
        serde_json::from_str(line).ok().filter(|_| is_sealed)
    }

    pub(super) fn place(&self) -> AuditHead {
        AuditHead { seq: self.seq, hash: self.hash.to_owned() }
    }
}

pub(crate) fn append(records: &mut dyn Transaction, entry: &Entry) -> Result<(), StoreError> {
    write(records, entry.time, &entry.body())
}

/// Where writes run at once, the entry is only queued, so that they need not take turns at the head.
pub(super) fn write(
    records: &mut dyn Transaction,
    time: u64,
    body: &Body<'_>,
) -> Result<(), StoreError> {
    let (head, entry) = (Mark::Head.get(records)?, unsealed(time, body)?);
    if let Some(queue) = records.queue() {
        return queue.push(entry);
    }
    let head = seal(records, head, [entry])?;
    if head.is_multiple_of(TRIM_EVERY) { trim(records, head, time) } else { Ok(()) }
}

/// Gives the queued entries their places in the chain.
pub(crate) fn seal_queued(store: &Store) -> Result<(), StoreError> {
    let mut has_more = store.queues_entries();
    while has_more {
        store.transact(store.scope(Access::Write, chain_keys), |records| {
            let entries = records.queue().map_or(Ok(Vec::new()), |queue| queue.take(CHUNK))?;
            has_more = entries.len() == CHUNK;
            if entries.is_empty() {
                return Ok(());
            }
            let head = Mark::Head.get(records)?;
            // To overwrite entries past the head would erase what a verification must find.
            if !read_after(records, Some(&key(head.seq)), 1)?.is_empty() {
                return Err(damaged());
            }
            seal(records, head, entries).map(drop)
        })?;
    }
    Ok(())
}

fn unsealed(time: u64, body: &Body<'_>) -> Result<String, StoreError> {
    let mut json = Vec::with_capacity(768);
    let entry = Unsealed { time: clock::rfc3339(time), body };
    serde_json::to_writer(&mut json, &entry).map_err(|_| damaged())?;
    String::from_utf8(json).map(ascii_json).map_err(|_| damaged())
}

/// Gives the number of the last one.
fn seal(
    records: &mut dyn Transaction,
    mut head: AuditHead,
    entries: impl IntoIterator<Item = String>,
) -> Result<u64, StoreError> {
    // To start again from 1 because the head is gone would overwrite the log.
    if head.seq == 0 && !read_after(records, None, 1)?.is_empty() {
        return Err(damaged());
    }
    for entry in entries {
        let seq = head.seq.checked_add(1).ok_or_else(damaged)?;
        let fields = entry.get(1..).unwrap_or_default();
        let rest =
            [r#""prev":""#, &head.hash, r#"","seq":"#, &seq.to_string(), ",", fields].concat();
        let hash = hex(&Sha256::digest(&rest));
        records.put_text(
            Table::Audit,
            &key(seq),
            [BEFORE_HASH, &hash, AFTER_HASH, &rest].concat(),
        )?;
        head = AuditHead { seq, hash };
    }
    Mark::Head.set(records, &head).map(|()| head.seq)
}

/// Up to `most` keys and lines that follow the key `after`, or the first ones.
pub(super) fn read_after(
    records: &mut dyn Transaction,
    after: Option<&str>,
    most: usize,
) -> Result<Vec<(String, String)>, StoreError> {
    let mut lines = Vec::new();
    records.scan_text_from(Table::Audit, after.unwrap_or(""), |key, line| {
        if Some(key) != after {
            lines.push((key.to_owned(), line.to_owned()));
        }
        if lines.len() < most { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    Ok(lines)
}

/// Deletes the entries from the anchor to `through`, and records that in the chain.
pub(super) fn cut_front(
    records: &mut dyn Transaction,
    anchor: &AuditHead,
    through: &AuditHead,
    now: u64,
) -> Result<(), StoreError> {
    (anchor.seq..through.seq).try_for_each(|seq| records.delete(Table::Audit, &key(seq + 1)))?;
    Mark::Anchor.set(records, through)?;
    let head = Mark::Head.get(records)?;
    seal(records, head, [unsealed(now, &Body::prune(through))?]).map(drop)
}

/// From now on, a log in memory prunes itself as it is written.
pub(super) fn bound_if_in_memory(store: &Store) -> Result<(), StoreError> {
    if store.is_durable() {
        return Ok(());
    }
    store.transact(Access::Write, |records| records.put(Table::Meta, KEPT, &KEPT_IN_MEMORY))
}

fn trim(records: &mut dyn Transaction, head: u64, now: u64) -> Result<(), StoreError> {
    let Some(kept) = records.get(Table::Meta, KEPT)? else { return Ok(()) };
    let (anchor, last) = (Mark::Anchor.get(records)?, head.saturating_sub(kept));
    if last <= anchor.seq {
        return Ok(());
    }
    let line = records.get_text(Table::Audit, &key(last))?;
    let through = line.as_deref().and_then(Link::open).ok_or_else(damaged)?.place();
    cut_front(records, &anchor, &through, now)
}
