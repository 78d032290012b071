//! Reads a string as a path, lexically.

use caseless::Caseless;
use policy_lang::Root;
use unicode_normalization::UnicodeNormalization;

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

/// What one pass over a string's bytes found.
#[derive(Clone, Copy)]
pub(super) struct Survey(u8);

impl Survey {
    /// An ASCII control character or a backslash.
    pub(super) const UNSAFE: u8 = 1;
    pub(super) const SPACE: u8 = 2;
    pub(super) const UPPERCASE: u8 = 4;
    pub(super) const NON_ASCII: u8 = 8;
    /// `//` or `/.`
    const UNTIDY: u8 = 16;

    /// Free of branches, so that the compiler can take many bytes at a time.
    #[inline]
    pub(super) fn of(text: &str) -> Self {
        let flag = |holds: bool, flag: u8| u8::from(holds) * flag;
        let single = |byte: u8| {
            flag(byte.is_ascii_control() | (byte == b'\\'), Self::UNSAFE)
                | flag(byte == b' ', Self::SPACE)
                | flag(byte.is_ascii_uppercase(), Self::UPPERCASE)
                | flag(!byte.is_ascii(), Self::NON_ASCII)
        };
        let Some((&first, rest)) = text.as_bytes().split_first() else { return Self(0) };
        Self(text.bytes().zip(rest).fold(single(first), |found, (before, &byte)| {
            let untidy = (before == b'/') & ((byte == b'/') | (byte == b'.'));
            found | single(byte) | flag(untidy, Self::UNTIDY)
        }))
    }

    #[inline]
    pub(super) fn found(self, flags: u8) -> bool {
        self.0 & flags != 0
    }

    #[inline]
    fn is_unsafe(self, text: &str) -> bool {
        self.found(Self::UNSAFE) || (self.found(Self::NON_ASCII) && text.contains(char::is_control))
    }
}

/// Unicode case folding and NFC: how a file system that ignores case may see a name.
pub(super) fn fold(text: &str) -> String {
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
        Some(Self::absolute(text, Survey::of(text)))
    }

    /// An item after `under $attribute`, if it is an absolute directory that a policy could hold
    /// and has no wildcard.
    pub(crate) fn plain_directory(text: &'a str) -> Option<Self> {
        let survey = Survey::of(text);
        let plain = text.starts_with('/')
            && !survey.is_unsafe(text)
            && !text.contains(['*', '?', '{', '}', '$'])
            && !text.split('/').any(|component| component == "..");
        plain.then(|| Self::absolute(text, survey))
    }

    #[inline]
    fn absolute(text: &'a str, survey: Survey) -> Self {
        if survey.found(Survey::UNTIDY) {
            Self::joined(text, "")
        } else {
            Self::new(Text::Borrowed(text.trim_matches('/')), survey)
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
        let survey = Survey::of(&text.0);
        Self::new(Text::Rewritten(text), survey)
    }

    #[inline]
    fn new(exact: Text<'a>, survey: Survey) -> Self {
        let folded = if survey.found(Survey::NON_ASCII) {
            Some(Text::Owned(fold(&exact)))
        } else if survey.found(Survey::UPPERCASE) {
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
        let survey = Survey::of(leaf);
        if survey.is_unsafe(leaf) || leaf.ends_with(char::is_whitespace) {
            Err(PathDoubt::Ambiguous)
        } else if leaf.starts_with('/') {
            Ok(Self { path: Path::absolute(leaf, survey), absolute: true })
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

/// The first component and the rest. Components are short, so a plain loop beats `split_once`.
#[inline]
pub(super) fn first_component(path: &str) -> Option<(&str, &str)> {
    match path.bytes().position(|byte| byte == b'/') {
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
