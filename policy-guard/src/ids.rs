//! Names for calls, runs, approvals and policies.

use std::{
    hash::{BuildHasher, RandomState},
    sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use policy_eval::Policy;
use sha2::{Digest, Sha256};

pub(crate) fn policy_hash(policy: &Policy) -> String {
    let mut hash = Sha256::new();
    for text in policy.sources() {
        hash.update((text.len() as u64).to_le_bytes());
        hash.update(text);
    }
    hex(&hash.finalize())
}

/// 32 hex digits that do not repeat and cannot be guessed: a counter under a random key.
pub(crate) fn fresh() -> String {
    static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let count = COUNT.fetch_add(2, Relaxed);
    hex([count, count + 1].map(|half| KEY.hash_one(half).to_le_bytes()).as_flattened())
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    // Arithmetic, since a branch on each random digit is mispredicted half the time.
    let digit = |nibble: u8| nibble + b'0' + u8::from(nibble > 9) * (b'a' - b'9' - 1);
    let pairs: Vec<_> = bytes.iter().map(|byte| [byte >> 4, byte & 15].map(digit)).collect();
    String::from_utf8(pairs.into_flattened()).unwrap_or_default()
}
