//! The counts for one action.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{
    Steps, add,
    argument::Inner,
    bounds::{self, PathRoom},
    history::{History, Span},
    report::is_zero,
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
    /// It lacks the calls of a record from before it was kept, until [`Action::complete_history`].
    #[serde(default)]
    pub(super) history: History,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) steps: Option<Box<Steps>>,
    /// The calls whose tool said that it stays within its own system.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(super) closed_world: u64,
}

impl Action {
    pub(super) fn count(&mut self, span: &Span) {
        add(&mut self.calls, span.calls);
        add(&mut self.allowed, span.allowed);
        add(&mut self.asked, span.asked);
        add(&mut self.denied, span.denied);
        add(&mut self.undecided, span.undecided);
        add(&mut self.failures, span.failures);
        self.see(span.first, span.last);
        self.history.add(span);
    }

    pub(super) fn fail(&mut self, failures: u64) {
        add(&mut self.failures, failures);
        self.history.fail(failures);
    }

    /// Gives a record without a history one span for all its calls.
    pub(super) fn complete_history(&mut self) {
        let Self { calls, allowed, asked, denied, undecided, failures, .. } = *self;
        if let Some((first, last)) = self.seen.filter(|_| self.history.spans().is_empty()) {
            let without_kinds = calls.saturating_sub(undecided);
            let span = Span { first, last, calls, failures, without_kinds, ..Span::default() };
            self.history.add(&Span { allowed, asked, denied, undecided, ..span });
        }
    }

    fn see(&mut self, from: u64, to: u64) {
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
        self.complete_history();
        // These are of calls that were saved before they failed.
        self.fail(other.failures.saturating_sub(other.history.since(0).failures));
        other.history.spans().iter().for_each(|span| self.count(span));
        if let Some(steps) = &other.steps {
            self.steps.get_or_insert_default().merge(steps);
        }
        add(&mut self.closed_world, other.closed_world);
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
