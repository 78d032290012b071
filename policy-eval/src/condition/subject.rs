//! A call, with what one decision has already read of it.

use policy_lang::tree::Attribute;
use smallvec::SmallVec;

use super::leaf::{Leaf, only_leaf};
use crate::matching::Place;
use crate::request::Call;

/// Past this many, searching the memory would cost as much as the look-up.
const MOST_REMEMBERED: usize = 8;

pub(crate) struct Subject<'a> {
    pub(crate) call: &'a dyn Call,
    leaves: SmallVec<[(u32, Option<Leaf<'a>>); MOST_REMEMBERED]>,
    /// The last attribute that was read as a path.
    place: Option<(u32, Option<Place<'a>>)>,
}

impl<'a> Subject<'a> {
    #[inline]
    pub(crate) fn new(call: &'a dyn Call) -> Self {
        Self { call, leaves: SmallVec::new(), place: None }
    }

    /// The attribute's one leaf; `None` if its path meets a list.
    #[inline(always)]
    pub(crate) fn only_leaf(&mut self, id: u32, attribute: &Attribute) -> Option<Leaf<'a>> {
        if let Some((_, leaf)) = self.leaves.iter().find(|(known, _)| *known == id) {
            return *leaf;
        }
        let leaf = only_leaf(attribute, self.call);
        if self.leaves.len() < MOST_REMEMBERED {
            self.leaves.push((id, leaf));
        }
        leaf
    }

    /// Where `text`, the attribute's one leaf, points; `None` if that is in doubt.
    #[inline]
    pub(crate) fn place(&mut self, id: u32, text: &'a str) -> Option<&Place<'a>> {
        if self.place.as_ref().is_none_or(|(known, _)| *known != id) {
            self.place = Some((id, Place::of(text, self.call).ok()));
        }
        self.place.as_ref()?.1.as_ref()
    }
}
