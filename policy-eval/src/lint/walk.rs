//! The tests of a statement, as they were written.

use policy_lang::tree::{Check, Condition, Document, Literal, Selector, Test};

use crate::rule::selector_of;

/// Each test in order, and whether a match of its operand helps the rule to fire.
pub(super) fn signed_tests(selector: &Selector) -> Vec<(&Test, bool)> {
    fn collect<'a>(condition: &'a Condition, positive: bool, tests: &mut Vec<(&'a Test, bool)>) {
        match condition {
            Condition::Test(test) => tests.push((test, positive != test.negated)),
            Condition::Not(inner) => collect(inner, !positive, tests),
            Condition::And(parts) | Condition::Or(parts) => {
                parts.iter().for_each(|part| collect(part, positive, tests));
            }
        }
    }
    let mut tests = Vec::new();
    selector.when.iter().for_each(|when| collect(when, true, &mut tests));
    selector.unless.iter().for_each(|unless| collect(unless, false, &mut tests));
    tests
}

pub(super) fn tests(selector: &Selector) -> impl Iterator<Item = &Test> {
    signed_tests(selector).into_iter().map(|(test, _)| test)
}

pub(super) fn all_tests(document: &Document) -> impl Iterator<Item = &Test> {
    document.statements.iter().filter_map(selector_of).flat_map(tests)
}

/// The values after `=`, `!=`, `in` or `not in`; none for another operator.
pub(super) fn literals(test: &Test) -> &[Literal] {
    match &test.check {
        Check::Equals(value) => std::slice::from_ref(value),
        Check::In(values) => values,
        _ => &[],
    }
}
