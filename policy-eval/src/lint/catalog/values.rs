//! The values that an argument's leaves can have. A list counts as its items, and null as none.

use std::fmt;

use foldhash::HashSet;
use policy_lang::tree::Literal;

use crate::lint::wording;

/// A set of JSON types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::lint) struct Kinds(u8);

impl Kinds {
    pub(in crate::lint) const NONE: Self = Self(0);
    pub(in crate::lint) const STRING: Self = Self(1);
    pub(in crate::lint) const BOOLEAN: Self = Self(2);
    pub(in crate::lint) const OBJECT: Self = Self(4);
    pub(super) const INTEGER: Self = Self(8);
    const FRACTION: Self = Self(16);
    pub(in crate::lint) const NUMBER: Self = Self::INTEGER.with(Self::FRACTION);
    pub(super) const ALL: Self = Self(31);

    pub(in crate::lint) fn of(value: &Literal) -> Self {
        match value {
            Literal::Number(number) if number.to_f64().fract() == 0.0 => Self::INTEGER,
            Literal::Number(_) => Self::FRACTION,
            Literal::String(_) => Self::STRING,
            Literal::Bool(_) => Self::BOOLEAN,
        }
    }

    /// The types that can be compared with a value.
    pub(in crate::lint) fn comparable(value: &Literal) -> Self {
        if matches!(value, Literal::Number(_)) { Self::NUMBER } else { Self::of(value) }
    }

    pub(in crate::lint) const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(in crate::lint) fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl fmt::Display for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = if self.meets(Self::FRACTION) { "a number" } else { "an integer" };
        let names = [
            (Self::STRING, "a string"),
            (Self::NUMBER, number),
            (Self::BOOLEAN, "a boolean"),
            (Self::OBJECT, "an object"),
        ];
        let held = names.into_iter().filter(|(kind, _)| self.meets(*kind)).map(|(_, name)| name);
        f.write_str(&held.collect::<Vec<_>>().join(" or "))
    }
}

#[derive(Clone, Debug)]
pub(in crate::lint) struct Values {
    /// The types of which any value will do.
    pub(in crate::lint) free: Kinds,
    pub(in crate::lint) listed: HashSet<Literal>,
}

impl Values {
    pub(super) fn any(free: Kinds) -> Self {
        Self { free, listed: HashSet::default() }
    }

    pub(in crate::lint) fn none() -> Self {
        Self::any(Kinds::NONE)
    }

    pub(in crate::lint) fn kinds(&self) -> Kinds {
        self.listed.iter().map(Kinds::of).fold(self.free, Kinds::with)
    }

    pub(in crate::lint) fn admits(&self, value: &Literal) -> bool {
        self.free.meets(Kinds::of(value)) || self.listed.contains(value)
    }

    pub(in crate::lint) fn or(mut self, other: Self) -> Self {
        self.free = self.free.with(other.free);
        self.listed.extend(other.listed);
        self
    }

    pub(super) fn and(&self, other: &Self) -> Self {
        let either = self.listed.iter().chain(&other.listed);
        let listed = either.filter(|it| self.admits(it) && other.admits(it)).cloned().collect();
        Self { free: Kinds(self.free.0 & other.free.0), listed }
    }

    /// The listed values, for a message.
    pub(in crate::lint) fn choices(&self) -> String {
        let mut choices: Vec<_> = self.listed.iter().map(wording::literal).collect();
        choices.sort_unstable();
        wording::list(choices.into_iter(), "or")
    }
}
