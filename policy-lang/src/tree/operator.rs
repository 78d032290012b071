//! The one table of operators. A test holds the two grammars to it.

use std::cmp::Ordering;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Equals,
    Compare(Order),
    In,
    Like,
    Matches,
    Under,
    At,
    /// It has no left side, so it is not in the table.
    Runs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// A form that only some operators go with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    /// `$user` on the right.
    Attribute,
    Template,
    IgnoringCase,
    /// `args.*` on the left.
    Everything,
    Count,
}

/// Each spelling, with the forms that it goes with. An operator's usual spelling comes first.
const OPERATORS: [(&str, Operator, &[Form]); 12] = {
    use Form::*;
    const EQUALITY: &[Form] = &[Attribute, Template, IgnoringCase, Count];
    [
        ("=", Operator::Equals, EQUALITY),
        ("==", Operator::Equals, EQUALITY),
        ("!=", Operator::Equals, EQUALITY),
        ("<", Operator::Compare(Order::Less), &[Attribute, Count]),
        ("<=", Operator::Compare(Order::AtMost), &[Attribute, Count]),
        (">", Operator::Compare(Order::Greater), &[Attribute, Count]),
        (">=", Operator::Compare(Order::AtLeast), &[Attribute, Count]),
        ("in", Operator::In, &[Attribute, Template, IgnoringCase]),
        ("like", Operator::Like, &[Template, IgnoringCase, Everything]),
        ("matches", Operator::Matches, &[Everything]),
        ("under", Operator::Under, &[Attribute, Template]),
        ("at", Operator::At, &[]),
    ]
};

impl Operator {
    pub(crate) fn read(text: &str) -> Option<Self> {
        OPERATORS.iter().find(|(word, ..)| word.eq_ignore_ascii_case(text)).map(|row| row.1)
    }

    /// Stored totals are found by this, so it never changes.
    pub fn spelling(self) -> &'static str {
        OPERATORS.iter().find(|row| row.1 == self).map_or("runs", |row| row.0)
    }

    /// Every spelling that the formatter keeps.
    pub fn spellings() -> impl Iterator<Item = &'static str> {
        OPERATORS.iter().map(|row| row.0).filter(|word| *word != "==")
    }

    /// The operators that are words, and so are negated by `not`.
    pub fn words() -> impl Iterator<Item = &'static str> {
        Self::spellings().filter(|word| word.starts_with(char::is_alphabetic))
    }

    pub(crate) fn goes_with(self, form: Form) -> bool {
        OPERATORS.iter().any(|row| row.1 == self && row.2.contains(&form))
    }

    /// The spellings that go with a form.
    pub(crate) fn of_form(form: Form) -> impl Iterator<Item = &'static str> {
        Self::spellings().filter(move |it| Self::read(it).is_some_and(|it| it.goes_with(form)))
    }
}

impl Order {
    /// Whether a leaf that compares so with the operand passes.
    #[inline]
    pub fn accepts(self, leaf: Ordering) -> bool {
        match self {
            Self::Less => leaf.is_lt(),
            Self::AtMost => leaf.is_le(),
            Self::Greater => leaf.is_gt(),
            Self::AtLeast => leaf.is_ge(),
        }
    }
}
