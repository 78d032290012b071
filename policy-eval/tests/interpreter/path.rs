//! `under`.

use caseless::Caseless;
use policy_lang::tree::{Anchor, Component, PathPattern};
use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::host::is_scheme;
use super::{Truth, wildcard};

enum Step<'a> {
    /// A component of `cwd` or `home`, in which `*` is an ordinary character.
    Literal(&'a str),
    Wildcard(&'a str),
    AnyDepth,
}

pub(super) fn under(leaf: &str, pattern: &PathPattern, request: &Value) -> Truth {
    under_with(leaf, pattern, str::to_owned, request)
}

/// `hide` respells each name of the path before it meets one of the pattern's own.
pub(super) fn under_with(
    leaf: &str,
    pattern: &PathPattern,
    hide: fn(&str) -> String,
    request: &Value,
) -> Truth {
    let (Some(path), Some(steps)) = (locate(leaf, pattern, request), steps(pattern, request))
    else {
        return Truth::Unsure;
    };
    if starts_with(&path, &steps, str::to_owned, hide) {
        Truth::True
    } else if starts_with(&path, &steps, fold, hide) {
        Truth::Unsure
    } else {
        Truth::False
    }
}

/// An item of `under $attribute`, if it is a plain absolute directory.
pub(super) fn directory(item: &Value) -> Option<PathPattern> {
    let text = item.as_str()?;
    let plain = text.starts_with('/')
        && !text.contains(['*', '?', '{', '}', '\\', '$'])
        && !text.contains(char::is_control)
        && !text.split('/').any(|name| name == "..");
    let names = resolve(Vec::new(), text).0.into_iter();
    let components = names.map(|name| Component::Name(name.into())).collect();
    plain.then_some(PathPattern { anchor: Anchor::Root, components })
}

/// The leaf's components, unless it is doubtful.
fn locate<'a>(leaf: &'a str, pattern: &PathPattern, request: &'a Value) -> Option<Vec<&'a str>> {
    let doubtful = leaf.is_empty()
        || leaf.trim() != leaf
        || leaf.contains(char::is_control)
        || leaf.contains('\\')
        || leaf.starts_with('$')
        || (leaf.starts_with('~') && leaf != "~" && !leaf.starts_with("~/"))
        || leaf.split_once(':').is_some_and(|(start, _)| is_scheme(start));
    let no_cwd = request.get("cwd").is_none_or(Value::is_null);
    if doubtful {
        None
    } else if leaf.starts_with('/') {
        Some(resolve(Vec::new(), leaf).0)
    } else if let Some(rest) = leaf.strip_prefix('~') {
        Some(resolve(base("home", request)?, rest).0)
    } else if no_cwd && pattern.anchor == Anchor::Anywhere {
        let (path, climbed_out) = resolve(Vec::new(), leaf);
        (!climbed_out).then_some(path)
    } else {
        Some(resolve(base("cwd", request)?, leaf).0)
    }
}

fn steps<'a>(pattern: &'a PathPattern, request: &'a Value) -> Option<Vec<Step<'a>>> {
    let mut steps = match pattern.anchor {
        Anchor::Root => Vec::new(),
        Anchor::Anywhere => vec![Step::AnyDepth],
        Anchor::Cwd => base("cwd", request)?.into_iter().map(Step::Literal).collect(),
        Anchor::Home => base("home", request)?.into_iter().map(Step::Literal).collect(),
    };
    steps.extend(pattern.components.iter().map(|component| match component {
        Component::Name(name) => Step::Wildcard(name),
        Component::AnyDepth => Step::AnyDepth,
    }));
    Some(steps)
}

fn base<'a>(name: &str, request: &'a Value) -> Option<Vec<&'a str>> {
    let text = request.get(name)?.as_str()?;
    text.starts_with('/').then(|| resolve(Vec::new(), text).0)
}

/// Follows `text` from `path`, and says whether a `..` had nowhere to go.
fn resolve<'a>(mut path: Vec<&'a str>, text: &'a str) -> (Vec<&'a str>, bool) {
    let mut climbed_out = false;
    for name in text.split('/') {
        match name {
            "" | "." => {}
            ".." => climbed_out |= path.pop().is_none(),
            _ => path.push(name),
        }
    }
    (path, climbed_out)
}

fn starts_with(
    path: &[&str],
    steps: &[Step],
    spell: fn(&str) -> String,
    hide: fn(&str) -> String,
) -> bool {
    match (steps, path) {
        ([], _) => true,
        ([Step::AnyDepth, steps @ ..], _) => (0..=path.len())
            .filter_map(|skipped| path.get(skipped..))
            .any(|rest| starts_with(rest, steps, spell, hide)),
        (_, []) => false,
        ([Step::Literal(wanted), steps @ ..], [name, rest @ ..]) => {
            spell(wanted) == spell(name) && starts_with(rest, steps, spell, hide)
        }
        ([Step::Wildcard(wanted), steps @ ..], [name, rest @ ..]) => {
            wildcard::matches(&spell(wanted), &spell(&hide(name)))
                && starts_with(rest, steps, spell, hide)
        }
    }
}

pub(super) fn fold(name: &str) -> String {
    name.nfd().default_case_fold().nfc().collect()
}
