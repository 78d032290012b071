//! Patterns after which `ignoring case` stands.

use super::byte_classes::ByteClasses;
use super::scratch::Scratch;
use super::{Glob, GlobSet, RequiredLiteral, fold};
use crate::Truth;

pub(crate) struct CaselessSet {
    lowered: GlobSet,
    /// Only where folding does more than lowering ASCII.
    folded: Option<GlobSet>,
}

impl CaselessSet {
    pub(crate) fn new(globs: &[Glob]) -> Self {
        let respelt = |spell| globs.iter().map(|it| it.respelt(spell)).collect::<Box<[_]>>();
        let (lowered, folded) = (respelt(str::to_ascii_lowercase), respelt(fold));
        let folded = (folded != lowered).then(|| GlobSet::of_globs(folded));
        Self { lowered: GlobSet::of_globs(lowered), folded }
    }

    /// A text that is not false has one of these in one of its [`spellings`].
    pub(crate) fn required_literals(&self) -> impl Iterator<Item = RequiredLiteral<'_>> {
        std::iter::once(&self.lowered).chain(&self.folded).flat_map(GlobSet::required_literals)
    }

    pub(crate) fn literal_count(&self) -> usize {
        self.lowered.required_literals().len() * (1 + usize::from(self.folded.is_some()))
    }

    /// A match only after folding is unsure, since programs differ in what they fold.
    pub(crate) fn holds(&self, text: &str) -> Truth {
        spellings(text, |lowered, folded| {
            if self.lowered.matches(lowered) {
                return Truth::True;
            }
            let differs = folded.is_some() || self.folded.is_some();
            let patterns = self.folded.as_ref().unwrap_or(&self.lowered);
            Truth::Unsure.min((differs && patterns.matches(folded.unwrap_or(lowered))).into())
        })
    }
}

/// Gives the text with its ASCII lowered, and folded too if it is not all ASCII.
pub(crate) fn spellings<T>(text: &str, then: impl FnOnce(&str, Option<&str>) -> T) -> T {
    let folded = ByteClasses::of(text).found(ByteClasses::NON_ASCII).then(|| fold(text));
    then(&Scratch::ascii_lowercase(text).0, folded.as_deref())
}

/// Compares two strings as [`CaselessSet`] does.
pub(crate) fn equal_ignoring_case(left: &str, right: &str) -> Truth {
    if left.eq_ignore_ascii_case(right) {
        return Truth::True;
    }
    let may_fold = !left.is_ascii() || !right.is_ascii();
    Truth::Unsure.min((may_fold && fold(left) == fold(right)).into())
}
