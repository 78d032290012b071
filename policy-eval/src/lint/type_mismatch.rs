//! `type-mismatch`: nothing is coerced, so a test against another type is unsure on every call.

use policy_lang::Root;
use policy_lang::tree::{Check, Relation, Target, Test};

use super::subject::Role;
use super::{Context, Lint};
use crate::catalog::{Found, Kinds};

pub(super) const LINT: Lint = Lint {
    name: "type-mismatch",
    summary: "A test or a sum needs a type that the argument never has.",
    check,
};

fn check(context: &mut Context<'_>) {
    for subject in context.subjects {
        for mention in &subject.mentions {
            let Found::Taken(values) = &mention.found else { continue };
            let (needed, span, user) = match mention.role {
                Role::Tested(it) => (needed(it.test), it.span, "this test"),
                Role::Summed => (Some(Kinds::NUMBER), mention.span, "`of`"),
                Role::Grouped => continue,
            };
            let held = values.kinds();
            let Some(needed) = needed.filter(|&it| held != Kinds::NONE && !held.meets(it)) else {
                continue;
            };
            let message = format!(
                "{user} needs {needed}, but {} is {held} in {}",
                mention.name(),
                subject.tool_names()
            );
            let help = match mention.role {
                _ if held == Kinds::OBJECT => "name one of the object's keys",
                Role::Summed => "every call would be past the limit: sum a number, or drop `of`",
                _ if held.meets(Kinds::STRING) => {
                    "nothing is coerced: write `=`, `in` or `like`, with the value in quotes"
                }
                _ if held.meets(Kinds::NUMBER) => {
                    "nothing is coerced: compare it with a number, without quotes"
                }
                _ => "nothing is coerced: write `= true` or `= false`, without quotes",
            };
            context.warn(span, message, help.into());
        }
    }
}

fn needed(test: &Test) -> Option<Kinds> {
    match &test.check {
        _ if matches!(test.target.value, Target::Count(_)) => None,
        Check::Has => None,
        Check::Equals(_) | Check::In(_) => test.check.literals().first().map(Kinds::comparable),
        Check::Compare(..) | Check::Relates(Relation::Compare(_), _) => Some(Kinds::NUMBER),
        Check::Relates(Relation::Equals | Relation::In, other) => match other.root {
            Root::Claims | Root::Context => None,
            Root::Tool => Some(Kinds::BOOLEAN),
            _ => Some(Kinds::STRING),
        },
        Check::Like(_)
        | Check::Matches(_)
        | Check::Under(_)
        | Check::At(_)
        | Check::Runs(_)
        | Check::Templated(_)
        | Check::Relates(Relation::Under, _) => Some(Kinds::STRING),
    }
}
