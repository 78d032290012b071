//! What the `gavel` command needs beyond deciding. It is not public API.

pub use crate::analysis::{Change, ChangeKind, Diff, diff};
pub use crate::lint::{CatalogError, Catalogs, Findings, LINTS, Lint as LintInfo, check};
pub use policy_lang::{Cursor, format};
