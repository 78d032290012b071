//! Seals entries into the chain, and reads them back.
//!
//! A line is `{"hash":"…",` and then the rest of a JSON object, which starts with the hash of the
//! line before. Its hash is the SHA-256 of that rest, byte for byte.

use std::{fmt::Write, ops::ControlFlow};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{
    AuditHead, Entry,
    entry::Body,
    head::{HASH_DIGITS, Mark, damaged},
};
use crate::{
    Store, StoreError, clock,
    ids::hex,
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
    prev: &'a str,
    seq: u64,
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

/// Padded, so that the order of the keys is that of the numbers.
pub(super) fn key(seq: u64) -> String {
    // `format!` pads a character at a time, which shows in the cost of a call.
    let digits = seq.to_string();
    ["00000000000000000000".get(digits.len()..).unwrap_or_default(), &digits].concat()
}

pub(crate) fn append(records: &mut dyn Transaction, entry: &Entry) -> Result<(), StoreError> {
    write(records, entry.time, &entry.body())
}

pub(super) fn write(
    records: &mut dyn Transaction,
    time: u64,
    body: &Body<'_>,
) -> Result<(), StoreError> {
    let head = Mark::Head.get(records)?;
    // To start again from 1 because the head is gone would overwrite the log.
    if head.seq == 0 && !read_after(records, None, 1)?.is_empty() {
        return Err(damaged());
    }
    let seq = head.seq.checked_add(1).ok_or_else(damaged)?;
    let unsealed = Unsealed { prev: &head.hash, seq, time: clock::rfc3339(time), body };
    let mut json = Vec::with_capacity(768);
    serde_json::to_writer(&mut json, &unsealed).map_err(|_| damaged())?;
    let json = printable(String::from_utf8(json).map_err(|_| damaged())?);
    let rest = json.strip_prefix('{').ok_or_else(damaged)?;
    let hash = hex(&Sha256::digest(rest));
    records.put_text(Table::Audit, &key(seq), [BEFORE_HASH, &hash, AFTER_HASH, rest].concat())?;
    Mark::Head.set(records, &AuditHead { seq, hash })?;
    if seq.is_multiple_of(TRIM_EVERY) { trim(records, seq, time) } else { Ok(()) }
}

/// Escapes all but printable ASCII, so that no terminal obeys a line and no pipe re-encodes it.
pub(super) fn printable(json: String) -> String {
    // Not `all`, whose early exit keeps it from being vectorised.
    if json.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~')) {
        return json;
    }
    json.encode_utf16().fold(String::new(), |mut escaped, unit| {
        match u8::try_from(unit) {
            Ok(byte @ b' '..=b'~') => escaped.push(byte.into()),
            _ => _ = write!(escaped, "\\u{unit:04x}"),
        }
        escaped
    })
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
    write(records, now, &Body::prune(through))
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
