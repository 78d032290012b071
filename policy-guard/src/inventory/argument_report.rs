//! One argument of an action, as reports read it.

use serde::Serialize;

use super::Tally;

/// The values seen at one place in an action's arguments.
#[derive(Debug, Clone, Serialize)]
pub struct ArgumentSummary {
    pub(super) path: String,
    pub(super) types: Vec<&'static str>,
    pub(super) present: u64,
    pub(super) size: Option<Spread>,
    pub(super) distinct: Option<u64>,
    pub(super) numbers: Option<Spread>,
    #[serde(serialize_with = "Tally::named")]
    pub(super) kinds: Tally,
}

impl ArgumentSummary {
    /// Where it is, such as `args.edits[].path`. `[]` is any item of a list, `*` is any key that
    /// was not kept, and a key that is not a plain word is a JSON string.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Which of `null`, `boolean`, `number`, `string`, `array` and `object` were seen.
    pub fn types(&self) -> &[&'static str] {
        &self.types
    }

    /// How many calls had it.
    pub fn present(&self) -> u64 {
        self.present
    }

    /// The bytes of its strings, rounded up to a multiple of 8, and the entries of its lists and
    /// objects.
    pub fn size(&self) -> Option<Spread> {
        self.size
    }

    /// An estimate of how many distinct strings and numbers it held, if it held any.
    pub fn distinct(&self) -> Option<u64> {
        self.distinct
    }

    /// Its numbers, if it held any and they were kept. These are real values and can be sensitive.
    pub fn numbers(&self) -> Option<Spread> {
        self.numbers
    }

    /// The kinds of its strings.
    #[doc(hidden)]
    pub fn kinds(&self) -> &Tally {
        &self.kinds
    }
}

/// The range and middle of some numbers.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Spread {
    pub(super) min: f64,
    pub(super) median: f64,
    pub(super) max: f64,
}

impl Spread {
    /// The least.
    pub fn min(&self) -> f64 {
        self.min
    }

    /// An estimate of the median.
    pub fn median(&self) -> f64 {
        self.median
    }

    /// The greatest.
    pub fn max(&self) -> f64 {
        self.max
    }
}
