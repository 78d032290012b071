//! Working text that costs a warm thread no allocation.

use std::cell::RefCell;
use std::mem;
use std::ops::Deref;

/// A thread keeps no buffer larger than this.
const LARGEST_KEPT: usize = 64 << 10;

thread_local! {
    static SPARE: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// A string whose buffer goes back to its thread when dropped.
pub(crate) struct Scratch(pub(super) String);

impl Scratch {
    pub(super) fn new() -> Self {
        let spare = SPARE.try_with(|spare| spare.try_borrow_mut().ok()?.pop());
        Self(spare.ok().flatten().unwrap_or_default())
    }

    pub(super) fn ascii_lowercase(text: &str) -> Self {
        let mut lower = Self::new();
        lower.0.push_str(text);
        lower.0.make_ascii_lowercase();
        lower
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.0.capacity() <= LARGEST_KEPT {
            self.0.clear();
            // This fails only while the thread is ending.
            let _ = SPARE.try_with(|spare| {
                spare.try_borrow_mut().map(|mut spare| spare.push(mem::take(&mut self.0)))
            });
        }
    }
}

/// A request's own text where that was already in its one spelling, or else a rewritten copy.
pub(crate) enum Text<'a> {
    Borrowed(&'a str),
    Rewritten(Scratch),
    Owned(String),
}

impl Deref for Text<'_> {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        match self {
            Self::Borrowed(text) => text,
            Self::Rewritten(Scratch(text)) | Self::Owned(text) => text,
        }
    }
}
