//! The amounts that count towards one total, each with the time when it stops counting.

use bigdecimal::{BigDecimal, Zero};
use serde::{Deserialize, Serialize};

/// The end of an amount under a limit with no period.
pub(super) const NEVER: u64 = u64::MAX;

/// Past this many, two are merged, which holds an amount for up to 1/64 of a period too long.
const MAX_ENTRIES: usize = 128;

/// In the order of their ends, no two of which are the same.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Total(Vec<(u64, BigDecimal)>);

impl Total {
    /// When the last amount stops counting.
    pub(super) fn ends(&self) -> u64 {
        self.0.last().map_or(0, |(ends, _)| *ends)
    }

    /// The first time, from `now` on, when the total is at most `level`.
    pub(super) fn falls_to(&self, mut level: BigDecimal, now: u64) -> Option<u64> {
        let zero = BigDecimal::zero();
        if level < zero {
            return None;
        }
        for (ends, amount) in self.0.iter().rev().take_while(|(ends, _)| now < *ends) {
            level -= amount;
            if level < zero {
                return Some(*ends).filter(|ends| *ends != NEVER);
            }
        }
        Some(now)
    }

    pub(super) fn add(&mut self, amount: &BigDecimal, ends: u64, now: u64) {
        self.0.retain(|(ends, _)| now < *ends);
        match self.0.last_mut() {
            // If the clock went back, the amount counts from the latest time that was seen.
            Some((last, sum)) if ends <= *last => *sum += amount,
            _ => self.0.push((ends, amount.clone())),
        }
        if self.0.len() > MAX_ENTRIES {
            self.merge_closest();
        }
    }

    /// Moves one amount to the next entry, so that it counts for longer and never for less long.
    /// An entry's amounts were all due to end after the entry before it, so the delay is less
    /// than the gap between its two neighbours.
    fn merge_closest(&mut self) {
        let gaps = self.0.iter().zip(self.0.iter().skip(2)).map(|(a, b)| b.0.abs_diff(a.0));
        let Some((_, middle)) = gaps.zip(1..).min() else { return };
        let (_, moved) = self.0.remove(middle);
        if let Some((_, sum)) = self.0.get_mut(middle) {
            *sum += moved;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_total_stays_small_and_loses_nothing() {
        let mut total = Total::default();
        (0..1000).for_each(|now| total.add(&1.into(), now + 5000, now));
        assert_eq!(total.0.len(), MAX_ENTRIES);
        assert_eq!(total.0.iter().map(|(_, amount)| amount).sum::<BigDecimal>(), 1000);
    }

    #[test]
    fn the_stored_form_is_kept() {
        let stored = r#"[[1000,"0.1"],[18446744073709551615,"25"]]"#;
        let total: Total = serde_json::from_str(stored).unwrap();
        assert_eq!(total.falls_to(25.into(), 0), Some(1000));
        assert_eq!(serde_json::to_string(&total).unwrap(), stored);
    }
}
