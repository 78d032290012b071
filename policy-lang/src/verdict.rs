//! The three answers.

use std::fmt;

/// What becomes of a call. Ordered by strictness, so the strictest of two is their `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    /// The call runs.
    Allow,
    /// The call runs once it is approved.
    Ask,
    /// The call does not run.
    Deny,
}

impl Verdict {
    /// The keyword: `allow`, `ask` or `deny`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
