//! Reads a template: `$"/home/{user}"`.

use std::mem::take;

use super::{attribute, literal, path};
use crate::problem::{Checked, Problem};
use crate::syntax::Node;
use crate::text::{excerpt, tail};
use crate::tree::{Attribute, Piece, Root, Span, Template};

pub(super) fn read(node: &Node<'_>) -> Checked<Template> {
    let (span, whole) = (node.span(), literal::text(&node.first()?)?);
    let (mut rest, mut text, mut pieces) = (whole.as_str(), String::new(), Vec::new());
    while let Some(brace) = rest.find(['{', '}']) {
        text.push_str(rest.get(..brace).unwrap_or_default());
        rest = tail(rest, brace);
        if let Some(doubled @ ("{{" | "}}")) = rest.get(..2) {
            text.push_str(tail(doubled, 1));
            rest = tail(rest, 2);
            continue;
        }
        let Some((name, after)) = rest.strip_prefix('{').and_then(|it| it.split_once('}')) else {
            return Err(Problem::new(
                "bad-value",
                span,
                "this template has a brace with no partner",
            )
            .help("a placeholder is written `{user}`; for a brace itself, write it twice"));
        };
        pieces.extend((!text.is_empty()).then(|| Piece::Text(take(&mut text).into())));
        pieces.push(Piece::Placeholder(placeholder(name, span)?));
        rest = after;
    }
    text.push_str(rest);
    pieces.extend((!text.is_empty()).then(|| Piece::Text(text.into())));
    Ok(Template(pieces.into()))
}

fn placeholder(name: &str, span: Span) -> Checked<Attribute> {
    let refuse = |code, what: &str| {
        Err(Problem::new(code, span, format!("`{{{}}}` {what}", excerpt(name))).help(
            "a placeholder is an attribute that the host sets, as in `{user}` or `{claims.team}`",
        ))
    };
    match attribute::parse(name, span) {
        Ok(attribute) if attribute.root == Root::Args => {
            refuse("bad-value", "is an argument, which the model sets")
        }
        Ok(attribute) if attribute.root == Root::Command => {
            refuse("bad-value", "is a shell line, which the model writes")
        }
        Ok(attribute) => Ok(attribute),
        Err(_) => refuse("unknown-attribute", "names no attribute"),
    }
}

/// After `under`, a template must be a pattern whatever component fills each placeholder.
pub(super) fn check_path(template: &Template, span: Span) -> Checked<()> {
    for placeholder in template.placeholders() {
        let start = match placeholder.root {
            Root::Cwd => "./",
            Root::Home => "~/",
            _ => continue,
        };
        let message = format!("`{{{placeholder}}}` is a whole directory, not one component");
        return Err(Problem::new("bad-path", span, message)
            .help(format!("start the pattern with `{start}` in its place")));
    }
    path::pattern(&template.filled(|_| "…".to_owned()), span).map(drop)
}
