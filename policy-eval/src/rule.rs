//! A statement that takes part in decisions.

use std::fmt;
use std::sync::{Arc, OnceLock};

use policy_lang::Verdict;
use policy_lang::tree::{Document, Proviso, Selector, Spanned, Statement, StatementKind};
use serde::ser::{Serialize, SerializeStruct, Serializer};
use smol_str::SmolStr;

use crate::charge::Identity;
use crate::condition::{ALWAYS, Compiler, ConditionId};
use crate::matching::Glob;

/// The channel of an ask that names none.
pub(crate) const DEFAULT_CHANNEL: &str = "default";

/// A rule, default or limit of a compiled policy. It serializes as `file`, `line` and `text`.
pub struct Rule {
    pub(crate) document: Arc<Document>,
    pub(crate) statement: u32,
    pub(crate) layer: u32,
    pub(crate) index: u32,
    pub(crate) kind: RuleKind,
    pub(crate) verdict: Verdict,
    pub(crate) proviso: Option<Proviso>,
    pub(crate) condition: ConditionId,
    /// True for the actions that `except` leaves.
    pub(crate) not_excepted: ConditionId,
    /// Made when first asked for, as most rules are never shown.
    pub(crate) text: OnceLock<Box<str>>,
    /// For a limit, made when it is first charged.
    pub(crate) identity: OnceLock<Box<Identity>>,
}

/// The sort of statement that a [`Rule`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RuleKind {
    /// `allow`, `ask` or `deny`.
    Rule,
    /// `default`, plain or with `for`.
    Default,
    /// `limit`.
    Limit,
}

impl Rule {
    /// The name that its layer was compiled under.
    pub fn file(&self) -> &str {
        self.document.source.name()
    }

    /// Its layer, counted from 0.
    pub fn layer(&self) -> usize {
        self.layer as usize
    }

    /// The line that it starts on, counted from 1.
    pub fn line(&self) -> u32 {
        self.written().map_or(0, |statement| statement.line)
    }

    /// The statement on one line, without comments.
    pub fn text(&self) -> &str {
        self.text.get_or_init(|| {
            let text = self.written().map(|it| self.document.source.one_line(it.span));
            text.unwrap_or_default().into()
        })
    }

    /// Whether it is a rule, a default or a limit.
    pub fn kind(&self) -> RuleKind {
        self.kind
    }

    /// Its verdict; for a limit, that of a call past it.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// Its `because`.
    pub fn reason(&self) -> Option<&str> {
        match &self.written()?.kind {
            StatementKind::Rule(rule) => rule.because.as_deref(),
            StatementKind::Limit(limit) => limit.because.as_deref(),
            _ => None,
        }
    }

    /// Who approves, if it can ask: its `via`, or else `default`.
    pub fn channel(&self) -> Option<&str> {
        let via = match &self.written()?.kind {
            StatementKind::Rule(rule) => rule.via.as_ref().map(|via| via.value.as_str()),
            _ => None,
        };
        (self.verdict == Verdict::Ask || self.proviso.is_some())
            .then(|| via.unwrap_or(DEFAULT_CHANNEL))
    }

    /// Its place among its layer's rules.
    #[doc(hidden)]
    pub fn index(&self) -> usize {
        self.index as usize
    }

    /// Its action patterns, without those after `except`.
    #[doc(hidden)]
    pub fn patterns(&self) -> impl Iterator<Item = &str> {
        self.actions().iter().map(|pattern| pattern.value.as_str())
    }

    /// Whether it can keep a call from a default deny.
    pub(crate) fn grants(&self) -> bool {
        self.kind == RuleKind::Rule && self.verdict != Verdict::Deny && self.proviso.is_none()
    }

    pub(crate) fn tests_resource(&self) -> bool {
        let tests = self.selector().into_iter().flat_map(crate::walk::tests);
        tests.flat_map(|it| it.target.value.attributes()).any(|it| it.root == crate::Root::Resource)
    }

    pub(crate) fn selector(&self) -> Option<&Selector> {
        self.written().and_then(selector_of)
    }

    pub(crate) fn written(&self) -> Option<&Statement> {
        self.document.statements.get(self.statement as usize)
    }

    /// Its action patterns; none for the plain default.
    pub(crate) fn actions(&self) -> &[Spanned<SmolStr>] {
        self.written().map_or(&[], actions_of)
    }
}

/// Whether an action pattern matches an action.
#[doc(hidden)]
pub fn pattern_matches(pattern: &str, action: &str) -> bool {
    Glob::new(pattern).matches(action)
}

/// Whether either pattern matches the other's text.
#[doc(hidden)]
pub fn either_matches(pattern: &str, other: &str) -> bool {
    pattern_matches(pattern, other) || pattern_matches(other, pattern)
}

pub(crate) fn selector_of(statement: &Statement) -> Option<&Selector> {
    match &statement.kind {
        StatementKind::Rule(rule) => Some(&rule.selector),
        StatementKind::Limit(limit) => Some(&limit.selector),
        _ => None,
    }
}

/// The statement's condition, and one that is true for the actions that `except` leaves.
pub(crate) fn compile_selector<'d>(
    statement: &'d Statement,
    compiler: &mut Compiler<'d>,
) -> (ConditionId, ConditionId) {
    let Some(selector) = selector_of(statement) else { return (ALWAYS, ALWAYS) };
    let condition = compiler.selector(selector);
    if selector.except.is_empty() {
        return (condition, ALWAYS);
    }
    let excepted = compiler.action(selector.except.iter().map(|pattern| &pattern.value));
    (condition, compiler.not(excepted))
}

pub(crate) fn actions_of(statement: &Statement) -> &[Spanned<SmolStr>] {
    match &statement.kind {
        StatementKind::Default(default) => &default.actions,
        _ => selector_of(statement).map_or(&[], |selector| &selector.actions),
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}:{} {:?}", self.file(), self.line(), self.text())
    }
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut rule = serializer.serialize_struct("Rule", 3)?;
        rule.serialize_field("file", self.file())?;
        rule.serialize_field("line", &self.line())?;
        rule.serialize_field("text", self.text())?;
        rule.end()
    }
}
