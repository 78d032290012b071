//! Which attributes exist, and what was meant by one that does not.

use smol_str::SmolStr;

use super::literal;
use crate::bounds::{self, MAX_REQUEST_DEPTH};
use crate::problem::{Checked, Problem};
use crate::syntax::{Node, Syntax};
use crate::text::{excerpt, is_key_char, nearest};
use crate::tree::{Attribute, Root, Span, Spanned};

pub(crate) const TOOL_HINTS: [&str; 4] = ["read_only", "destructive", "idempotent", "open_world"];

/// Reads an attribute, written with or without `$`.
pub(crate) fn resolve(node: &Node<'_>) -> Checked<Spanned<Attribute>> {
    let mut parts = node.children();
    let first = parts.required()?.text();
    if parts.size_hint().0 >= MAX_REQUEST_DEPTH {
        return Err(bounds::request_too_deep(node.span()));
    }
    let mut keys = Vec::with_capacity(parts.size_hint().0);
    for key in parts {
        keys.push(literal::text(&key)?);
    }
    match Root::from_name(first) {
        Some(root) if exists(root, &keys) => Ok(node.spanned(Attribute { root, keys })),
        root => {
            let written = excerpt(node.text().trim_start_matches('$'));
            let help = match root {
                Some(root) => for_wrong_keys(root, &keys),
                None => for_unknown_root(first, &written),
            };
            Err(Problem::new(
                "unknown-attribute",
                node.span(),
                format!("`{written}` is not an attribute"),
            )
            .help(help))
        }
    }
}

/// Reads an attribute from text that the grammar took as a string or a word. Errors get `span`.
pub(super) fn parse(text: &str, span: Span) -> Checked<Attribute> {
    let node = Node::parse(Syntax::lone_attribute, text, 0).ok().filter(|it| it.text() == text);
    let node = node.ok_or_else(|| {
        Problem::new("unknown-attribute", span, format!("`{}` is not an attribute", excerpt(text)))
            .help("write it as after `with`, as in \"user\" or \"args.path\"")
    })?;
    Ok(resolve(&node).map_err(|problem| problem.at(span))?.value)
}

/// Whether a bare word spells an attribute, and so cannot be text.
pub fn is_attribute(word: &str) -> bool {
    let mut parts = word.split('.');
    parts.next().and_then(Root::from_name).filter(|root| root.is_reserved()).is_some_and(|root| {
        let keys: Vec<&str> = parts.collect();
        keys.iter().all(|key| !key.is_empty() && key.chars().all(is_key_char))
            && exists(root, &keys)
    })
}

fn exists(root: Root, keys: &[impl AsRef<str>]) -> bool {
    match root {
        Root::Args | Root::Claims | Root::Context => !keys.is_empty(),
        Root::Tool => matches!(keys, [hint] if TOOL_HINTS.contains(&hint.as_ref())),
        _ => keys.is_empty(),
    }
}

fn for_wrong_keys(root: Root, keys: &[SmolStr]) -> String {
    let name = root.name();
    let key = keys.first().map_or("", SmolStr::as_str);
    match root {
        Root::Args | Root::Claims | Root::Context => format!("name a key in it, as in `{name}.id`"),
        Root::Tool => match nearest(key.trim_end_matches("Hint"), TOOL_HINTS) {
            Some(hint) => format!("did you mean `tool.{hint}`?"),
            None => "the hints are `tool.read_only`, `tool.destructive`, `tool.idempotent` and `tool.open_world`; a tool's name is the action".to_owned(),
        },
        Root::User if matches!(key, "role" | "roles") => "the user's roles are `roles`, as in `any roles = admin`".to_owned(),
        _ => format!("`{name}` has no keys: write `{name}` alone, or look under `claims` or `context` for more"),
    }
}

fn for_unknown_root(first: &str, written: &str) -> String {
    let meant = match first {
        "action" => {
            return "the action comes right after the verdict, as in `deny git.push`".to_owned();
        }
        "arguments" | "params" | "input" => Some("args"),
        "run" | "executes" | "program" => {
            return "to test a shell command, write `runs`, as in `runs \"git push\"`".to_owned();
        }
        "principal" => Some("user"),
        _ => nearest(first, Root::ALL.map(Root::name)),
    };
    let corrected = meant
        .map(|root| written.replacen(first, root, 1))
        .filter(|text| is_attribute(text) || matches!(&**text, "command" | "workdir"));
    match corrected {
        Some(corrected) if written.contains('.') => format!("did you mean `{corrected}`?"),
        Some(corrected) => format!("did you mean `{corrected}`, or the argument `args.{written}`?"),
        None => format!("for an argument of the call, write `args.{written}`"),
    }
}
