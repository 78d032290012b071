//! Lists of patterns, scanned when short and indexed when long.

use policy_lang::tree::PathPattern;
use smol_str::SmolStr;

use super::{Directory, DirectoryIndex, Glob, GlobIndex, Hits, Place, RequiredLiteral, Shelves};
use crate::Truth;
use crate::request::Call;

const LONGEST_SCANNED: usize = 4;

/// Finds, in one pass, the patterns of a long list that a string may match.
pub(super) struct TextIndex(GlobIndex, Shelves<usize>);

impl TextIndex {
    /// `None` for a list of `length` patterns that is quicker to scan.
    pub(super) fn new<'l>(
        length: usize,
        required_literals: impl Iterator<Item = (RequiredLiteral<'l>, usize)>,
    ) -> Option<Box<Self>> {
        (length > LONGEST_SCANNED).then(|| {
            let (mut index, mut shelves) = (GlobIndex::default(), Shelves::new());
            for (literal, at) in required_literals {
                shelves.file(at, |fresh| index.insert(literal, fresh));
            }
            index.finish(|slot| slot);
            Box::new(Self(index, shelves))
        })
    }

    #[inline]
    pub(super) fn any<P>(
        index: Option<&Self>,
        patterns: &[P],
        text: &str,
        matches: impl Fn(&P, &str) -> bool,
    ) -> bool {
        let Some(Self(index, shelves)) = index else {
            return patterns.iter().any(|pattern| matches(pattern, text));
        };
        let mut hits = Hits::default();
        index.find(text, &mut |slot| hits.add(slot));
        let candidates = hits.distinct().iter().flat_map(|&slot| shelves.get(slot));
        candidates.filter_map(|&at| patterns.get(at)).any(|pattern| matches(pattern, text))
    }
}

pub(crate) struct GlobSet {
    globs: Box<[Glob]>,
    index: Option<Box<TextIndex>>,
}

impl GlobSet {
    pub(crate) fn new<'p>(patterns: impl IntoIterator<Item = &'p SmolStr>) -> Self {
        Self::of_globs(patterns.into_iter().map(|pattern| Glob::new(pattern)).collect())
    }

    pub(crate) fn of_globs(globs: Box<[Glob]>) -> Self {
        let index = TextIndex::new(globs.len(), globs.iter().map(RequiredLiteral::of).zip(0..));
        Self { globs, index }
    }

    pub(crate) fn required_literals(&self) -> impl ExactSizeIterator<Item = RequiredLiteral<'_>> {
        self.globs.iter().map(RequiredLiteral::of)
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        TextIndex::any(self.index.as_deref(), &self.globs, text, Glob::matches)
    }
}

pub(crate) struct DirectorySet {
    directories: smallvec::SmallVec<[Directory; 1]>,
    index: Option<Box<(DirectoryIndex, Shelves<usize>)>>,
}

impl DirectorySet {
    pub(crate) fn new(patterns: &[PathPattern]) -> Self {
        let index = (patterns.len() > LONGEST_SCANNED).then(|| {
            let (mut index, mut shelves) = (DirectoryIndex::default(), Shelves::new());
            for (at, pattern) in patterns.iter().enumerate() {
                shelves.file(at, |fresh| index.insert(pattern, fresh));
            }
            index.finish(|slot| slot);
            Box::new((index, shelves))
        });
        Self { directories: patterns.iter().map(Directory::new).collect(), index }
    }

    pub(crate) fn of_one(directory: Directory) -> Self {
        Self { directories: [directory].into(), index: None }
    }

    pub(crate) fn directories(&self) -> &[Directory] {
        &self.directories
    }

    #[inline(never)]
    pub(crate) fn holds(&self, place: &Place<'_>, call: &dyn Call) -> Truth {
        let holds = |directory: &Directory| directory.holds(place, call);
        let Some((index, shelves)) = self.index.as_deref() else {
            return Truth::any(self.directories.iter().map(holds));
        };
        let mut hits = Hits::default();
        let untested =
            if index.find(place, call, &mut hits) { Truth::False } else { Truth::Unsure };
        let candidates = hits.distinct().iter().flat_map(|&slot| shelves.get(slot));
        Truth::any(candidates.filter_map(|&at| self.directories.get(at)).map(holds)).max(untested)
    }
}
