//! A word after expansion.

use std::sync::Arc;

use crate::glob::{self, ANY, CLASS, DOT_ONE, DOT_STAR, NUMBER, ONE, STAR, UNKNOWN};
use crate::step::excerpt;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Word {
    /// With the gaps of [`glob`].
    pub(crate) text: String,
    /// Whether it may turn out to be several words.
    pub(crate) many: bool,
    /// How the first part that is not known was written.
    pub(crate) source: Option<Arc<str>>,
}

impl Word {
    pub(crate) fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub(crate) fn unknown(source: &str, many: bool) -> Self {
        Self { text: UNKNOWN.into(), many, source: Some(source.into()) }
    }

    /// One word, made from this one.
    pub(crate) fn part(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), many: false, source: self.source.clone() }
    }

    pub(crate) fn literal(&self) -> Option<&str> {
        glob::is_literal(&self.text).then_some(&self.text)
    }

    pub(crate) fn is_known(&self) -> bool {
        glob::is_known(&self.text)
    }

    /// Whether it may be any words at all, or none.
    pub(crate) fn is_anything(&self) -> bool {
        self.many && self.text.contains(UNKNOWN)
    }

    /// Whether a gap may put a dash at its start.
    pub(crate) fn may_start_with_dash(&self) -> bool {
        if let Some((class, _)) =
            self.text.strip_prefix(CLASS[0]).and_then(|it| it.split_once(CLASS[1]))
        {
            let is_plain = |it: &str| !it.is_empty() && it.chars().all(char::is_alphanumeric);
            return !class.split('-').all(is_plain);
        }
        self.is_anything() || self.text.starts_with([STAR, ONE, DOT_STAR, DOT_ONE, UNKNOWN])
    }

    /// As a shell would take it, quoted only where it must be.
    pub(crate) fn write(&self, out: &mut String) {
        if self.literal().is_some() {
            let is_bare = matches!(&*self.text, "[" | "]" | "{}" | "!");
            return if is_bare { out.push_str(&self.text) } else { quote(&self.text, out) };
        }
        let mut source = self.source.as_deref();
        for run in self.text.split_inclusive(glob::is_gap) {
            let gap = run.chars().next_back().filter(|&it| glob::is_gap(it));
            let literal = run.trim_end_matches(glob::is_gap);
            if !literal.is_empty() {
                quote(literal, out);
            }
            let written = source.take_if(|_| matches!(gap, Some(UNKNOWN | NUMBER)));
            out.extend(written.or(gap.and_then(glob::spelling)));
        }
    }

    /// Enough of it for a message.
    pub(crate) fn shown(&self) -> String {
        let mut text = String::new();
        self.write(&mut text);
        excerpt(&text)
    }
}

fn quote(text: &str, out: &mut String) {
    let is_plain = |it: char| it.is_alphanumeric() || "_-./:=@%+,^~#".contains(it);
    if !text.is_empty() && !text.starts_with(['~', '#']) && text.chars().all(is_plain) {
        out.push_str(text);
    } else {
        out.extend(["'", &text.replace('\'', r"'\''"), "'"]);
    }
}

/// Marks an unquoted character that may belong to a glob, until [`find_wildcards`] has run.
pub(crate) const UNQUOTED: char = ANY;

/// Turns each marked `*`, `?` and `[…]` into gaps.
pub(crate) fn find_wildcards(marked: &str) -> String {
    let (mut text, mut rest) = (String::new(), marked);
    // Where no `]` is left, each further `[` would search in vain.
    let mut may_close = true;
    while let Some((before, after)) = rest.split_once(UNQUOTED) {
        text.push_str(before);
        let mut characters = after.chars();
        let character = characters.next();
        rest = characters.as_str();
        match character {
            Some('*') => text.push(STAR),
            Some('?') => text.push(ONE),
            Some('[') if may_close => {
                match class_length(rest).and_then(|it| rest.split_at_checked(it)) {
                    Some((class, after)) => {
                        text.push(CLASS[0]);
                        text.extend(class.chars().filter(|&it| it != UNQUOTED));
                        text.push(CLASS[1]);
                        rest = after.strip_prefix(']').unwrap_or(after);
                    }
                    None => {
                        may_close = rest.contains(']');
                        text.push('[');
                    }
                }
            }
            other => text.extend(other),
        }
    }
    text + rest
}

/// Shells differ on where an odd class ends, so it runs to the last `]` of its component.
fn class_length(after_bracket: &str) -> Option<usize> {
    let component = after_bracket.split('/').next()?;
    let first = component.find(']')?;
    let start = component.get(..first)?;
    let is_plain = !matches!(start, "" | "!" | "^") && !start.contains('[');
    let closes_again = || {
        component
            .get(first + 1..)
            .is_some_and(|it| it.split('[').next().is_some_and(|it| it.contains(']')))
    };
    if is_plain && !closes_again() { Some(first) } else { component.rfind(']') }
}

/// Appends unquoted text, with marks for [`find_wildcards`].
pub(crate) fn push_unquoted(text: &mut String, unquoted: &str) {
    for character in unquoted.chars() {
        let character = if character == glob::BRACKET { '[' } else { character };
        if matches!(character, '*' | '?' | '[') {
            text.push(UNQUOTED);
        }
        text.push(character);
    }
}

/// A pattern that a program matches by itself, whose wildcards match a leading dot.
pub(crate) fn program_glob(pattern: &str) -> String {
    let mut marked = String::new();
    push_unquoted(&mut marked, pattern);
    let respell = |it| match it {
        STAR => DOT_STAR,
        ONE => DOT_ONE,
        other => other,
    };
    glob::without_classes(&find_wildcards(&marked)).chars().map(respell).collect()
}

/// Such a pattern as a glob, if it is after names with a leading dot, as `'.env*'` is.
pub(crate) fn hidden_names(pattern: &str) -> Option<String> {
    let name = crate::path::last_component(pattern).trim_start_matches('*');
    let is_after_them = pattern.contains(['*', '?', '['])
        && name.starts_with('.')
        && name.contains(['*', '?', '[']);
    is_after_them.then(|| program_glob(name))
}

pub(crate) fn is_name(text: &str) -> bool {
    let in_name = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    text.bytes().next().is_some_and(|it| !it.is_ascii_digit()) && text.bytes().all(in_name)
}

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The glob of a program's pattern such as `*.env`, whose first wildcard may match a dot.
pub(crate) fn any_names(pattern: &str) -> Option<String> {
    let name = crate::path::last_component(pattern);
    let singles_out = name.starts_with(['*', '?', '[']) && name.contains(|it| it != '*');
    singles_out.then(|| program_glob(name))
}
