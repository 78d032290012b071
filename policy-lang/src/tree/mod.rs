//! The checked syntax tree: every name resolved, every operand of the right kind.
//!
//! It is shared with `policy-eval` and is not public API.

mod attribute;
mod condition;
mod host;
mod literal;
mod operator;
mod path;
mod regex;
mod statement;
mod template;

pub use attribute::{Attribute, Root};
pub use condition::{Check, Condition, Quantifier, Relation, Spliced, Target, Test};
pub use host::{Host, HostPattern};
pub use literal::{Literal, Number};
pub(crate) use operator::Form;
pub use operator::{Operator, Order};
pub use path::{Anchor, Component, PathPattern};
pub use regex::Regex;
pub use statement::{
    Default, Document, Expect, Grouping, Let, Limit, Proviso, Rule, Selector, Statement,
    StatementKind,
};
pub use template::{Piece, Template, Templated};

/// A range of bytes in [`Source::text`](crate::Source::text).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// A value and where it was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

impl Span {
    pub(crate) fn at(start: usize, length: usize) -> Self {
        Self { start: start as u32, end: (start + length) as u32 }
    }
}
