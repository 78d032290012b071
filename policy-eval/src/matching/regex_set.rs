//! Lists of regular expressions, indexed by the text that their matches must hold.

use std::sync::Arc;

use policy_lang::tree::Regex;
use regex_syntax::hir::{Hir, HirKind};
use smol_str::SmolStr;

use super::RequiredLiteral;
use super::set::TextIndex;

/// An expression with more alternatives than this is not worth indexing.
const MOST_LITERALS: usize = 8;

pub(crate) struct RegexSet {
    regexes: Arc<[Regex]>,
    /// Each expression's place, once for each text of which its matches hold one.
    needles: Vec<(SmolStr, usize)>,
    index: Option<Box<TextIndex>>,
}

impl RegexSet {
    pub(crate) fn new(regexes: &Arc<[Regex]>) -> Self {
        let needles = regexes.iter().enumerate().flat_map(|(at, regex)| {
            let syntax = regex_syntax::parse(regex.as_str()).ok();
            let needles = syntax.as_ref().and_then(needles_of).unwrap_or(vec![""]);
            needles.into_iter().map(|needle| (SmolStr::new(needle), at)).collect::<Vec<_>>()
        });
        let needles: Vec<_> = needles.collect();
        let filed = needles.iter().map(|(needle, at)| (RequiredLiteral::inside(needle), *at));
        Self { regexes: Arc::clone(regexes), index: TextIndex::new(regexes.len(), filed), needles }
    }

    pub(crate) fn required_literals(&self) -> impl ExactSizeIterator<Item = RequiredLiteral<'_>> {
        self.needles.iter().map(|(needle, _)| RequiredLiteral::inside(needle))
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        TextIndex::any(self.index.as_deref(), &self.regexes, text, Regex::is_match)
    }
}

/// Texts of which every match holds one. The parser bounds the nesting, and so this recursion.
fn needles_of(syntax: &Hir) -> Option<Vec<&str>> {
    match syntax.kind() {
        HirKind::Literal(literal) => Some(vec![str::from_utf8(&literal.0).ok()?]),
        HirKind::Capture(group) => needles_of(&group.sub),
        HirKind::Repetition(repeated) if repeated.min > 0 => needles_of(&repeated.sub),
        HirKind::Concat(parts) => {
            let shortest = |needles: &Vec<&str>| needles.iter().map(|needle| needle.len()).min();
            parts.iter().filter_map(needles_of).max_by_key(shortest)
        }
        HirKind::Alternation(parts) => {
            let each: Option<Vec<_>> = parts.iter().map(needles_of).collect();
            Some(each?.concat()).filter(|needles| needles.len() <= MOST_LITERALS)
        }
        _ => None,
    }
}
