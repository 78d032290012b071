//! The pest grammar of gavel's policy language.
//!
//! This crate serves `policy-lang` and has no stable API. To decide calls, use `policy-eval`.

#[doc(hidden)]
pub use derived::{PolicyParser, Rule};

#[allow(missing_docs, reason = "the rules are described in policy.pest")]
mod derived {
    #[derive(pest_derive::Parser)]
    #[grammar = "policy.pest"]
    pub struct PolicyParser;
}
