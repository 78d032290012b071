//! The decision tree of one layer.
//!
//! Each rule is split at its `or`s into clauses. A node is a run of steps in order of [`Rank`]; a
//! step tries one clause, or looks a value up to find further nodes. The one invariant: a clause
//! that a search does not reach cannot fire. So a clause that no index suits, or that has used up
//! its share of memory, simply stays in its node to be scanned.

mod actions;
mod build;
mod clause;
mod key;
mod ranges;
mod rank;
mod search;
mod switch;

pub(crate) use actions::{Placement, plant};
pub(crate) use rank::Rank;
pub(crate) use search::Found;

use crate::condition::ConditionId;
use crate::matching::{GlobIndex, StringMap};

/// A node, as the place of its first step.
type NodeId = u32;

/// A node with no steps.
const EMPTY: NodeId = NodeId::MAX;

#[derive(Default)]
pub(crate) struct Tree {
    /// Each action that a rule names outright, with the wildcard rules that cover it merged in.
    named: StringMap<Named>,
    /// For every other action.
    wildcards: GlobIndex,
    steps: Vec<Step>,
    switches: Vec<switch::Switch>,
}

struct Named {
    node: NodeId,
    /// The statement that decides every call, if the first step needs nothing of it. The commonest
    /// decision then ends at the hash table.
    outright: Option<Rank>,
}

#[derive(Clone, Copy)]
struct Step {
    /// The best rank that this step can lead to.
    rank: Rank,
    ends_node: bool,
    work: Work,
}

#[derive(Clone, Copy)]
enum Work {
    /// `rest` is what is left of `whole` once the look-ups on the way here are known true.
    Clause {
        whole: ConditionId,
        rest: ConditionId,
        /// It does not fire when unsure, whatever its rank.
        only_true: bool,
    },
    Switch(u32),
    /// Goes into the node if the condition, which is on the action alone, is true.
    Enter {
        when: ConditionId,
        node: NodeId,
    },
    /// Looks the action up among the wildcards, which were too many to merge in.
    Wildcards,
}

impl Step {
    fn new(rank: Rank, work: Work) -> Self {
        Self { rank, ends_node: false, work }
    }
}
