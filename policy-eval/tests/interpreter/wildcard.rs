//! Whole-string matching in which only `*` is special.

use std::cell::RefCell;
use std::collections::HashMap;

use globset::{GlobBuilder, GlobMatcher};

/// A fuzzer meets new patterns for ever.
const MOST_CACHED: usize = 4096;

thread_local! {
    static CACHE: RefCell<HashMap<String, GlobMatcher>> = RefCell::default();
}

pub(super) fn matches(pattern: &str, text: &str) -> bool {
    if !pattern.contains('*') {
        return pattern == text;
    }
    CACHE.with_borrow_mut(|cache| {
        if cache.len() > MOST_CACHED {
            cache.clear();
        }
        let matcher = cache.entry(pattern.to_owned());
        matcher.or_insert_with(|| compile(pattern)).is_match(text)
    })
}

#[allow(clippy::expect_used, reason = "an escaped glob is always valid")]
fn compile(pattern: &str) -> GlobMatcher {
    let mut glob = String::new();
    for character in pattern.chars() {
        match character {
            // To globset, `**` means something else.
            '*' if glob.ends_with('*') => {}
            '*' => glob.push('*'),
            other => glob.push_str(&globset::escape(&other.to_string())),
        }
    }
    let glob = GlobBuilder::new(&glob).literal_separator(false).backslash_escape(false).build();
    glob.expect("a valid glob").compile_matcher()
}

/// Whether the text is the literal pieces in order, with anything between each two.
pub(super) fn joins(pieces: impl Iterator<Item = String>, text: &str) -> bool {
    let hide_stars = |text: &str| text.replace('*', STAR);
    matches(&pieces.map(|it| hide_stars(&it)).collect::<Vec<_>>().join("*"), &hide_stars(text))
}

/// Stands for a `*` that is no wildcard. No generated text holds it.
pub(super) const STAR: &str = "\u{F8FF}";
