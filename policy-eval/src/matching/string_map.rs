//! A map from strings, which hashes and compares the short ones as numbers.

use foldhash::HashMap;
use smol_str::SmolStr;

pub(crate) struct StringMap<V> {
    short: HashMap<Packed, V>,
    long: HashMap<SmolStr, V>,
}

/// A string's first bytes, last bytes and length, which together hold all of it.
type Packed = (u64, u64, u8);

/// `None` for more than 16 bytes.
#[inline(always)]
fn pack(text: &str) -> Option<Packed> {
    let bytes = text.as_bytes();
    let (first, last) = match bytes.len() {
        17.. => return None,
        8.. => {
            (u64::from_le_bytes(*bytes.first_chunk()?), u64::from_le_bytes(*bytes.last_chunk()?))
        }
        4.. => {
            let (first, last) = (bytes.first_chunk()?, bytes.last_chunk()?);
            (u32::from_le_bytes(*first).into(), u32::from_le_bytes(*last).into())
        }
        _ => (bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)), 0),
    };
    Some((first, last, bytes.len() as u8))
}

impl<V> Default for StringMap<V> {
    fn default() -> Self {
        Self { short: HashMap::default(), long: HashMap::default() }
    }
}

impl<V> StringMap<V> {
    /// The value under `key`, which is `value` if it had none.
    pub(crate) fn get_or_insert(&mut self, key: &str, value: V) -> &V {
        match pack(key) {
            Some(packed) => self.short.entry(packed).or_insert(value),
            None => self.long.entry(key.into()).or_insert(value),
        }
    }

    #[inline(always)]
    pub(crate) fn get(&self, key: &str) -> Option<&V> {
        match pack(key) {
            Some(packed) => self.short.get(&packed),
            None => self.get_long(key),
        }
    }

    #[inline(never)]
    fn get_long(&self, key: &str) -> Option<&V> {
        self.long.get(key)
    }

    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.short.values_mut().chain(self.long.values_mut())
    }
}
