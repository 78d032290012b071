//! What the `gavel` command needs beyond deciding. It is not public API.

pub use crate::analysis::{Change, ChangeKind, Diff, diff};
