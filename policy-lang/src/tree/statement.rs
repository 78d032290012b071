//! A file and its statements.

use std::time::Duration;

use smol_str::SmolStr;

use super::{Attribute, Condition, Number, Span, Spanned};
use crate::{Source, Verdict};

/// One policy file with no errors in it.
#[derive(Clone, Debug)]
pub struct Document {
    pub source: Source,
    pub statements: Vec<Statement>,
    /// The plain strings after `=`, `in` or `like` that hold a `$` or a `{`.
    pub strings_with_sigils: Vec<Spanned<SmolStr>>,
    /// The patterns after `runs`, which are still to be checked as commands.
    pub command_patterns: Vec<Spanned<SmolStr>>,
}

#[derive(Clone, Debug)]
pub struct Statement {
    /// From the keyword to the last token, without a trailing comment.
    pub span: Span,
    /// The line of the keyword, counted from 1.
    pub line: u32,
    pub kind: StatementKind,
}

#[derive(Clone, Debug)]
pub enum StatementKind {
    Default(Default),
    Let(Let),
    Rule(Rule),
    Limit(Box<Limit>),
    Expect(Expect),
}

#[derive(Clone, Debug)]
pub struct Default {
    pub verdict: Verdict,
    /// Empty for the plain `default`.
    pub actions: Vec<Spanned<SmolStr>>,
}

/// A definition. Its value is already in each test that uses it.
#[derive(Clone, Debug)]
pub struct Let {
    pub name: Spanned<SmolStr>,
    /// By a statement that is no `let`, or by a `let` that is used.
    pub is_used: bool,
}

/// The calls that a rule or a limit speaks of.
#[derive(Clone, Debug)]
pub struct Selector {
    /// Action patterns, unquoted. Only `*` is special.
    pub actions: Vec<Spanned<SmolStr>>,
    pub except: Vec<Spanned<SmolStr>>,
    /// The condition after `where`.
    pub when: Option<Condition>,
    pub unless: Option<Condition>,
    /// Where its last token ends.
    pub end: u32,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub verdict: Verdict,
    pub selector: Selector,
    pub proviso: Option<Proviso>,
    pub via: Option<Spanned<SmolStr>>,
    pub because: Option<SmolStr>,
}

/// What follows a rule's `if`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Proviso {
    /// `ask … if allowed` grants nothing.
    Allowed,
    /// `deny … if unsure ask` denies only when it is true.
    UnsureAsk,
}

#[derive(Clone, Debug)]
pub struct Limit {
    pub selector: Selector,
    /// Zero or more.
    pub to: Number,
    pub of: Option<Spanned<Attribute>>,
    pub per: Option<Duration>,
    pub by: Vec<Spanned<Grouping>>,
    /// Ask or deny.
    pub otherwise: Verdict,
    pub because: Option<SmolStr>,
}

/// One item after `by`.
#[derive(Clone, Debug, PartialEq)]
pub enum Grouping {
    Action,
    Attribute(Attribute),
}

#[derive(Clone, Debug)]
pub struct Expect {
    pub verdict: Verdict,
    /// The call as a JSON request: `action`, and each `with` value at its attribute's path.
    pub request: serde_json::Value,
    pub action: Spanned<SmolStr>,
    /// Each attribute that is given, with the span of its name or of the `$name` that gives it.
    pub given: Vec<Spanned<Attribute>>,
    /// Those after `via`.
    pub channels: Option<Vec<SmolStr>>,
}
