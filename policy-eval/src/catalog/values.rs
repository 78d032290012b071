//! The values that an argument's leaves can have. A list counts as its items, and null as none.

use std::fmt;

use foldhash::HashSet;
use policy_lang::tree::Literal;

use crate::wording;

/// A set of JSON types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Kinds(u8);

impl Kinds {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const STRING: Self = Self(1);
    pub(crate) const BOOLEAN: Self = Self(2);
    pub(crate) const OBJECT: Self = Self(4);
    pub(super) const INTEGER: Self = Self(8);
    const FRACTION: Self = Self(16);
    pub(crate) const NUMBER: Self = Self::INTEGER.with(Self::FRACTION);
    pub(super) const ALL: Self = Self(31);

    pub(crate) fn of(value: &Literal) -> Self {
        match value {
            Literal::Number(number) if number.to_f64().fract() == 0.0 => Self::INTEGER,
            Literal::Number(_) => Self::FRACTION,
            Literal::String(_) => Self::STRING,
            Literal::Bool(_) => Self::BOOLEAN,
        }
    }

    /// The types that can be compared with a value.
    pub(crate) fn comparable(value: &Literal) -> Self {
        if matches!(value, Literal::Number(_)) { Self::NUMBER } else { Self::of(value) }
    }

    pub(crate) const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn meets(self, other: Self) -> bool {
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
pub(crate) struct Values {
    /// The types of which any value will do.
    pub(crate) free: Kinds,
    pub(crate) listed: HashSet<Literal>,
}

impl Values {
    pub(crate) fn any(free: Kinds) -> Self {
        Self { free, listed: HashSet::default() }
    }

    pub(crate) fn none() -> Self {
        Self::any(Kinds::NONE)
    }

    pub(crate) fn kinds(&self) -> Kinds {
        self.listed.iter().map(Kinds::of).fold(self.free, Kinds::with)
    }

    pub(crate) fn admits(&self, value: &Literal) -> bool {
        self.free.meets(Kinds::of(value)) || self.listed.contains(value)
    }

    pub(crate) fn or(mut self, other: Self) -> Self {
        self.free = self.free.with(other.free);
        self.listed.extend(other.listed);
        self
    }

    pub(super) fn and(&self, other: &Self) -> Self {
        let either = self.listed.iter().chain(&other.listed);
        let listed = either.filter(|it| self.admits(it) && other.admits(it)).cloned().collect();
        Self { free: Kinds(self.free.0 & other.free.0), listed }
    }

    pub(crate) fn sorted(&self) -> Vec<&Literal> {
        let mut listed: Vec<_> = self.listed.iter().collect();
        listed.sort_by_cached_key(|value| wording::literal(value));
        listed
    }

    /// The listed values, for a message.
    pub(crate) fn choices(&self) -> String {
        wording::list(self.sorted().into_iter().map(wording::literal), "or")
    }
}
