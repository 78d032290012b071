//! What the scripts of `sed` and `awk` do besides printing.

pub(crate) mod awk;
pub(crate) mod sed;

use crate::Kind;

/// The files that a script names. `None` if it may run something, or cannot be read.
pub(crate) type Files<'s> = Option<Vec<(Kind, &'s str)>>;
