//! Patterns in which only `*` is special.

use smol_str::SmolStr;

/// Matches a whole string in linear time.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Glob {
    /// The text before the first `*`.
    pub(super) prefix: SmolStr,
    /// The text after each `*`; empty if there is none.
    pub(super) pieces: Box<[SmolStr]>,
}

impl Glob {
    pub(crate) fn new(pattern: &str) -> Self {
        Self::of_pieces(pattern.split('*'))
    }

    /// Literal texts, with a wildcard between each two.
    pub(crate) fn of_pieces(pieces: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut pieces = pieces.into_iter().map(SmolStr::new);
        Self { prefix: pieces.next().unwrap_or_default(), pieces: pieces.collect() }
    }

    /// The same pattern, with each literal text spelt anew.
    pub(super) fn respelt(&self, spell: fn(&str) -> String) -> Self {
        Self::of_pieces(self.texts().map(spell))
    }

    /// Its literal texts, between each two of which stands a wildcard.
    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.prefix).chain(&self.pieces).map(SmolStr::as_str)
    }

    #[inline]
    pub(crate) fn matches(&self, text: &str) -> bool {
        let Some((suffix, middle)) = self.pieces.split_last() else {
            return self.prefix == text;
        };
        // Most patterns lack one end or the other, and comparing with nothing is still a call.
        let between = || {
            let rest =
                if self.prefix.is_empty() { text } else { text.strip_prefix(&*self.prefix)? };
            if suffix.is_empty() { Some(rest) } else { rest.strip_suffix(&**suffix) }
        };
        // The earliest place for a piece leaves the most room for the rest.
        let after = |rest: &'_ [u8], piece: &SmolStr| {
            memchr::memmem::find(rest, piece.as_bytes()).map(|at| at + piece.len())
        };
        between().is_some_and(|rest| {
            let mut pieces = middle.iter();
            pieces
                .try_fold(rest.as_bytes(), |rest, piece| rest.get(after(rest, piece)?..))
                .is_some()
        })
    }
}
