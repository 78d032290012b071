//! `granting-ask`: an `ask` that looks like an extra check on an `allow` also grants calls.
//!
//! Beside `allow k8s.scale where args.env = dev`, the rule `ask k8s.scale where args.replicas > 20`
//! lets anybody scale production, given an approval.

use foldhash::HashSet;
use policy_lang::tree::{
    Check, Condition, Literal, Operator, Quantifier, Root, Span, Target, Test,
};
use policy_lang::{Fix, Verdict};

use super::{Context, Lint};
use crate::analysis::{Escapes, Search};
use crate::{Rule, walk, wording};

pub(super) const LINT: Lint = Lint {
    name: "granting-ask",
    summary: "An `ask` that narrows an `allow` also grants calls that nothing else does.",
    check,
};

fn check(context: &mut Context<'_>) {
    let (layer, escapes) = (context.layer, context.escapes);
    let mut suspects = Vec::new();
    for ask in layer.rules.iter().filter(|rule| rule.grants() && rule.verdict == Verdict::Ask) {
        if !matches!(escapes.granted_by(ask, |it| it.verdict == Verdict::Allow), Search::None) {
            match narrowed(ask, escapes) {
                Ok(allow) => suspects.extend(allow.map(|allow| (ask, allow))),
                Err(Undecided) => note(context, ask),
            }
        }
    }
    // Two such asks must not each pass for what grants the other's calls.
    let places: HashSet<_> = suspects.iter().map(|(ask, _)| ask.index()).collect();
    for (ask, allow) in suspects {
        let example = match escapes.granted_by(ask, |it| !places.contains(&it.index())) {
            Search::Found(call) => format!(", such as {}", wording::request(&call)),
            Search::Undecided if is_open(ask, allow) => String::new(),
            Search::Undecided => {
                note(context, ask);
                continue;
            }
            Search::None => continue,
        };
        let (Some(statement), Some(selector)) = (ask.written(), ask.selector()) else { continue };
        let line = allow.line();
        context.warn_with_fix(
            statement.span,
            format!("this `ask` also grants calls that the `allow` on line {line} does not{example}"),
            "add `if allowed` to ask only about what is allowed; if it is meant to grant, say so with `# gavel: ignore granting-ask`".into(),
            Some(Fix {
                title: "Add `if allowed`".into(),
                span: Span { start: selector.end, end: selector.end },
                replacement: " if allowed".into(),
            }),
        );
    }
}

fn note(context: &mut Context<'_>, ask: &Rule) {
    if let Some(statement) = ask.written() {
        context.undecided(statement.span, "could not work out what this `ask` grants".into());
    }
}

pub(super) struct Undecided;

/// An allow that the ask looks like an extra check on.
pub(super) fn narrowed<'p>(
    ask: &Rule,
    escapes: &Escapes<'p>,
) -> Result<Option<&'p Rule>, Undecided> {
    let (mut result, own) = (Ok(None), equalities(ask));
    for allow in escapes.allows_near(ask) {
        if escapes.is_exhausted() {
            return Err(Undecided);
        }
        let differs =
            |(target, value): &(_, _)| own.iter().any(|it| it.0 == *target && it.1 != *value);
        if equalities(allow).iter().any(differs) || pins_all(ask, allow) {
            continue;
        }
        match escapes.shared(ask, allow) {
            Search::Found(_) => return Ok(Some(allow)),
            Search::Undecided if is_open(ask, allow) => return Ok(Some(allow)),
            Search::Undecided => result = Err(Undecided),
            Search::None => {}
        }
    }
    result
}

fn tests(rule: &Rule) -> Vec<&Test> {
    rule.selector().into_iter().flat_map(walk::tests).collect()
}

/// The plain `=` tests that the rule needs. They tell most rules of a crowd apart at no cost.
fn equalities(rule: &Rule) -> Vec<(&Target, &Literal)> {
    let parts = match rule.selector().and_then(|selector| selector.when.as_ref()) {
        Some(Condition::And(parts)) => parts.as_slice(),
        other => other.map(std::slice::from_ref).unwrap_or_default(),
    };
    let equalities = parts.iter().filter_map(|part| match part {
        Condition::Test(test) if let Check::Equals(value) = &test.check => {
            let is_plain =
                !test.negated && !test.ignores_case && test.quantifier != Quantifier::Any;
            is_plain.then_some((&test.target.value, value))
        }
        _ => None,
    });
    equalities.collect()
}

/// Whether a regular expression is in play, and the ask does not repeat the allow's tests.
fn is_open(ask: &Rule, allow: &Rule) -> bool {
    let (asked, allowed) = (tests(ask), tests(allow));
    let is_repeated = |test: &&Test| {
        asked.iter().any(|it| (&it.target.value, &it.check) == (&test.target.value, &test.check))
    };
    asked.iter().chain(&allowed).any(|test| matches!(test.check, Check::Matches(_)))
        && (allowed.is_empty() || !allowed.iter().all(is_repeated))
}

/// An ask that names its own values for all that the allow tests is a grant of its own.
fn pins_all(ask: &Rule, allow: &Rule) -> bool {
    let Some(when) = ask.selector().and_then(|selector| selector.when.as_ref()) else {
        return false;
    };
    let is_pinned = |test: &&Test| {
        let target = &test.target.value;
        target.attributes().iter().all(|it| it.root == Root::Args) && pins(when, target)
    };
    let allowed = tests(allow);
    !allowed.is_empty() && allowed.iter().all(is_pinned)
}

fn pins(condition: &Condition, target: &Target) -> bool {
    match condition {
        Condition::Test(test) if test.target.value == *target && !test.negated => {
            match test.check.plain() {
                Check::Like(patterns) => !patterns.iter().any(|pattern| pattern.starts_with('*')),
                other => {
                    matches!(other.operator(), Some(Operator::Equals | Operator::In | Operator::At))
                }
            }
        }
        Condition::Named(named) => pins(&named.value, target),
        Condition::And(parts) => parts.iter().any(|part| pins(part, target)),
        Condition::Or(parts) => parts.iter().all(|part| pins(part, target)),
        Condition::Test(_) | Condition::Not(_) => false,
    }
}
