//! Parser, checker and diagnostics for gavel's policy language.
//!
//! A file is split into statements, each is parsed with pest, and the result is checked into a
//! syntax tree. Time and memory are linear in the size of the file, and its regular expressions
//! share one fixed budget. A file with any error yields no tree, and one [`Diagnostic`] for each
//! bad statement.
//!
//! Depend on `policy-eval` instead: the only stable items here are those that it re-exports.

mod assignments;
mod bounds;
mod check;
mod cursor;
mod diagnostic;
mod format;
mod problem;
mod render;
mod source;
mod syntax;
mod text;
#[doc(hidden)]
#[allow(missing_docs, reason = "shared with policy-eval, and not public API")]
pub mod tree;
mod verdict;

#[doc(hidden)]
pub use assignments::request_from_assignments;
pub use bounds::MAX_POLICY_BYTES;
#[doc(hidden)]
pub use check::{attribute::is_attribute, parse};
#[doc(hidden)]
pub use cursor::Cursor;
#[doc(hidden)]
pub use diagnostic::Fix;
pub use diagnostic::{Diagnostic, Severity};
#[doc(hidden)]
pub use format::format;
#[doc(hidden)]
pub use source::Source;
#[doc(hidden)]
pub use text::{printable, quote};
pub use tree::Root;
pub use verdict::Verdict;
