//! Calls whose verdict differs.
//!
//! The stricter verdict comes from a rule that fires, which the lenient policy must then lack; or
//! from a default. The lenient policy then has a rule of its own that is true, or another default.

use policy_lang::Verdict;

use super::{ChangeKind, Search, TIGHTENINGS};
use crate::analysis::goal::{Goal, Level};
use crate::{RuleKind, Truth};

pub(super) fn find(search: &mut Search<'_, '_>) {
    let (strict, lenient) = (&search.strict.index, &search.lenient.index);
    let by_default = |verdict| {
        Goal::All(vec![Goal::Default(strict, verdict..=verdict), Goal::no_rule_is_true(strict)])
    };
    let lines = search.strict.own.iter().map(|line| (line, true));
    for (&line, is_stricts) in lines.chain(search.lenient.own.iter().map(|line| (line, false))) {
        for (low, high) in TIGHTENINGS {
            let mut goals = match (line.rule.kind, is_stricts) {
                (RuleKind::Rule, true)
                    if let Some(least) = Level::Fires.least(line.rule, &(high..=high)) =>
                {
                    vec![Goal::applies(strict, line.rule, least)]
                }
                (RuleKind::Rule, false) if line.rule.grants() && line.rule.verdict <= low => {
                    vec![Goal::applies(lenient, line.rule, Truth::True), by_default(high)]
                }
                (RuleKind::Default, _) => vec![
                    Goal::Default(lenient, Verdict::Allow..=low),
                    Goal::no_rule_is_true(lenient),
                    by_default(high),
                ],
                _ => continue,
            };
            goals.extend([Goal::verdict_is(lenient, low), Goal::verdict_is(strict, high)]);
            search.look(line, ChangeKind::Verdict, goals);
        }
    }
}
