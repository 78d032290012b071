//! What the `gavel` command needs beyond deciding. It is not public API.

pub use crate::analysis::{Change, ChangeKind, Diff, diff, diff_with};
pub use crate::catalog::{CatalogError, Catalogs};
pub use crate::lint::{Findings, LINTS, Lint as LintInfo, Supplies, check, check_with};
pub use policy_lang::{Cursor, Fix, format, tree::Span};
