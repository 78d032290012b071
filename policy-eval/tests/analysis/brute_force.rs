//! The analysis's questions, answered by running the interpreter on every request of a universe.

use std::collections::BTreeSet;

use policy_eval::Verdict::{self, Allow, Ask, Deny};
use policy_eval::tooling::{ChangeKind, Diff};
use policy_lang::tree::{Document, Proviso, StatementKind};
use proptest::prelude::*;
use proptest::test_runner::TestCaseResult;
use serde_json::Value;

use super::Report;
use crate::interpreter::{Outcome, Truth, interpret};

/// What one policy makes of each request.
pub(super) struct Table {
    document: [Document; 1],
    rules: Vec<Row>,
    outcomes: Vec<Outcome>,
    defaults: Vec<Verdict>,
}

/// A rule, and the requests for which it fires and is true.
struct Row {
    line: u32,
    verdict: Verdict,
    proviso: Option<Proviso>,
    via: Option<String>,
    fires: BTreeSet<usize>,
    is_true: BTreeSet<usize>,
}

impl Row {
    fn covers(&self, other: &Self) -> bool {
        self.line != other.line
            && (self.verdict, &self.via) == (other.verdict, &other.via)
            && self.fires.is_superset(&other.fires)
            && self.in_full().is_superset(other.in_full())
    }

    /// The requests that it grants, or for a deny, denies.
    fn in_full(&self) -> &BTreeSet<usize> {
        static NONE: BTreeSet<usize> = BTreeSet::new();
        match (self.verdict, self.proviso) {
            (_, Some(Proviso::Allowed)) => &NONE,
            (Deny, None) => &self.fires,
            _ => &self.is_true,
        }
    }

    fn verdict_for(&self, call: &usize) -> Verdict {
        if self.proviso.is_some() && !self.is_true.contains(call) { Ask } else { self.verdict }
    }
}

impl Table {
    pub(super) fn new(text: &str, requests: &[Value]) -> Self {
        let document = [policy_lang::parse("test.policy", text).unwrap()];
        let outcomes: Vec<_> = requests.iter().map(|it| interpret(&document, it)).collect();
        let mut only_defaults = document.clone();
        only_defaults[0].statements.retain(|it| matches!(it.kind, StatementKind::Default(_)));
        let defaults = requests.iter().map(|it| interpret(&only_defaults, it).ruling.verdict);
        let rules = document[0].statements.iter().filter_map(|statement| {
            let StatementKind::Rule(rule) = &statement.kind else { return None };
            let line = statement.line;
            let those = |wanted: fn(Truth, bool) -> bool| {
                let meets = |&at: &usize| {
                    let mut covering = outcomes[at].covering.iter();
                    covering.any(|&(place, truth, fired)| place.1 == line && wanted(truth, fired))
                };
                (0..outcomes.len()).filter(meets).collect()
            };
            let via = rule.via.as_ref().map(|via| via.value.to_string());
            let (fires, is_true) = (those(|_, fired| fired), those(|it, _| it == Truth::True));
            Some(Row { line, verdict: rule.verdict, proviso: rule.proviso, via, fires, is_true })
        });
        Self { rules: rules.collect(), defaults: defaults.collect(), document, outcomes }
    }

    pub(super) fn rule_count(&self) -> usize {
        self.rules.len()
    }

    pub(super) fn report(&self) -> Report {
        let (live, dead): (Vec<_>, Vec<_>) = self.rules.iter().partition(|it| self.is_live(it));
        let is_redundant = |rule: &&Row| {
            let yields_to = |other: &Row| other.line < rule.line || !rule.covers(other);
            self.rules.iter().any(|other| other.covers(rule) && yields_to(other))
        };
        Report {
            dead: dead.iter().map(|rule| rule.line).collect(),
            redundant: live.into_iter().filter(is_redundant).map(|rule| rule.line).collect(),
            undecided: BTreeSet::new(),
        }
    }

    /// The lines of the rules that some other rule covers.
    pub(super) fn covered(&self) -> BTreeSet<u32> {
        let covered = self.rules.iter().filter(|rule| self.rules.iter().any(|it| it.covers(rule)));
        covered.map(|rule| rule.line).collect()
    }

    fn is_live(&self, rule: &Row) -> bool {
        rule.fires.iter().any(|call| {
            let fired = self.rules.iter().filter(|it| it.fires.contains(call));
            let strictest = fired.clone().map(|it| it.verdict_for(call)).max();
            let granting = self.rules.iter().filter(|it| it.proviso.is_none());
            let true_rules = granting.filter(|it| it.is_true.contains(call)).count();
            let mut asks = fired.filter(|it| it.verdict != Allow);
            let spares_a_channel = self.defaults[*call] == Ask
                && asks.clone().any(|it| it.proviso == Some(Proviso::Allowed))
                && asks.all(|it| it.via.is_some());
            match (rule.verdict, rule.proviso) {
                (Deny, _) => true,
                (_, Some(_)) => self.outcomes[*call].ruling.verdict != Deny,
                (Allow, _) if true_rules == 1 && strictest == Some(Ask) => {
                    self.defaults[*call] == Deny || spares_a_channel
                }
                _ => strictest == Some(rule.verdict),
            }
        })
    }

    /// Each pair of an old verdict and a different new one.
    pub(super) fn changes(&self, new: &Self) -> BTreeSet<(Verdict, Verdict)> {
        let pairs = self.outcomes.iter().zip(&new.outcomes);
        let verdicts = pairs.map(|(old, new)| (old.ruling.verdict, new.ruling.verdict));
        verdicts.filter(|(old, new)| old != new).collect()
    }

    pub(super) fn is_widened_by(&self, new: &Self) -> bool {
        self.outcomes.iter().zip(&new.outcomes).any(|(old, new)| {
            let (before, after) = (old.ruling.verdict, new.ruling.verdict);
            after < before
                || (after == Ask && !new.channels.is_superset(&old.channels))
                || (after != Deny && new.limits.is_empty() && !old.limits.is_empty())
        })
    }

    /// Checks that each example shows what it is said to.
    pub(super) fn confirm(&self, new: &Self, diff: &Diff<'_>) -> TestCaseResult {
        for change in &diff.changes {
            let [old, new] = [self, new].map(|it| interpret(&it.document, &change.request));
            let claimed = (change.old.verdict(), change.new.verdict());
            prop_assert_eq!(claimed, (old.ruling.verdict, new.ruling.verdict), "{:?}", change);
            let (strict, lenient) = if change.widens { (old, new) } else { (new, old) };
            let shown = match change.kind {
                ChangeKind::Verdict => lenient.ruling.verdict < strict.ruling.verdict,
                ChangeKind::Channel(name) => {
                    claimed == (Ask, Ask)
                        && strict.channels.contains(name)
                        && !lenient.channels.contains(name)
                }
                ChangeKind::Limit(limit) => {
                    strict.limits.contains(&(0, limit.line())) && lenient.ruling.verdict != Deny
                }
            };
            prop_assert!(shown, "{:?}", change);
        }
        prop_assert_eq!(diff.widens == Some(true), diff.changes.iter().any(|it| it.widens));
        Ok(())
    }
}

pub(super) fn verdict_changes(diff: &Diff<'_>) -> BTreeSet<(Verdict, Verdict)> {
    let changes = diff.changes.iter().filter(|it| matches!(it.kind, ChangeKind::Verdict));
    changes.map(|it| (it.old.verdict(), it.new.verdict())).collect()
}
