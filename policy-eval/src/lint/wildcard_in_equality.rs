//! `wildcard-in-equality`: after `=` or `in`, `*` is an ordinary character.

use foldhash::HashMap;
use policy_lang::tree::{Check, Literal};

use super::{Context, Lint};
use crate::{walk, wording};

pub(super) const LINT: Lint = Lint {
    name: "wildcard-in-equality",
    summary: "A value after `=` or `in` holds a `*`, which is no wildcard there.",
    check,
};

fn check(context: &mut Context<'_>) {
    let has_star = |value: &&Literal| matches!(value, Literal::String(text) if text.contains('*'));
    // Every use of a `let` shares one list.
    let mut starred = HashMap::default();
    for test in walk::all_tests(&context.layer.document) {
        let (value, written) = match test.check.plain() {
            Check::Equals(value) => (Some(value).filter(has_star), ["=", "!="]),
            Check::In(list) => {
                let value = starred.entry(list.as_ptr());
                (*value.or_insert_with(|| list.iter().find(has_star)), ["in", "not in"])
            }
            _ => continue,
        };
        let Some(value) = value else { continue };
        let [plain, negated] = written;
        let (operator, not) = if test.negated { (negated, "not ") } else { (plain, "") };
        context.warn(
            test.operand,
            format!("after `{operator}`, the `*` in {} is only a star", wording::literal(value)),
            format!("for a wildcard write `{not}like`, or `{not}under` for paths and `{not}at` for hosts"),
        );
    }
}
