//! Sorts strings and steps into a fixed set of kinds, which can be kept where their text cannot.
//!
//! Paths and hosts are read by the code behind `under` and `at`, so a condition that is written
//! from a kind agrees with it. This is not public API.

mod address;
mod credential;
mod key;
mod place;
mod steps;

use std::ops::{BitOr, BitOrAssign};

pub use key::Meaning;
pub use place::{SECRETS, SETTINGS};
use serde::{Deserialize, Serialize};
pub use steps::{StepKind, steps};

use crate::Call;
use crate::matching::scheme_of;

/// No path is longer, and no more of a text is searched.
const LONGEST: usize = 4096;

/// A set of kinds. Stores hold these bits, so a bit never changes its meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Kinds(u16);

impl Kinds {
    /// Text of no kind.
    pub const NONE: Self = Self(0);
    /// A path inside `cwd`.
    pub const IN_CWD: Self = Self(1);
    /// A path elsewhere in `home`.
    pub const IN_HOME: Self = Self(1 << 1);
    /// A path outside both.
    pub const OUTSIDE: Self = Self(1 << 2);
    /// A path in a call without `cwd`.
    pub const NO_CWD: Self = Self(1 << 3);
    /// A path about which `under` is unsure.
    pub const UNCLEAR: Self = Self(1 << 4);
    /// A path that starts with a slash.
    pub const ABSOLUTE: Self = Self(1 << 5);
    /// A path under one of [`SECRETS`].
    pub const SECRET: Self = Self(1 << 6);
    /// A path inside `cwd` that may be under one of [`SETTINGS`].
    pub const SETTINGS: Self = Self(1 << 7);
    /// A URL.
    pub const URL: Self = Self(1 << 8);
    /// A mail address.
    pub const MAIL: Self = Self(1 << 9);
    /// Its host is this machine.
    pub const LOOPBACK: Self = Self(1 << 10);
    /// Its host is on a private network.
    pub const PRIVATE: Self = Self(1 << 11);
    /// Its host is any other.
    pub const PUBLIC: Self = Self(1 << 12);
    /// Text shaped like a credential.
    pub const CREDENTIAL: Self = Self(1 << 13);

    /// Every path has one of these.
    pub const PATH: Self = Self(Self::IN_CWD.0 | Self::ELSEWHERE.0 | Self::UNPLACED.0);
    /// A path that is known not to be inside `cwd`.
    pub const ELSEWHERE: Self = Self(Self::IN_HOME.0 | Self::OUTSIDE.0);
    const UNPLACED: Self = Self(Self::NO_CWD.0 | Self::UNCLEAR.0);

    const NAMES: [(Self, &str); 13] = [
        (Self::IN_CWD, "in_cwd"),
        (Self::IN_HOME, "in_home"),
        (Self::OUTSIDE, "outside"),
        (Self::NO_CWD, "no_cwd"),
        (Self::UNCLEAR, "unclear"),
        (Self::SECRET, "secret"),
        (Self::SETTINGS, "settings"),
        (Self::URL, "url"),
        (Self::MAIL, "mail"),
        (Self::LOOPBACK, "loopback"),
        (Self::PRIVATE, "private"),
        (Self::PUBLIC, "public"),
        (Self::CREDENTIAL, "credential"),
    ];

    /// The kinds of a string in `call`, under a key with this meaning.
    pub fn of(text: &str, meaning: Meaning, call: &dyn Call) -> Self {
        let is_credential =
            credential::is_in(text) || (meaning == Meaning::Credential && !text.is_empty());
        Self::of_location(text, meaning, call) | Self::CREDENTIAL.when(is_credential)
    }

    fn of_location(text: &str, meaning: Meaning, call: &dyn Call) -> Self {
        match meaning {
            Meaning::Prose | Meaning::Code | Meaning::Credential => return Self::NONE,
            Meaning::Other if text.len() > LONGEST => return Self::NONE,
            _ => {}
        }
        let is_one_word = || !text.bytes().any(|byte| byte <= b' ');
        let url = scheme_of(text).and_then(|(it, rest)| Some((it, rest.strip_prefix("//")?)));
        match (url, meaning) {
            (Some(("file", path)), _) => place::of_path(path, call) | Self::UNCLEAR,
            (Some(_), _) | (None, Meaning::Url) => address::of_url(text),
            (None, Meaning::Path) => place::of_path(text, call),
            _ if !is_one_word() => Self::NONE,
            _ if ["/", "~/", "./", "../"].iter().any(|start| text.starts_with(start)) => {
                place::of_path(text, call)
            }
            _ if text.contains('@') && !text.contains('/') => address::of_mail(text),
            // Any word could be a relative path, so only a secret's name is taken for one.
            _ if text.contains(['.', '_']) => {
                let kinds = place::of_path(text, call);
                kinds.when(kinds.has(Self::SECRET))
            }
            _ => Self::NONE,
        }
    }

    /// Whether it has any of `others`.
    pub fn has(self, others: Self) -> bool {
        self.0 & others.0 != 0
    }

    /// Whether `under "."` is true, and a ban on secrets is false.
    pub fn is_plainly_inside(self) -> bool {
        self.has(Self::IN_CWD) && !self.has(Self::UNCLEAR | Self::SECRET)
    }

    /// As reports name them; `other` for text of no kind.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        let names = Self::NAMES.into_iter().filter(move |(it, _)| self.has(*it));
        names.map(|(_, name)| name).chain((self == Self::NONE).then_some("other"))
    }

    fn when(self, holds: bool) -> Self {
        if holds { self } else { Self::NONE }
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Kinds {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
