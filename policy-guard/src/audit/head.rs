//! A place in the chain, and the two that the store keeps.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{
    StoreError,
    store::{AUDIT_HEAD, Key, Table, Transaction},
};

pub(super) const HASH_DIGITS: usize = 64;

/// An entry's number and hash, written `SEQ:HASH`. It stands for the whole log up to that entry.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AuditHead {
    pub(super) seq: u64,
    pub(super) hash: String,
}

/// The text is not an [`AuditHead`].
#[derive(Debug, thiserror::Error)]
#[error("a head is an entry's number, a colon and 64 hex digits")]
#[non_exhaustive]
pub struct ParseHeadError;

impl AuditHead {
    /// The entry's number. The first is 1, and an empty log has 0.
    pub fn seq(&self) -> u64 {
        self.seq
    }

    /// What the first entry follows.
    pub(super) fn origin() -> Self {
        Self { seq: 0, hash: "0".repeat(HASH_DIGITS) }
    }
}

impl fmt::Display for AuditHead {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.seq, self.hash)
    }
}

impl FromStr for AuditHead {
    type Err = ParseHeadError;

    fn from_str(text: &str) -> Result<Self, ParseHeadError> {
        let (seq, hash) = text.trim().split_once(':').ok_or(ParseHeadError)?;
        // Without a branch for each digit: this is read for every entry that is appended.
        let digits = hash.bytes().filter(u8::is_ascii_hexdigit).count();
        if hash.len() != HASH_DIGITS || digits != HASH_DIGITS {
            return Err(ParseHeadError);
        }
        Ok(Self { seq: seq.parse().map_err(|_| ParseHeadError)?, hash: hash.to_ascii_lowercase() })
    }
}

impl Serialize for AuditHead {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for AuditHead {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

/// What a write to the chain locks.
pub(super) fn chain_keys() -> Vec<Key> {
    [Mark::Head, Mark::Anchor].map(|mark| (Table::Meta, mark.key().to_owned())).into()
}

#[derive(Clone, Copy)]
pub(super) enum Mark {
    /// The last entry written.
    Head,
    /// The last entry pruned.
    Anchor,
}

impl Mark {
    fn key(self) -> &'static str {
        match self {
            Self::Head => AUDIT_HEAD,
            Self::Anchor => "audit_anchor",
        }
    }

    /// `None` if its record is damaged.
    pub(super) fn read(
        self,
        records: &mut dyn Transaction,
    ) -> Result<Option<AuditHead>, StoreError> {
        Ok(match records.get_text(Table::Meta, self.key())? {
            Some(text) => text.trim_matches('"').parse().ok(),
            None => Some(AuditHead::origin()),
        })
    }

    pub(super) fn get(self, records: &mut dyn Transaction) -> Result<AuditHead, StoreError> {
        self.read(records)?.ok_or_else(damaged)
    }

    pub(super) fn set(
        self,
        records: &mut dyn Transaction,
        to: &AuditHead,
    ) -> Result<(), StoreError> {
        let text = ["\"", &to.seq.to_string(), ":", &to.hash, "\""].concat();
        records.put_text(Table::Meta, self.key(), text)
    }
}

pub(super) fn damaged() -> StoreError {
    StoreError::Failed("its audit log is damaged; `gavel audit verify` says where".into())
}
