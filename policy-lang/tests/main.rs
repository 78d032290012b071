//! Tests of the parser, the checker and their diagnostics.
#![cfg(test)]

mod assignments;
mod bounds;
mod diagnostics;
mod format;
mod format_properties;
mod names;
mod numbers;
mod patterns;
mod properties;
mod saved_files;
mod statements;

use policy_lang::tree::{Condition, Document, Rule, StatementKind, Test};
use policy_lang::{Diagnostic, parse};

fn document(text: &str) -> Document {
    parse("test.policy", text).unwrap_or_else(|errors| panic!("{}", errors[0]))
}

fn errors(text: &str) -> Vec<Diagnostic> {
    parse("test.policy", text).err().unwrap_or_default()
}

fn codes(text: &str) -> Vec<&'static str> {
    errors(text).iter().map(Diagnostic::code).collect()
}

fn rules(text: &str) -> Vec<Rule> {
    let rule = |kind| match kind {
        StatementKind::Rule(rule) => Some(rule),
        _ => None,
    };
    document(text).statements.into_iter().filter_map(|statement| rule(statement.kind)).collect()
}

fn only_test(rule: Rule) -> Test {
    match rule.selector.when {
        Some(Condition::Test(test)) => *test,
        other => panic!("not one test: {other:?}"),
    }
}

fn test(condition: &str) -> Test {
    only_test(rules(&format!("allow a where {condition}")).remove(0))
}
