//! The tests of a statement, as they were written.

use policy_lang::tree::{Condition, Document, Selector, Span, Test};

use crate::rule::selector_of;

/// A test where a statement uses it.
#[derive(Clone, Copy)]
pub(crate) struct Use<'a> {
    pub(crate) test: &'a Test,
    /// Whether its being true helps the statement to fire.
    pub(crate) helps: bool,
    /// In the statement: the test's own span, or that of the `$name` that leads to it.
    pub(crate) span: Span,
}

impl Use<'_> {
    /// Whether a match of its operand helps the statement to fire.
    pub(crate) fn match_helps(&self) -> bool {
        self.helps != self.test.negated
    }

    /// The span of a part of the test, unless that lies in a `let`.
    pub(crate) fn place(&self, part: Span) -> Span {
        if self.span == self.test.span { part } else { self.span }
    }
}

/// Each test in order.
pub(crate) fn uses(selector: &Selector) -> Vec<Use<'_>> {
    fn collect<'a>(
        condition: &'a Condition,
        helps: bool,
        name: Option<Span>,
        uses: &mut Vec<Use<'a>>,
    ) {
        match condition {
            Condition::Test(test) => {
                uses.push(Use { test, helps, span: name.unwrap_or(test.span) })
            }
            Condition::Not(inner) => collect(inner, !helps, name, uses),
            Condition::Named(named) => {
                collect(&named.value, helps, name.or(Some(named.span)), uses)
            }
            Condition::And(parts) | Condition::Or(parts) => {
                parts.iter().for_each(|part| collect(part, helps, name, uses));
            }
        }
    }
    let mut uses = Vec::new();
    selector.when.iter().for_each(|when| collect(when, true, None, &mut uses));
    selector.unless.iter().for_each(|unless| collect(unless, false, None, &mut uses));
    uses
}

pub(crate) fn tests(selector: &Selector) -> impl Iterator<Item = &Test> {
    uses(selector).into_iter().map(|it| it.test)
}

pub(crate) fn all_tests(document: &Document) -> impl Iterator<Item = &Test> {
    document.statements.iter().filter_map(selector_of).flat_map(tests)
}
