//! Counts distinct values without keeping them, or a hash of each.

use std::hash::Hasher;

use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher13;

/// Few, so that many values share each bit and a set bit says little about a guess.
const COLUMNS: u32 = u64::BITS;
const ROWS: usize = 32;
const COUNTED_EXACTLY: usize = 16;
/// How much of each end of a long text is hashed.
const END_BYTES: usize = 512;

/// A Flajolet-Martin sketch: a value sets one bit, in a row half as likely as the one before.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Sketch {
    rows: [u64; ROWS],
    /// Keeps small counts right when two values share a bit.
    at_least: u64,
    at_most: u64,
    /// Never stored.
    #[serde(skip)]
    first_hashes: Vec<u64>,
}

impl Sketch {
    pub(super) fn add_text(&mut self, mut hasher: SipHasher13, text: &str) {
        let bytes = text.as_bytes();
        let (start, rest) = bytes.split_at(bytes.len().min(END_BYTES));
        hasher.write(start);
        hasher.write(rest.rchunks(END_BYTES).next().unwrap_or_default());
        hasher.write(&(bytes.len() as u64).to_le_bytes());
        self.add(hasher.finish());
    }

    pub(super) fn add_number(&mut self, hasher: SipHasher13, number: &serde_json::Number) {
        // Large ids differ by less than a float can tell.
        let float = || i128::from(number.as_f64().unwrap_or_default().to_bits()) << 64;
        self.add(hasher.hash(&number.as_i128().unwrap_or_else(float).to_le_bytes()));
    }

    fn add(&mut self, hash: u64) {
        if let Some(row) = self.rows.get_mut(hash.leading_zeros() as usize) {
            *row |= 1 << (hash % u64::from(COLUMNS));
        }
        self.at_most += 1;
        if self.first_hashes.len() < COUNTED_EXACTLY && !self.first_hashes.contains(&hash) {
            self.first_hashes.push(hash);
            self.at_least += 1;
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.rows.iter_mut().zip(other.rows).for_each(|(row, other)| *row |= other);
        self.at_least = self.at_least.max(other.at_least);
        super::add(&mut self.at_most, other.at_most);
    }

    /// The count under which these bits are likeliest, found by bisection.
    pub(super) fn estimate(&self) -> u64 {
        let slope = |count: f64| -> f64 {
            let terms = self.rows.iter().zip(1..).map(|(row, depth)| {
                let chance = 0.5_f64.powi(depth) / f64::from(COLUMNS);
                let (set, clear) = (f64::from(row.count_ones()), f64::from(row.count_zeros()));
                chance * (set / (count * chance).exp_m1() - clear)
            });
            terms.sum()
        };
        let (mut low, mut high) = (0.1_f64, 1e12_f64);
        while high > low * 1.001 {
            let middle = (low * high).sqrt();
            *(if slope(middle) > 0.0 { &mut low } else { &mut high }) = middle;
        }
        (low.round() as u64).max(self.at_least).min(self.at_most)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(key: u64, values: std::ops::Range<u64>) -> Sketch {
        let (mut sketch, hasher) = (Sketch::default(), SipHasher13::new_with_keys(key, 0));
        values.for_each(|value| sketch.add_number(hasher, &value.into()));
        sketch
    }

    #[test]
    fn a_few_values_are_counted_exactly_under_any_key() {
        for (key, count) in (0..200).flat_map(|key| (0..=10).map(move |count| (key, count))) {
            let mut sketch = of(key, 0..count);
            sketch.merge(&of(key, 0..count));
            assert_eq!(sketch.estimate(), count, "key {key}");
        }
    }

    #[test]
    fn overlapping_sketches_merge_to_within_a_tenth_on_average() {
        for count in [30, 300, 3_000, 30_000] {
            let errors = (0..12).map(|key| {
                let mut sketch = of(key, 0..count * 2 / 3);
                sketch.merge(&of(key, count / 3..count));
                (sketch.estimate() as f64 / count as f64 - 1.0).abs()
            });
            let error = errors.sum::<f64>() / 12.0;
            assert!(error < 0.1, "{error} at {count}");
        }
    }
}
