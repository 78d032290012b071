//! Conditions and their tests.

use std::cmp::Ordering;
use std::sync::Arc;

use smol_str::SmolStr;

use super::{Attribute, HostPattern, Literal, Number, PathPattern, Regex, Span, Spanned};

/// A chain of `and` or of `or` is one node, so depth follows nesting and not length.
#[derive(Clone, Debug)]
pub enum Condition {
    Test(Box<Test>),
    Not(Box<Condition>),
    And(Vec<Condition>),
    Or(Vec<Condition>),
}

#[derive(Clone, Debug)]
pub struct Test {
    pub span: Span,
    pub quantifier: Quantifier,
    pub attribute: Spanned<Attribute>,
    /// Written as `!=`, `not in`, `not like` and so on.
    pub negated: bool,
    pub check: Check,
    /// The operand as written; for `has`, the attribute.
    pub operand: Span,
    /// The `let` that the operand names.
    pub binding: Option<SmolStr>,
}

/// How the results of an attribute's leaves combine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantifier {
    /// Neither word was written: leaves that disagree are unsure.
    Unanimous,
    Any,
    All,
}

/// What a test asks of each leaf. Every use of one `let` by one operator shares one `Arc`.
#[derive(Clone, Debug)]
pub enum Check {
    Has,
    Equals(Literal),
    /// Items of one type.
    In(Arc<[Literal]>),
    Compare(Order, Number),
    Like(Arc<[SmolStr]>),
    Matches(Arc<[Regex]>),
    Under(Arc<[PathPattern]>),
    At(Arc<[HostPattern]>),
    /// The operand is another attribute, outside `args`: `args.owner = $user`.
    Relates(Relation, Attribute),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    Equals,
    In,
    Compare(Order),
    Under,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Less,
    AtMost,
    Greater,
    AtLeast,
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
