//! Three-valued logic.

use std::fmt;
use std::ops::Not;

/// What a test or a condition comes to.
///
/// Ordered so that Kleene's `and` is `min` and `or` is `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Truth {
    /// It does not hold.
    False,
    /// A value was missing, of another type, or could be read in two ways.
    Unsure,
    /// It holds.
    True,
}

impl Truth {
    /// The `or` of the items, which reads none after the first that is true.
    #[inline]
    pub(crate) fn any(items: impl IntoIterator<Item = Self>) -> Self {
        let mut result = Self::False;
        for item in items {
            if item == Self::True {
                return item;
            }
            result = result.max(item);
        }
        result
    }

    /// The `and` of the items, which reads none after the first that is false.
    #[inline]
    pub(crate) fn all(items: impl IntoIterator<Item = Self>) -> Self {
        !Self::any(items.into_iter().map(Self::not))
    }
}

impl From<bool> for Truth {
    #[inline]
    fn from(holds: bool) -> Self {
        if holds { Self::True } else { Self::False }
    }
}

impl Not for Truth {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        match self {
            Self::False => Self::True,
            Self::Unsure => Self::Unsure,
            Self::True => Self::False,
        }
    }
}

impl fmt::Display for Truth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::False => "false",
            Self::Unsure => "unsure",
            Self::True => "true",
        })
    }
}
