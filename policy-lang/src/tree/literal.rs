//! Strings, numbers and booleans as written in a policy.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use smol_str::SmolStr;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    String(SmolStr),
    Number(Number),
    Bool(bool),
}

impl Literal {
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Self::String(text) => text.as_str().into(),
            Self::Number(number) => number.to_json(),
            Self::Bool(value) => (*value).into(),
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }
}

/// A finite number that compares by value: 64-bit integers are exact, and `1` equals `1.0`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number(Form);

/// Each value has one form, so equal numbers hash alike.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Signed(i64),
    /// Above `i64::MAX`.
    Unsigned(u64),
    /// A fraction, or a whole number outside both integer ranges.
    Double(f64),
}

const TWO_TO_THE_63: f64 = 9_223_372_036_854_775_808.0;

impl Number {
    /// `None` for an infinity or NaN.
    #[inline]
    pub fn from_f64(value: f64) -> Option<Self> {
        let signed = value as i64;
        let form = if signed as f64 == value && value < TWO_TO_THE_63 {
            Form::Signed(signed)
        } else if (TWO_TO_THE_63..2.0 * TWO_TO_THE_63).contains(&value) {
            Form::Unsigned(value as u64)
        } else if value.is_finite() {
            Form::Double(value)
        } else {
            return None;
        };
        Some(Self(form))
    }

    #[inline]
    pub fn from_json(number: &serde_json::Number) -> Option<Self> {
        number
            .as_i64()
            .map(Self::from)
            .or_else(|| number.as_u64().map(Self::from))
            .or_else(|| number.as_f64().and_then(Self::from_f64))
    }

    pub fn to_json(self) -> serde_json::Value {
        match self.0 {
            Form::Signed(value) => value.into(),
            Form::Unsigned(value) => value.into(),
            Form::Double(value) => value.into(),
        }
    }

    /// The nearest double.
    pub fn to_f64(self) -> f64 {
        match self.0 {
            Form::Signed(value) => value as f64,
            Form::Unsigned(value) => value as f64,
            Form::Double(value) => value,
        }
    }

    /// The exact value, if it is an integer that fits 64 bits.
    pub fn to_integer(self) -> Option<i128> {
        match self.0 {
            Form::Signed(value) => Some(value.into()),
            Form::Unsigned(value) => Some(value.into()),
            Form::Double(_) => None,
        }
    }

    fn cmp_mixed(self, other: Self) -> Ordering {
        // A double here is never an integer's value, so its floor settles the order exactly.
        let against = |integer: i128, double: f64| {
            integer.cmp(&(double.floor() as i128)).then(Ordering::Less)
        };
        match (self.to_integer(), other.to_integer()) {
            (Some(left), Some(right)) => left.cmp(&right),
            (Some(left), None) => against(left, other.to_f64()),
            (None, Some(right)) => against(right, self.to_f64()).reverse(),
            (None, None) => self.to_f64().total_cmp(&other.to_f64()),
        }
    }
}

impl From<i64> for Number {
    #[inline]
    fn from(value: i64) -> Self {
        Self(Form::Signed(value))
    }
}

impl From<u64> for Number {
    #[inline]
    fn from(value: u64) -> Self {
        Self(i64::try_from(value).map_or(Form::Unsigned(value), Form::Signed))
    }
}

impl Eq for Number {}

impl Ord for Number {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self.0, other.0) {
            (Form::Signed(left), Form::Signed(right)) => left.cmp(&right),
            _ => self.cmp_mixed(*other),
        }
    }
}

impl PartialOrd for Number {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Number {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(match self.0 {
            Form::Signed(value) => value.cast_unsigned(),
            Form::Unsigned(value) => value,
            Form::Double(value) => value.to_bits(),
        });
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_json().fmt(f)
    }
}
