//! `unknown-lint`: a `# gavel: ignore` comment names no lint, so it silences nothing.

use super::{Context, LINTS, Lint};
use crate::wording::{Speller, code};

pub(super) const LINT: Lint = Lint {
    name: "unknown-lint",
    summary: "A `# gavel: ignore` comment names a lint that does not exist.",
    check,
};

const FORM: &str = "write `# gavel: ignore NAME, NAME`, and any reason after `--`";

fn check(context: &mut Context<'_>) {
    let mut speller = Speller::new();
    let known = || LINTS.iter().map(|lint| lint.name);
    for &(name, span) in &context.ignores.names {
        if name.is_empty() {
            context.warn(span, "this comment names no lint".into(), FORM.into());
        } else if !known().any(|it| it == name) {
            let help = match speller.nearest(name, known()) {
                Some(meant) => format!("the nearest is `{meant}`; a reason goes after `--`"),
                None => FORM.into(),
            };
            context.warn(span, format!("no lint is named {}", code(name)), help);
        }
    }
}
