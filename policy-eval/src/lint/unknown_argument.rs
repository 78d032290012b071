//! `unknown-argument`: none of the tools that a statement covers takes an argument that it names.

use foldhash::HashMap;

use super::catalog::Found;
use super::wording::{Speller, code};
use super::{Context, Lint};

pub(super) const LINT: Lint = Lint {
    name: "unknown-argument",
    summary: "No tool that the statement covers takes the argument.",
    check,
};

fn check(context: &mut Context<'_>) {
    let mut speller = Speller::new();
    let mut listings = HashMap::default();
    for subject in context.subjects {
        for mention in subject.mentions.iter().filter(|it| matches!(it.found, Found::Missing)) {
            let tools: Vec<_> = subject.tools.iter().map(|&it| std::ptr::from_ref(it)).collect();
            let names = listings.entry(tools).or_insert_with(|| {
                let all = subject.tools.iter().flat_map(|tool| tool.arguments());
                let mut names: Vec<_> = all.filter_map(|it| it.0.strip_prefix("args.")).collect();
                names.sort_unstable();
                names.dedup();
                names
            });
            let written = mention.attribute.to_string();
            let key = written.strip_prefix("args.").unwrap_or(&written);
            let help = match speller.nearest(key, names.iter().copied()) {
                Some(name) => format!("the nearest is {}", code(&format!("args.{name}"))),
                None if names.is_empty() => "there are no arguments to name: remove it".to_owned(),
                None => "correct the name, or remove it".to_owned(),
            };
            let message =
                format!("{} is not an argument of {}", code(&written), subject.tool_names());
            context.warn(mention.span, message, help);
        }
    }
}
