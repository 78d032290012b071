//! `redundant-rule`: another rule of the same verdict and channel fires whenever this one does.
//!
//! Such a rule often looks like a restriction, and is none: beside `allow git.*`, the rule
//! `allow git.push where user = ana` keeps nobody out. A deny that repeats the default is fine.

use super::{Context, Lint};
use crate::analysis::{Cover, Liveness};
use crate::{RuleKind, Verdict};

pub(super) const LINT: Lint = Lint {
    name: "redundant-rule",
    summary: "Another rule with the same verdict and channel covers this one.",
    check,
};

fn check(context: &mut Context<'_>) {
    let (layer, analysis) = (context.layer, context.analysis);
    for rule in layer.rules.iter().filter(|rule| rule.kind == RuleKind::Rule) {
        let Some(span) = rule.written().map(|statement| statement.span) else { continue };
        // `dead-rule` speaks for the rules that are not known to be live.
        let is_live = || matches!(analysis.liveness(rule), Liveness::Live);
        match analysis.cover(rule) {
            Cover::By(other) if is_live() => {
                let (verdict, line) = (rule.verdict, other.line());
                let message = format!(
                    "this rule changes no verdict: the `{verdict}` on line {line} fires whenever it does"
                );
                let narrow = if verdict == Verdict::Allow { "restrict access" } else { "matter" };
                let help = format!("remove it; if it was meant to {narrow}, narrow line {line}");
                context.warn(span, message, help);
            }
            Cover::Undecided if is_live() => {
                context.undecided(
                    span,
                    "could not work out whether another rule covers this one".into(),
                );
            }
            _ => {}
        }
    }
}
