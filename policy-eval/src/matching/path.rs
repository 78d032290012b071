//! Reads a string as a path, lexically.

use caseless::Caseless;
use policy_lang::Root;
use unicode_normalization::UnicodeNormalization;

use super::byte_classes::{ByteClasses, find_any};
use super::host::scheme_of;
use super::scratch::{Scratch, Text};
use crate::request::{Call, Shape};

/// A path's components joined by single slashes, with no `.` or `..` and no slash at either end.
pub(crate) struct Path<'a> {
    exact: Text<'a>,
    /// Only where folding may change it.
    folded: Option<Text<'a>>,
}

/// Where a leaf points.
pub(crate) struct Place<'a> {
    pub(super) path: Path<'a>,
    /// False for a relative path in a call with no `cwd`.
    pub(super) absolute: bool,
}

/// Why a leaf's place is not known.
pub(crate) enum PathDoubt {
    /// Programs differ in how they would read it.
    Ambiguous,
    /// It starts from a directory that the host did not give as an absolute path.
    Needs(Root),
}

/// Unicode case folding and NFC: how a file system that ignores case may see a name.
pub(crate) fn fold(text: &str) -> String {
    if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.nfd().default_case_fold().nfc().collect()
    }
}

impl<'a> Path<'a> {
    /// The call's `cwd` or `home`, if it is an absolute path.
    pub(crate) fn of_host(call: &'a dyn Call, root: Root) -> Option<Self> {
        let text = absolute_attribute(call, root)?;
        Some(Self::absolute(text, ByteClasses::of(text)))
    }

    /// An item after `under $attribute`, if it is an absolute directory that a policy could hold
    /// and has no wildcard.
    pub(crate) fn plain_directory(text: &'a str) -> Option<Self> {
        let classes = ByteClasses::of(text);
        let plain = text.starts_with('/')
            && !classes.is_unsafe(text)
            && !text.contains(['*', '?', '{', '}', '$'])
            && !text.split('/').any(|component| component == "..");
        plain.then(|| Self::absolute(text, classes))
    }

    #[inline]
    fn absolute(text: &'a str, classes: ByteClasses) -> Self {
        if classes.found(ByteClasses::MAYBE_UNTIDY) && is_untidy(text) {
            Self::joined(text, "")
        } else {
            let inner = text.strip_prefix('/').unwrap_or(text);
            Self::new(Text::Borrowed(inner.strip_suffix('/').unwrap_or(inner)), classes)
        }
    }

    fn joined(start: &str, rest: &str) -> Self {
        let mut text = Scratch::new();
        // Climbing past the root stays at the root.
        append(&mut text.0, start);
        append(&mut text.0, rest);
        Self::rewritten(text)
    }

    fn rewritten(text: Scratch) -> Self {
        let classes = ByteClasses::of(&text.0);
        Self::new(Text::Rewritten(text), classes)
    }

    #[inline]
    fn new(exact: Text<'a>, classes: ByteClasses) -> Self {
        let folded = if classes.found(ByteClasses::NON_ASCII) {
            Some(Text::Owned(fold(&exact)))
        } else if classes.found(ByteClasses::UPPERCASE) {
            Some(Text::Rewritten(Scratch::ascii_lowercase(&exact)))
        } else {
            None
        };
        Self { exact, folded }
    }

    #[inline]
    pub(super) fn exact(&self) -> &str {
        &self.exact
    }

    #[inline]
    pub(super) fn folded(&self) -> &str {
        self.folded.as_ref().unwrap_or(&self.exact)
    }

    #[inline]
    pub(super) fn changes_when_folded(&self) -> bool {
        self.folded.is_some()
    }
}

impl<'a> Place<'a> {
    #[inline]
    pub(crate) fn of(leaf: &'a str, call: &dyn Call) -> Result<Self, PathDoubt> {
        let classes = ByteClasses::of(leaf);
        let may_be_blank = classes.found(ByteClasses::SPACE | ByteClasses::NON_ASCII);
        if classes.is_unsafe(leaf) || (may_be_blank && leaf.ends_with(char::is_whitespace)) {
            Err(PathDoubt::Ambiguous)
        } else if leaf.starts_with('/') {
            Ok(Self { path: Path::absolute(leaf, classes), absolute: true })
        } else {
            Self::of_relative(leaf, call)
        }
    }

    fn of_relative(leaf: &str, call: &dyn Call) -> Result<Self, PathDoubt> {
        let (root, rest) = match leaf.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => (Root::Home, rest),
            Some(_) => return Err(PathDoubt::Ambiguous),
            None => (Root::Cwd, leaf),
        };
        let odd_start = |first: char| first == '$' || first.is_whitespace();
        if leaf.is_empty() || leaf.starts_with(odd_start) || scheme_of(leaf).is_some() {
            return Err(PathDoubt::Ambiguous);
        }
        if let Some(start) = absolute_attribute(call, root) {
            return Ok(Self { path: Path::joined(start, rest), absolute: true });
        }
        let mut text = Scratch::new();
        let no_cwd = root == Root::Cwd && matches!(call.attribute(root).0, Shape::Null);
        if no_cwd && append(&mut text.0, rest) {
            Ok(Self { path: Path::rewritten(text), absolute: false })
        } else {
            Err(PathDoubt::Needs(root))
        }
    }

    pub(crate) fn is_absolute(&self) -> bool {
        self.absolute
    }
}

/// Whether an absolute path has an empty, `.` or `..` component.
fn is_untidy(path: &str) -> bool {
    components(path).skip(1).any(|component| matches!(component, "" | "." | ".."))
}

#[inline]
fn absolute_attribute(call: &dyn Call, root: Root) -> Option<&str> {
    match call.attribute(root).0 {
        Shape::String(text) if text.starts_with('/') => Some(text),
        _ => None,
    }
}

/// Follows `steps` from `path`. False if a `..` found nothing to leave.
fn append(path: &mut String, steps: &str) -> bool {
    let mut stayed_inside = true;
    for component in components(steps) {
        match component {
            "" | "." => {}
            ".." => {
                stayed_inside &= !path.is_empty();
                path.truncate(path.bytes().rposition(|byte| byte == b'/').unwrap_or(0));
            }
            name => {
                if !path.is_empty() {
                    path.push('/');
                }
                path.push_str(name);
            }
        }
    }
    stayed_inside
}

fn components(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(first_component(path), |(_, rest)| first_component(rest))
        .map(|(component, _)| component)
}

/// The first component and the rest.
#[inline]
pub(super) fn first_component(path: &str) -> Option<(&str, &str)> {
    match find_any(path, *b"/") {
        Some(slash) => Some((path.get(..slash)?, path.get(slash + 1..)?)),
        None => (!path.is_empty()).then_some((path, "")),
    }
}

/// What is left of `path` below `directory`, if it is at or below it.
#[inline]
pub(super) fn below<'p>(path: &'p str, directory: &str) -> Option<&'p str> {
    let rest = path.strip_prefix(directory)?;
    if directory.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}
