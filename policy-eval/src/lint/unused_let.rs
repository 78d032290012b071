//! `unused-let`: no rule or limit uses a name, so a list of secrets, say, protects nothing.

use foldhash::HashSet;
use policy_lang::tree::StatementKind;

use super::wording::short;
use super::{Context, Lint, walk};

pub(super) const LINT: Lint =
    Lint { name: "unused-let", summary: "No rule or limit uses a `let`.", check };

fn check(context: &mut Context<'_>) {
    let document = &context.layer.document;
    let used: HashSet<_> = walk::all_tests(document).filter_map(|it| it.binding.as_ref()).collect();
    for statement in &document.statements {
        if let StatementKind::Let(definition) = &statement.kind
            && !used.contains(&definition.name.value)
        {
            let name = short(&definition.name.value);
            context.warn(
                definition.name.span,
                format!("no rule or limit uses `{name}`"),
                format!("write `${name}` in a condition, or remove the `let`"),
            );
        }
    }
}
