//! `unused-let`: no rule or limit uses a name, so a list of secrets, say, protects nothing.

use policy_lang::tree::StatementKind;

use super::{Context, Lint};
use crate::wording::short;

pub(super) const LINT: Lint =
    Lint { name: "unused-let", summary: "No rule or limit uses a `let`.", check };

fn check(context: &mut Context<'_>) {
    for statement in &context.layer.document.statements {
        if let StatementKind::Let(definition) = &statement.kind
            && !definition.is_used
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
