//! `dead-rule`: a rule that can never fire, or that stricter rules always outrank.
//!
//! The classic is `allow refund where args.amount <= 50` beside `ask refund`, from an author who
//! expects the first match to win. The fix is an exception on the stricter rule.

use policy_lang::tree::{Condition, Span};

use super::{Context, Lint};
use crate::analysis::Liveness;
use crate::{Rule, RuleKind, Verdict};

pub(super) const LINT: Lint = Lint {
    name: "dead-rule",
    summary: "A rule can never fire, or stricter rules always outrank it.",
    check,
};

const MOST_LINES_NAMED: usize = 8;

fn check(context: &mut Context<'_>) {
    let (layer, analysis) = (context.layer, context.analysis);
    for rule in layer.rules.iter().filter(|rule| rule.kind == RuleKind::Rule) {
        let Some(span) = rule.written().map(|statement| statement.span) else { continue };
        let (message, help) = match analysis.liveness(rule) {
            Liveness::Live => continue,
            Liveness::Undecided => {
                let exception = "; if it is meant as an exception to a stricter rule, write that on the stricter rule, with `unless`";
                let advice = if rule.verdict == Verdict::Allow { exception } else { "" };
                context.undecided(span, format!("could not work out whether this rule can decide{advice}"));
                continue;
            }
            Liveness::NeverFires => (
                "this rule can never fire: no call passes all of its tests".to_owned(),
                "look for tests that contradict each other, an `and` that should be `or`, or an \
                 `except` that takes away every action; or remove the rule"
                    .to_owned(),
            ),
            Liveness::NothingAllowed => (
                "this rule never decides: it says `if allowed`, and nothing allows the calls that it asks about".to_owned(),
                "add an `allow` for them, or remove `if allowed` to grant them after approval".to_owned(),
            ),
            Liveness::Outranked(stricter) => (outranked(&stricter), exception(rule, &stricter)),
        };
        context.warn(span, message, help);
    }
}

fn outranked(stricter: &[&Rule]) -> String {
    let cause = if let [only] = stricter {
        format!("the `{}` on line {} fires", only.verdict, only.line())
    } else {
        let lines = stricter.iter().take(MOST_LINES_NAMED).map(|rule| rule.line().to_string());
        let more = if stricter.len() > MOST_LINES_NAMED { ", …" } else { "" };
        format!("a stricter rule fires (lines {}{more})", lines.collect::<Vec<_>>().join(", "))
    };
    format!("this rule never decides: whenever it fires, {cause}, and the strictest wins")
}

fn exception(rule: &Rule, stricter: &[&Rule]) -> String {
    let ([other], Some(own)) = (stricter, rule.selector()) else {
        return "order does not matter: narrow the stricter rules with `unless` or `except`, or \
                remove this one"
            .to_owned();
    };
    let same_actions = rule.patterns().eq(other.patterns());
    let addition = match (&own.when, &own.unless) {
        (Some(when), None) => {
            let word = if other.selector().is_some_and(|it| it.unless.is_some()) {
                "or"
            } else {
                "unless"
            };
            format!("`{word} {}`", condition_text(rule, when))
        }
        (None, None) if !same_actions => {
            format!("`except {}`", rule.patterns().map(spelled).collect::<Vec<_>>().join(", "))
        }
        _ => "an `unless`".to_owned(),
    };
    let line = other.line();
    format!(
        "order does not matter: to make an exception, add {addition} to line {line}; or remove this rule"
    )
}

fn spelled(pattern: &str) -> String {
    let plain = pattern.contains('.')
        && !pattern.starts_with("//")
        && pattern.chars().all(|it| it.is_alphanumeric() || "_-.:/*".contains(it));
    if plain { pattern.to_owned() } else { policy_lang::quote(pattern) }
}

/// The tree keeps no span for a group, so a condition is written out from its tests.
fn condition_text(rule: &Rule, condition: &Condition) -> String {
    let text = |span: Span| rule.document.source.one_line(span);
    let grouped = |part: &Condition| match part {
        Condition::And(_) | Condition::Or(_) => format!("({})", condition_text(rule, part)),
        _ => condition_text(rule, part),
    };
    match condition {
        Condition::Test(test) => text(test.span),
        Condition::Named(named) => text(named.span),
        Condition::Not(inner) => format!("not {}", grouped(inner)),
        Condition::And(parts) => parts.iter().map(grouped).collect::<Vec<_>>().join(" and "),
        Condition::Or(parts) => parts.iter().map(grouped).collect::<Vec<_>>().join(" or "),
    }
}
