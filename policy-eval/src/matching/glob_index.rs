//! Finds the wildcard patterns that a string may match.

use aho_corasick::AhoCorasick;
use foldhash::HashMap;
use smol_str::SmolStr;

use super::{Glob, Slot, StringMap};

/// Required literals are cut to this many bytes, which bounds the work of a look-up.
const LONGEST_LITERAL: usize = 64;

/// Building a searcher takes time that grows faster than its needles, so it gets no more.
const MOST_NEEDLES: usize = 2048;

/// Text that every match of a pattern holds.
#[derive(Clone, Copy)]
pub(crate) enum RequiredLiteral<'a> {
    Prefix(&'a str),
    Suffix(&'a str),
    Inside(&'a str),
}

fn head(text: &str) -> &str {
    text.get(..text.floor_char_boundary(LONGEST_LITERAL)).unwrap_or_default()
}

impl<'a> RequiredLiteral<'a> {
    /// For text that may stand anywhere. If it is empty, every string has it.
    pub(crate) fn inside(text: &'a str) -> Self {
        if text.is_empty() { Self::Prefix("") } else { Self::Inside(head(text)) }
    }

    /// The pattern's longest literal piece, as the likeliest to tell it from others.
    pub(crate) fn of(glob: &'a Glob) -> Self {
        let tail = |text: &'a str| {
            text.get(text.ceil_char_boundary(text.len().saturating_sub(LONGEST_LITERAL))..)
        };
        let prefix = glob.prefix.as_str();
        let (suffix, middle) = glob.pieces.split_last().map_or(("", &[][..]), |(s, m)| (s, m));
        let inside = middle.iter().max_by_key(|piece| piece.len()).map_or("", SmolStr::as_str);
        if inside.len() > prefix.len().max(suffix.len()) {
            Self::inside(inside)
        } else if suffix.len() > prefix.len() {
            Self::Suffix(tail(suffix).unwrap_or_default())
        } else {
            Self::Prefix(head(prefix))
        }
    }

    /// Whether every string with this required literal matches the pattern.
    pub(crate) fn settles(self, glob: &Glob) -> bool {
        match (self, &*glob.pieces) {
            (Self::Prefix(text), [suffix]) => glob.prefix == text && suffix.is_empty(),
            _ => false,
        }
    }
}

#[derive(Default)]
pub(crate) struct GlobIndex {
    prefixes: Affixes,
    suffixes: Affixes,
    inside: HashMap<SmolStr, Slot>,
    /// Built by [`finish`](Self::finish), each with the slots of its needles.
    searchers: Vec<(Option<AhoCorasick>, Vec<Slot>)>,
}

#[derive(Default)]
struct Affixes {
    slots: StringMap<Slot>,
    /// Each length in use, ascending, with a bit for the innermost byte of each affix that long.
    lengths: Vec<(usize, u64)>,
}

impl Affixes {
    fn insert(&mut self, affix: &str, innermost: Option<&u8>, fresh: Slot) -> Slot {
        let at = self.lengths.partition_point(|&(length, _)| length < affix.len());
        match self.lengths.get_mut(at) {
            Some((length, bits)) if *length == affix.len() => *bits |= bit(innermost),
            _ => self.lengths.insert(at, (affix.len(), bit(innermost))),
        }
        *self.slots.get_or_insert(affix, fresh)
    }

    /// `cut` gives a string's affix of some length, and its innermost byte.
    #[inline]
    fn find<'t>(
        &self,
        cut: impl Fn(usize) -> Option<(&'t str, Option<&'t u8>)>,
        hit: &mut impl FnMut(Slot),
    ) {
        for &(length, bits) in &self.lengths {
            if let Some((affix, innermost)) = cut(length)
                && bits & bit(innermost) != 0
                && let Some(&slot) = self.slots.get(affix)
            {
                hit(slot);
            }
        }
    }
}

#[inline]
fn bit(byte: Option<&u8>) -> u64 {
    1 << (byte.copied().unwrap_or(0) % 64)
}

impl GlobIndex {
    pub(crate) fn insert(&mut self, literal: RequiredLiteral<'_>, fresh: Slot) -> Slot {
        match literal {
            RequiredLiteral::Prefix(text) => {
                self.prefixes.insert(text, text.as_bytes().last(), fresh)
            }
            RequiredLiteral::Suffix(text) => {
                self.suffixes.insert(text, text.as_bytes().first(), fresh)
            }
            RequiredLiteral::Inside(text) => *self.inside.entry(text.into()).or_insert(fresh),
        }
    }

    /// Relabels the slots and readies the one-pass search. Call it after the last insertion.
    pub(crate) fn finish(&mut self, relabel: impl Fn(Slot) -> Slot) {
        let affixes = self.prefixes.slots.values_mut().chain(self.suffixes.slots.values_mut());
        for slot in affixes.chain(self.inside.values_mut()) {
            *slot = relabel(*slot);
        }
        let needles: Vec<_> = self.inside.iter().collect();
        let searchers = needles.chunks(MOST_NEEDLES).map(|needles| {
            let searcher = AhoCorasick::new(needles.iter().map(|(text, _)| text.as_str())).ok();
            (searcher, needles.iter().map(|(_, slot)| **slot).collect())
        });
        self.searchers = searchers.collect();
    }

    /// Reports the slot of each required literal in `text`, an inside one as often as it stands there.
    #[inline]
    pub(crate) fn find(&self, text: &str, hit: &mut impl FnMut(Slot)) {
        let prefix = |length| text.get(..length).map(|it| (it, it.as_bytes().last()));
        let suffix = |length| {
            let suffix = text.get(text.len().checked_sub(length)?..)?;
            Some((suffix, suffix.as_bytes().first()))
        };
        self.prefixes.find(prefix, hit);
        self.suffixes.find(suffix, hit);
        if !self.inside.is_empty() {
            self.find_inside(text, hit);
        }
    }

    fn find_inside(&self, text: &str, hit: &mut dyn FnMut(Slot)) {
        for (searcher, slots) in &self.searchers {
            match searcher.as_ref().and_then(|it| it.try_find_overlapping_iter(text).ok()) {
                Some(found) => {
                    let found = found.filter_map(|found| slots.get(found.pattern().as_usize()));
                    found.copied().for_each(&mut *hit);
                }
                // Too many candidates is slow; too few would be wrong.
                None => slots.iter().copied().for_each(&mut *hit),
            }
        }
    }
}
