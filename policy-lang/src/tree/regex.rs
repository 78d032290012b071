//! A compiled pattern for `matches`.

use std::fmt;
use std::sync::Arc;

use regex_automata::meta;
use smol_str::SmolStr;

/// The `regex` crate's engine, taken directly because only it says how much memory it holds.
/// Clones share one search cache, so memory follows the distinct expressions and not their uses.
#[derive(Clone)]
pub struct Regex(Arc<(SmolStr, meta::Regex)>);

impl Regex {
    pub(crate) fn new(text: SmolStr, engine: meta::Regex) -> Self {
        Self(Arc::new((text, engine)))
    }

    pub fn as_str(&self) -> &str {
        &self.0.0
    }

    #[inline]
    pub fn is_match(&self, text: &str) -> bool {
        self.0.1.is_match(text)
    }
}

/// The text alone, so that equal expressions look alike.
impl fmt::Debug for Regex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl PartialEq for Regex {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}
