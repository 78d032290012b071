//! An exact amount, which is quick to read, add and write while it is a whole number.

use std::{fmt, iter::Sum, ops::AddAssign};

use bigdecimal::{BigDecimal, ToPrimitive};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Stored as a decimal in a string, in either form.
pub(super) enum Amount {
    Whole(u64),
    Decimal(BigDecimal),
}

impl Amount {
    pub(super) fn to_decimal(&self) -> BigDecimal {
        match self {
            Self::Whole(whole) => whole.into(),
            Self::Decimal(decimal) => decimal.clone(),
        }
    }
}

impl From<&BigDecimal> for Amount {
    fn from(decimal: &BigDecimal) -> Self {
        let whole = decimal.is_integer().then(|| decimal.to_u64()).flatten();
        whole.map_or_else(|| Self::Decimal(decimal.clone()), Self::Whole)
    }
}

impl AddAssign<&Self> for Amount {
    fn add_assign(&mut self, other: &Self) {
        let whole = match (&*self, other) {
            (Self::Whole(first), Self::Whole(second)) => first.checked_add(*second),
            _ => None,
        };
        let exact = || Self::Decimal(self.to_decimal() + other.to_decimal());
        *self = whole.map_or_else(exact, Self::Whole);
    }
}

impl<'a> Sum<&'a Self> for Amount {
    fn sum<I: Iterator<Item = &'a Self>>(amounts: I) -> Self {
        let mut sum = Self::Whole(0);
        amounts.for_each(|amount| sum += amount);
        sum
    }
}

impl Serialize for Amount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Whole(whole) => serializer.collect_str(whole),
            Self::Decimal(decimal) => decimal.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Text)
    }
}

struct Text;

impl de::Visitor<'_> for Text {
    type Value = Amount;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a decimal in a string")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Amount, E> {
        let decimal = |_| text.parse().map(Amount::Decimal).map_err(E::custom);
        text.parse().map(Amount::Whole).or_else(decimal)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_stays_exact_past_whole_numbers_and_through_the_store() {
        let most = u64::MAX.to_string();
        for (parts, sum) in [
            (["1", "2"], "3"),
            (["1", "0.1"], "1.1"),
            ([&*most, "1"], "18446744073709551616"),
            (["1e3", "1e30"], "1000000000000000000000000001000"),
        ] {
            let parts = parts.map(|part| Amount::from(&part.parse().unwrap()));
            let stored = serde_json::to_string(&parts.iter().sum::<Amount>()).unwrap();
            let read: Amount = serde_json::from_str(&stored).unwrap();
            assert_eq!(read.to_decimal(), sum.parse::<BigDecimal>().unwrap());
        }
    }
}
