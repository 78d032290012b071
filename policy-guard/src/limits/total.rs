//! The amounts that count towards one total, each with the time when it stops counting.

use bigdecimal::{BigDecimal, Zero};
use serde::{Deserialize, Serialize};

use super::amount::Amount;

/// The end of an amount under a limit with no period.
pub(super) const NEVER: u64 = u64::MAX;

/// Past this many, two are merged, which holds an amount for up to 1/64 of a period too long.
const MAX_ENTRIES: usize = 128;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Total {
    /// In the order of their ends, no two of which are the same.
    amounts: Vec<(u64, Amount)>,
    /// For people only. It is as of the latest call, and version 0.1.0 kept none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) label: Option<Label>,
}

/// What a total is held to, and who last added to it. Its group's values are not kept.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Label {
    /// The text and the bound of each limit.
    pub(super) limits: Vec<(String, BigDecimal)>,
    pub(super) user: Option<String>,
    pub(super) tenant: Option<String>,
}

impl Total {
    /// When the last amount stops counting.
    pub(super) fn ends(&self) -> u64 {
        self.amounts.last().map_or(0, |(ends, _)| *ends)
    }

    pub(super) fn at(&self, now: u64) -> BigDecimal {
        let counting = self.amounts.iter().filter(|(ends, _)| now < *ends);
        counting.map(|(_, amount)| amount).sum::<Amount>().to_decimal()
    }

    /// The first time, from `now` on, when the total is at most `level`.
    pub(super) fn falls_to(&self, mut level: BigDecimal, now: u64) -> Option<u64> {
        let zero = BigDecimal::zero();
        if level < zero {
            return None;
        }
        let counting = || self.amounts.iter().rev().take_while(|(ends, _)| now < *ends);
        if self.at(now) <= level {
            return Some(now);
        }
        for (ends, amount) in counting() {
            level -= amount.to_decimal();
            if level < zero {
                return Some(*ends).filter(|ends| *ends != NEVER);
            }
        }
        Some(now)
    }

    pub(super) fn add(&mut self, amount: &BigDecimal, ends: u64, now: u64) {
        let amount = Amount::from(amount);
        self.amounts.retain(|(ends, _)| now < *ends);
        match self.amounts.last_mut() {
            // If the clock went back, the amount counts from the latest time that was seen.
            Some((last, sum)) if ends <= *last => *sum += &amount,
            _ => self.amounts.push((ends, amount)),
        }
        if self.amounts.len() > MAX_ENTRIES {
            self.merge_closest();
        }
    }

    /// Takes back what `add` put in. It is in the first entry that ends no sooner, or a later one.
    pub(super) fn remove(&mut self, amount: &BigDecimal, ends: u64, now: u64) {
        if let Some((_, sum)) = self.amounts.iter_mut().find(|(at, _)| now < ends && ends <= *at) {
            *sum = Amount::from(&(sum.to_decimal() - amount).max(BigDecimal::zero()));
        }
    }

    /// Moves one amount to the next entry, so that it counts for longer and never for less long.
    /// An entry's amounts were all due to end after the entry before it, so the delay is less
    /// than the gap between its two neighbours.
    fn merge_closest(&mut self) {
        let gaps =
            self.amounts.iter().zip(self.amounts.iter().skip(2)).map(|(a, b)| b.0.abs_diff(a.0));
        let Some((_, middle)) = gaps.zip(1..).min() else { return };
        let (_, moved) = self.amounts.remove(middle);
        if let Some((_, sum)) = self.amounts.get_mut(middle) {
            *sum += &moved;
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
        assert_eq!(total.amounts.len(), MAX_ENTRIES);
        let sum: Amount = total.amounts.iter().map(|(_, amount)| amount).sum();
        assert_eq!(sum.to_decimal(), 1000);
    }

    #[test]
    fn the_stored_form_is_kept() {
        let stored = r#"{"amounts":[[1000,"0.1"],[18446744073709551615,"25"]]}"#;
        let total: Total = serde_json::from_str(stored).unwrap();
        assert_eq!(total.falls_to(25.into(), 0), Some(1000));
        assert_eq!(serde_json::to_string(&total).unwrap(), stored);
    }
}
