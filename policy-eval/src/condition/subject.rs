//! A call, with what one decision has already read of it.

use policy_lang::tree::Target;

use super::leaf::{Leaf, only_leaf};
use crate::matching::Place;
use crate::request::Call;

/// Attributes share this many places, each of which holds the last one read.
const REMEMBERED: usize = 4;

pub(crate) struct Subject<'a> {
    pub(crate) call: &'a dyn Call,
    leaves: [Option<(u32, Leaf<'a>)>; REMEMBERED],
    /// The last attribute that was read as a path.
    place: Option<(u32, Option<Place<'a>>)>,
}

impl<'a> Subject<'a> {
    #[inline]
    pub(crate) fn new(call: &'a dyn Call) -> Self {
        Self { call, leaves: [None; _], place: None }
    }

    /// The target's one leaf; `None` if it may have several.
    #[inline(always)]
    pub(crate) fn only_leaf(&mut self, id: u32, target: &Target) -> Option<Leaf<'a>> {
        let remembered = self.leaves.get_mut(id as usize % REMEMBERED)?;
        if let Some((known, leaf)) = *remembered
            && known == id
        {
            return Some(leaf);
        }
        let leaf = only_leaf(target, self.call)?;
        *remembered = Some((id, leaf));
        Some(leaf)
    }

    /// Where `text`, the attribute's one leaf, points; `None` if that is in doubt.
    #[inline(never)]
    pub(crate) fn place(&mut self, id: u32, text: &'a str) -> Option<&Place<'a>> {
        if self.place.as_ref().is_none_or(|(known, _)| *known != id) {
            self.place = Some((id, Place::of(text, self.call).ok()));
        }
        self.place.as_ref()?.1.as_ref()
    }
}
