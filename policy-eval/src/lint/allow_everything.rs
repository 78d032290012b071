//! `allow-everything`: an unconditional `allow *` grants tools that do not exist yet.

use policy_lang::Verdict;
use policy_lang::tree::StatementKind;

use super::{Context, Lint};

pub(super) const LINT: Lint = Lint {
    name: "allow-everything",
    summary: "An `allow *` has no condition and no exception.",
    check,
};

fn check(context: &mut Context<'_>) {
    let matches_all = |pattern: &str| !pattern.is_empty() && pattern.bytes().all(|it| it == b'*');
    for statement in &context.layer.document.statements {
        let StatementKind::Rule(rule) = &statement.kind else { continue };
        let selector = &rule.selector;
        if rule.verdict == Verdict::Allow
            && selector.actions.iter().any(|pattern| matches_all(&pattern.value))
            && selector.except.is_empty()
            && selector.when.is_none()
            && selector.unless.is_none()
        {
            context.warn(
                statement.span,
                "this allows every action, those of tools added later included".into(),
                "name the actions to allow; in a layer that only adds bans, write `default allow`"
                    .into(),
            );
        }
    }
}
