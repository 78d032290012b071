//! Answers "is there a call such that…" under the language's three-valued semantics.
//!
//! The two answers rest on different ground. *Yes* is a request that the real evaluator has
//! confirmed. *No* is a refutation that treats as possible whatever it cannot rule out. Anything
//! between, or past the step budget, is *undecided*.

mod budget;
mod counts;
mod demand;
mod diff;
mod escapes;
mod example;
mod fit;
mod goal;
mod layer_index;
mod nesting;
mod rules;
mod solver;
mod targets;
mod values;
mod world;

pub use diff::{Change, ChangeKind, Diff, diff, diff_with};
pub(crate) use escapes::{Escapes, Search};
pub(crate) use rules::{Analysis, Cover, Liveness};
pub(crate) use values::paths::within;
