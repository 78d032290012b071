//! The counts for one action.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    add,
    argument::Inner,
    bounds::{self, PathRoom},
    rules::RuleId,
    sketch::Sketch,
};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Action {
    pub(super) calls: u64,
    /// The first and last call, in Unix seconds.
    pub(super) seen: Option<(u64, u64)>,
    pub(super) allowed: u64,
    pub(super) asked: u64,
    pub(super) denied: u64,
    #[serde(default)]
    pub(super) undecided: u64,
    pub(super) deciders: BTreeMap<RuleId, u64>,
    pub(super) failures: u64,
    pub(super) users: Sketch,
    pub(super) may_write: bool,
    pub(super) arguments: Inner,
    pub(super) paths: usize,
    pub(super) arguments_cut: bool,
}

impl Action {
    pub(super) fn see(&mut self, from: u64, to: u64) {
        let (first, last) = self.seen.unwrap_or((from, to));
        self.seen = Some((first.min(from), last.max(to)));
    }

    /// Counts `calls` for `rule` or, if there is no room for it, in `cut`.
    pub(super) fn decided_by(&mut self, rule: RuleId, calls: u64, cut: &mut u64) {
        let fits =
            self.deciders.len() < bounds::RULES_PER_ACTION || self.deciders.contains_key(&rule);
        add(if fits { self.deciders.entry(rule).or_default() } else { cut }, calls);
    }

    pub(super) fn arguments<'a>(
        &'a mut self,
        all_paths: &'a mut usize,
    ) -> (&'a mut Inner, PathRoom<'a>) {
        let (in_action, cut) = (&mut self.paths, &mut self.arguments_cut);
        (&mut self.arguments, PathRoom { in_action, in_all: all_paths, cut })
    }

    pub(super) fn merge(&mut self, other: &Self, all_paths: &mut usize, cut_decisions: &mut u64) {
        add(&mut self.calls, other.calls);
        add(&mut self.allowed, other.allowed);
        add(&mut self.asked, other.asked);
        add(&mut self.denied, other.denied);
        add(&mut self.undecided, other.undecided);
        add(&mut self.failures, other.failures);
        if let Some((first, last)) = other.seen {
            self.see(first, last);
        }
        for (&rule, &calls) in &other.deciders {
            self.decided_by(rule, calls, cut_decisions);
        }
        self.users.merge(&other.users);
        self.may_write |= other.may_write;
        self.arguments_cut |= other.arguments_cut;
        let (arguments, mut room) = self.arguments(all_paths);
        arguments.merge(&other.arguments, &mut room);
    }
}
