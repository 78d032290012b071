//! Matching one string against patterns: wildcards, paths and hosts.
//!
//! Each kind has an index, which finds the patterns worth trying in time that does not grow with
//! their number. Long lists and the decision tree share those indexes. Only a policy fills them,
//! so their hash need not withstand chosen keys.

mod byte_classes;
mod caseless;
mod directory;
mod directory_index;
pub(crate) mod gaps;
mod glob;
mod glob_index;
mod host;
mod host_index;
mod path;
mod regex_set;
mod scratch;
mod set;
mod string_map;

pub(crate) use caseless::{CaselessSet, equal_ignoring_case, spellings};
pub(crate) use directory::Directory;
pub(crate) use directory_index::DirectoryIndex;
pub(crate) use glob::Glob;
pub(crate) use glob_index::{GlobIndex, RequiredLiteral};
pub(crate) use host::{Site, scheme_of};
pub(crate) use host_index::HostIndex;
pub(crate) use path::{Path, PathDoubt, Place, fold};
pub(crate) use regex_set::RegexSet;
pub(crate) use set::{DirectorySet, GlobSet};
pub(crate) use string_map::StringMap;

/// What an index holds for a key. Keys are numbered from 0 as they first come, and the owner may
/// then relabel them.
pub(crate) type Slot = u32;

/// The items filed under each slot of an index that is being built.
pub(crate) struct Shelves<T>(Vec<Vec<T>>);

impl<T> Shelves<T> {
    pub(crate) fn new() -> Self {
        Self(Vec::new())
    }

    /// Files `item` under the slot that `insert` returns when offered the next unused one.
    pub(crate) fn file(&mut self, item: T, insert: impl FnOnce(Slot) -> Slot) {
        let slot = insert(self.0.len() as Slot);
        match self.0.get_mut(slot as usize) {
            Some(shelf) => shelf.push(item),
            None => self.0.push(vec![item]),
        }
    }

    pub(crate) fn get(&self, slot: Slot) -> &[T] {
        self.0.get(slot as usize).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn into_vec(self) -> Vec<Vec<T>> {
        self.0
    }
}

/// The distinct slots that look-ups found, so that a long value cannot have one tried many times.
#[derive(Default)]
pub(crate) struct Hits(smallvec::SmallVec<[Slot; 32]>);

impl Hits {
    #[inline]
    pub(crate) fn add(&mut self, slot: Slot) {
        if self.0.len() == self.0.capacity() {
            self.make_room();
        }
        self.0.push(slot);
    }

    #[cold]
    fn make_room(&mut self) {
        let distinct = self.distinct().len();
        self.0.reserve(distinct);
    }

    #[inline]
    pub(crate) fn distinct(&mut self) -> &[Slot] {
        if self.0.len() > 1 {
            self.0.sort_unstable();
            self.0.dedup();
        }
        &self.0
    }
}
