//! JSON held as its text, so that what gavel does not change is forwarded as it came.

mod repair;
mod restore;
mod scan;
mod strict;
mod text;

pub use self::text::Json;
pub(crate) use self::{scan::Outline, text::Members};
