//! `runs-without-command`: a rule with `runs` also covers calls that have no command.
//!
//! `runs` is unsure for those, so `deny * where runs sudo` denies them all.

use policy_lang::Verdict;
use policy_lang::tree::{Operator, Root};

use super::{Context, Lint};
use crate::shell::ACTIONS;
use crate::wording::code;
use crate::{Request, Rule, Truth, pattern_matches, walk};

pub(super) const LINT: Lint = Lint {
    name: "runs-without-command",
    summary: "A rule with `runs` stops calls that have no command.",
    check,
};

fn check(context: &mut Context<'_>) {
    for rule in context.layer.rules.iter().filter(|rule| rule.verdict != Verdict::Allow) {
        let uses = rule.selector().map(walk::uses).unwrap_or_default();
        let on_command = uses
            .iter()
            .filter(|it| it.test.target.value.tested().iter().any(|it| it.root == Root::Command));
        let Some(used) =
            on_command.clone().find(|it| it.test.check.operator() == Some(Operator::Runs))
        else {
            continue;
        };
        let is_guarded = on_command.clone().any(|it| it.test.check.operator().is_none());
        if let Some(calls) = without_command(context, rule).filter(|_| !is_guarded) {
            context.warn(
                used.span,
                format!(
                    "`runs` is unsure for a call with no command, so this also fires on {calls}"
                ),
                "name the shell's action, as in `shell.run`, or put `has command and` before it"
                    .to_owned(),
            );
        }
    }
}

/// Some calls that the rule covers, and that come with no command.
fn without_command(context: &Context<'_>, rule: &Rule) -> Option<String> {
    let covers = |action: &&str| {
        rule.patterns().any(|it| pattern_matches(it, action))
            && context.layer.conditions.evaluate(rule.not_excepted, &Request::new(action))
                == Truth::True
    };
    if rule.patterns().any(|it| it == "*") {
        return Some("the calls of every other tool".to_owned());
    }
    let [read, write, fetch, _] = ACTIONS;
    if let Some(action) = [write, read, fetch].into_iter().find(covers) {
        return Some(format!("each {} that does not come from a shell line", code(action)));
    }
    let commands = &context.supplies?.commands;
    let mut tools = context.catalogs.actions().map(|(action, _)| action).filter(covers);
    tools.find(|action| commands.iter().all(|(it, _)| !pattern_matches(it, action))).map(code)
}
