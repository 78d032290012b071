//! `unknown-action`: a pattern matches nothing that its server offers.

use policy_lang::tree::StatementKind;

use super::{Context, Lint};
use crate::matching::Glob;
use crate::rule::{actions_of, selector_of};
use crate::wording::{Speller, code};

pub(super) const LINT: Lint = Lint {
    name: "unknown-action",
    summary: "An action pattern matches no tool in its server's catalog.",
    check,
};

fn check(context: &mut Context<'_>) {
    let catalogs = context.catalogs;
    let mut speller = Speller::new();
    for statement in &context.layer.document.statements {
        let except = selector_of(statement).into_iter().flat_map(|selector| &selector.except);
        let expected = match &statement.kind {
            StatementKind::Expect(expect) => Some(&expect.action),
            _ => None,
        };
        for pattern in actions_of(statement).iter().chain(except).chain(expected) {
            let Some((server, tool)) = catalogs.split(&pattern.value) else { continue };
            let glob = Glob::new(&pattern.value);
            if catalogs.every_action().any(|action| glob.matches(action)) {
                continue;
            }
            let renamed = catalogs.tools().iter().find(|it| glob.matches(&it.listed_as));
            let names = catalogs.every_action().filter_map(|it| it.strip_prefix(server));
            let help = if let Some(renamed) = renamed {
                format!("the configuration renames it: write {}", code(&renamed.action))
            } else if let Some(name) =
                speller.nearest(tool, names.filter_map(|it| it.strip_prefix('.')))
            {
                format!("the nearest is {}", code(&format!("{server}.{name}")))
            } else {
                "correct the name, or remove it".to_owned()
            };
            let message = format!("{} matches no tool of {}", code(&pattern.value), code(server));
            context.warn(pattern.span, message, help);
        }
    }
}
