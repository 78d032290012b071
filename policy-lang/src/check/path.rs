//! Reads a pattern for `under`.

use crate::problem::{Checked, Problem};
use crate::text::excerpt;
use crate::tree::{Anchor, Component, PathPattern, Span};

pub(super) fn pattern(text: &str, span: Span) -> Checked<PathPattern> {
    let refuse =
        |message: &str, help: &str| Err(Problem::new("bad-path", span, message).help(help));
    if let Some(sign) = text.chars().find(|c| matches!(c, '?' | '{' | '}' | '\\' | '$')) {
        let help = match sign {
            '?' => "write `*`, which matches within one component",
            '\\' => "separate components with `/`",
            '$' => {
                "nothing is expanded: start with `~/` or `./`, or write a template, as in $\"/home/{user}\""
            }
            _ if !text.contains(',') => {
                "for a placeholder, write a template, as in $\"/home/{user}\""
            }
            _ => "write a list, as in [\"**/*.pem\", \"**/*.key\"]",
        };
        return refuse(&format!("a path pattern cannot hold `{sign}`"), help);
    }
    let mut names = text.split('/');
    let anchor = match (names.next(), text.contains('/')) {
        (Some(""), true) => Anchor::Root,
        (Some("**"), true) => Anchor::Anywhere,
        (Some("."), _) => Anchor::Cwd,
        (Some("~"), _) => Anchor::Home,
        _ => {
            let help = if text.starts_with(['~', '*']) && !text.starts_with("*.")
                || text.is_empty()
                || text.starts_with("..")
            {
                "write \"/\" for any path, \".\" for the working directory, or \"~\" for the home directory".to_owned()
            } else {
                format!(
                    "write \"./{0}\" for the one in the working directory, or \"**/{0}\" for one anywhere",
                    excerpt(text)
                )
            };
            return refuse("a path pattern starts with `/`, `**/`, `./` or `~/`", &help);
        }
    };
    let mut components = Vec::new();
    for name in names {
        match name {
            "" | "." => {}
            ".." => {
                return refuse(
                    "a path pattern cannot hold `..`",
                    "write the directory that it leads to",
                );
            }
            "**" => {
                let already_open = components
                    .last()
                    .map_or(anchor == Anchor::Anywhere, |last| *last == Component::AnyDepth);
                if !already_open {
                    components.push(Component::AnyDepth);
                }
            }
            _ if name.contains("**") => {
                return refuse(
                    "`**` must be a whole component",
                    "write `*` within a name, or `/**/` for any number of directories",
                );
            }
            _ => components.push(Component::Name(name.into())),
        }
    }
    components.pop_if(|last| *last == Component::AnyDepth);
    Ok(PathPattern { anchor, components })
}
