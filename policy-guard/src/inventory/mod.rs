//! Summaries of calls that hold none of their strings, booleans or identities.
//!
//! A [`Recorder`] sums calls up in a `Delta`, which a thread merges into the store. Every summary
//! can be merged, so that processes share a store without knowing of each other.

mod action;
mod argument;
mod argument_report;
mod bounds;
mod delta;
mod histogram;
mod read;
mod recorder;
mod report;
mod rules;
mod shadow;
mod sketch;
mod walk;

pub use argument_report::{ArgumentSummary, Spread};
pub(crate) use recorder::{Recorder, Settings};
pub use report::{ActionSummary, Cut, Inventory, RuleSummary};
pub(crate) use shadow::Shadow;
pub use shadow::{DifferenceSummary, ShadowSummary, VerdictSummary};

/// Counts read from a store can be anything, so they never overflow.
fn add(count: &mut u64, more: u64) {
    *count = count.saturating_add(more);
}
