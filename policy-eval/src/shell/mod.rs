//! A call with `command` is decided as the steps of its line.

#[cfg(not(feature = "shell"))]
pub(crate) mod absent;
mod effects;
mod line;
mod patterns;
mod split;
mod step;

pub use effects::{Effect, Effects};
pub(crate) use line::{Line, has_line, split};
pub(crate) use patterns::{Patterns, bad_patterns, with_command};
#[cfg(feature = "shell")]
pub(crate) use policy_shell as bash;
pub use split::Split;
pub(crate) use step::ACTIONS;
pub use step::Step;

#[cfg(not(feature = "shell"))]
pub(crate) use self::absent as bash;
