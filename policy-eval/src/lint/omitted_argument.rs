//! `omitted-argument`: a call gets past a `deny` or an `ask` by leaving an optional argument out.
//!
//! `ask pr.open where args.draft = false` misses a call with no `draft`, which opens no draft.

use policy_lang::tree::{Attribute, Check, Literal, Operator, Quantifier};
use policy_lang::{Fix, Verdict};

use super::subject::Subject;
use super::{Context, Lint};
use crate::analysis::Search;
use crate::catalog::Tool;
use crate::walk::{self, Use};
use crate::wording::{self, code};

pub(super) const LINT: Lint = Lint {
    name: "omitted-argument",
    summary: "A call escapes a `deny` or an `ask` by leaving out an optional argument.",
    check,
};

fn check(context: &mut Context<'_>) {
    let subjects = context.subjects.iter();
    for subject in subjects.filter(|it| it.limit.is_none() && it.rule.verdict != Verdict::Allow) {
        for used in walk::uses(subject.selector) {
            let (test, target) = (used.test, &used.test.target.value);
            let is_false_when_absent = !test.negated
                && !matches!(
                    test.check.operator(),
                    None | Some(Operator::Compare(_) | Operator::Matches)
                );
            if !(used.helps && is_false_when_absent) {
                continue;
            }
            let (mut tools, mut risky) = (Vec::new(), subject.tools.clone());
            risky.retain(|tool| is_risky(context, subject, used, tool));
            for tool in risky {
                match context.escapes.by_omitting(subject.rule, test, target.tested(), tool) {
                    Search::Found(_) => tools.push(code(&tool.action)),
                    Search::Undecided => context.undecided(
                        used.span,
                        "could not work out whether leaving this out escapes the rule".into(),
                    ),
                    Search::None => {}
                }
            }
            if !tools.is_empty() {
                report(context, subject, used, wording::list(tools.into_iter(), "or"));
            }
        }
    }
}

/// Whether the tool may be called without the argument, and may then do what the rule is about.
fn is_risky(context: &Context<'_>, subject: &Subject<'_>, used: Use<'_>, tool: &Tool) -> bool {
    let is_risky = |argument: &&Attribute| {
        let shape = tool.schema.shape(&argument.keys);
        let may_fire = match shape.default {
            Some(default) => subject.fires_with(context.layer, used, argument, default),
            // A flag that is left out is off.
            None => used.test.check != Check::Equals(Literal::Bool(true)),
        };
        !shape.is_required && !shape.is_list && may_fire
    };
    let taken: Vec<_> =
        used.test.target.value.tested().iter().filter(|it| tool.takes(it)).collect();
    !taken.is_empty() && taken.iter().all(is_risky)
}

fn report(context: &mut Context<'_>, subject: &Subject<'_>, used: Use<'_>, tools: String) {
    let (test, source) = (used.test, &context.layer.document.source);
    let name = source.slice(test.target.span);
    let (replacement, is_sure) = match test.check {
        Check::Equals(Literal::Bool(flag)) if test.quantifier == Quantifier::Unanimous => (
            format!("{name} != {}", !flag),
            used.span == test.span && !source.slice(test.span).contains(['\n', '\r']),
        ),
        _ => (format!("(not has {name} or {})", source.one_line(test.span)), false),
    };
    let message = format!(
        "a call of {tools} that leaves out {} escapes this `{}`",
        code(name),
        subject.rule.verdict
    );
    let help = format!(
        "to catch that call too, write {}; if leaving it out is harmless, require `has {name}`",
        code(&replacement)
    );
    let fix = is_sure.then(|| Fix {
        title: format!("Write {}", code(&replacement)),
        span: test.span,
        replacement,
    });
    context.warn_with_fix(used.span, message, help, fix);
}
