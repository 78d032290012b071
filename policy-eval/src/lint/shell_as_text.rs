//! `shell-as-text`: `like` or `matches` on the argument that holds a shell line.
//!
//! `args.command like "git *"` also matches `git log; rm -rf ~`.

use policy_lang::tree::{Attribute, Operator, Root};

use super::{Context, Lint};
use crate::wording::code;
use crate::{either_matches, walk};

pub(super) const LINT: Lint = Lint {
    name: "shell-as-text",
    summary: "A rule matches the text of a shell line, and not what the line does.",
    check,
};

fn check(context: &mut Context<'_>) {
    let configured = context.supplies.into_iter().flat_map(|it| &it.commands);
    let holders: Vec<_> = configured
        .map(|(action, key)| (&**action, &**key))
        .chain([("shell.run", "command")])
        .collect();
    for rule in &context.layer.rules {
        let holds_line = |argument: &&Attribute| {
            holders.iter().any(|(action, key)| {
                argument.root == Root::Args
                    && argument.keys.join(".") == *key
                    && rule.patterns().any(|it| either_matches(it, action))
            })
        };
        for used in rule.selector().map(walk::uses).unwrap_or_default() {
            if matches!(used.test.check.operator(), Some(Operator::Like | Operator::Matches))
                && let Some(argument) = used.test.target.value.tested().iter().find(holds_line)
            {
                let name = code(&argument.to_string());
                context.warn(
                    used.span,
                    format!("{name} is a shell line, which quoting or a second command can get past any pattern"),
                    "test each of its commands with `runs`, as in `runs \"git status\"`, and its files with rules on `file.read` and `file.write`".to_owned(),
                );
            }
        }
    }
}
