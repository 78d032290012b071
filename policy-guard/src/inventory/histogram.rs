//! The range and median of numbers, in bounded space.

use serde::{Deserialize, Serialize};

use super::{Spread, add};

/// A float's bits without these are its bucket: 128 buckets to each doubling.
const DROPPED_BITS: u32 = 45;
/// By now all that is left of a bucket is its sign.
const MAX_HALVINGS: u32 = 63 - DROPPED_BITS;

/// Counts in logarithmic buckets, which are joined in pairs when there are more than `BUCKETS`.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Histogram<const BUCKETS: usize> {
    range: Option<(f64, f64)>,
    halvings: u32,
    /// In order. A negative number's bucket is the complement of its magnitude's.
    buckets: Vec<(i32, u64)>,
}

impl<const BUCKETS: usize> Histogram<BUCKETS> {
    pub(super) fn add(&mut self, number: f64) {
        self.widen(number, number);
        let magnitude = (number.abs().to_bits() >> DROPPED_BITS) as i32;
        self.count(if number < 0.0 { !magnitude } else { magnitude }, 0, 1);
    }

    pub(super) fn merge(&mut self, other: &Self) {
        let Some((min, max)) = other.range else { return };
        self.widen(min, max);
        while self.halvings < other.halvings {
            self.halve();
        }
        for &(bucket, count) in &other.buckets {
            self.count(bucket, other.halvings, count);
        }
    }

    fn widen(&mut self, min: f64, max: f64) {
        let (low, high) = self.range.unwrap_or((min, max));
        self.range = Some((low.min(min), high.max(max)));
    }

    fn count(&mut self, bucket: i32, halvings: u32, count: u64) {
        let bucket = bucket.unbounded_shr(self.halvings - halvings);
        let at = self.buckets.partition_point(|&(other, _)| other < bucket);
        match self.buckets.get_mut(at) {
            Some((found, total)) if *found == bucket => add(total, count),
            _ => self.buckets.insert(at, (bucket, count)),
        }
        while self.buckets.len() >= BUCKETS && self.halvings < MAX_HALVINGS {
            self.halve();
        }
    }

    fn halve(&mut self) {
        self.halvings += 1;
        self.buckets.iter_mut().for_each(|(bucket, _)| *bucket >>= 1);
        self.buckets.dedup_by(|(bucket, count), (earlier, total)| {
            add(total, if bucket == earlier { *count } else { 0 });
            bucket == earlier
        });
    }

    pub(super) fn spread(&self) -> Option<Spread> {
        let (min, max) = self.range?;
        let total = self.buckets.iter().fold(0, |total, it| it.1.saturating_add(total));
        let at = |rank| Some(self.value_at(rank)?.max(min).min(max));
        let median = at(total.checked_sub(1)? / 2)?.midpoint(at(total / 2)?);
        // More digits than the buckets can tell would mislead.
        let median: f64 = format!("{median:.3e}").parse().ok()?;
        Some(Spread { min, median: median.max(min).min(max), max })
    }

    fn value_at(&self, mut rank: u64) -> Option<f64> {
        for &(bucket, count) in &self.buckets {
            if rank >= count {
                rank -= count;
                continue;
            }
            let (sign, magnitude) = if bucket < 0 { (-1.0, !bucket) } else { (1.0, bucket) };
            let shift = DROPPED_BITS + self.halvings.min(MAX_HALVINGS);
            let start = u64::from(magnitude.unsigned_abs()) << shift;
            // The start of an unjoined bucket is exact for small whole numbers, and so is zero.
            if self.halvings == 0 || magnitude == 0 {
                return Some(sign * f64::from_bits(start));
            }
            let along = (rank as f64 + 0.5) / count as f64;
            let along = if bucket < 0 { 1.0 - along } else { along };
            let offset = (along * (1_u64 << shift) as f64) as u64;
            return Some(sign * f64::from_bits(start.saturating_add(offset)));
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Through two unequal parts, so that merging is tested too.
    fn spread(numbers: &[f64]) -> Spread {
        let mut whole = Histogram::<128>::default();
        for part in <[_; 2]>::from(numbers.split_at(numbers.len() / 100)) {
            let mut histogram = Histogram::default();
            part.iter().for_each(|&number| histogram.add(number));
            whole.merge(&histogram);
        }
        assert!(whole.buckets.len() <= 128);
        whole.spread().unwrap()
    }

    #[test]
    fn few_small_numbers_have_an_exact_median() {
        assert_eq!(spread(&[50.0, 10.0, 900.0]), Spread { min: 10.0, median: 50.0, max: 900.0 });
        assert_eq!(spread(&[-3.0, -7.0, 0.0, -20.0]).median, -5.0);
        assert_eq!(spread(&[19.99]).median, 19.99);
        assert_eq!(spread(&[f64::MIN, -0.0, f64::MAX]).median, 0.0);
        assert_eq!(spread(&[f64::MAX, f64::MAX]).median, f64::MAX);
    }

    #[test]
    fn the_median_of_many_numbers_is_close() {
        let shapes: [fn(f64) -> f64; 4] =
            [|n| n, |n| -n * n, |n| (n / 200.0).exp(), |n| 1.7e9 + n * 60.0];
        for shape in shapes {
            let numbers: Vec<_> = (0..=10_000).map(|n| shape(n.into())).collect();
            let ratio = spread(&numbers).median / shape(5_000.0);
            assert!((0.95..1.05).contains(&ratio), "{ratio}");
        }
    }
}
