//! Whether a rule does anything.

use policy_lang::Verdict;
use policy_lang::tree::Proviso;
use serde_json::Value;

use super::budget::Budget;
use super::goal::{Among, Goal, Level, firing};
use super::layer_index::LayerIndex;
use super::solver::{Answer, solve};
use crate::layer::Layer;
use crate::rule::DEFAULT_CHANNEL;
use crate::{Request, Rule, Truth};

/// The most rules that are each tried as the one that outranks or covers another.
const MOST_SUSPECTS: usize = 32;

pub(crate) struct Analysis<'p> {
    pub(super) index: LayerIndex<'p>,
    budget: Budget,
}

pub(crate) enum Liveness<'a> {
    Live,
    NeverFires,
    /// It says `if allowed`, and nothing grants a call for which it fires.
    NothingAllowed,
    /// Whenever it fires, one of these stricter rules does.
    Outranked(Vec<&'a Rule>),
    Undecided,
}

pub(crate) enum Cover<'a> {
    None,
    By(&'a Rule),
    Undecided,
}

impl<'p> Analysis<'p> {
    pub(crate) fn new(layer: &'p Layer) -> Self {
        Self { index: LayerIndex::new(layer), budget: Budget::new(layer.rules.len()) }
    }

    pub(crate) fn is_exhausted(&self) -> bool {
        self.budget.is_exhausted()
    }

    fn ask<'a>(&self, goals: Vec<Goal<'a>>) -> Answer<'a> {
        solve(&Goal::All(goals), None, &self.budget)
    }

    pub(crate) fn liveness<'a>(&'a self, rule: &'a Rule) -> Liveness<'a> {
        let index = &self.index;
        let fires = Goal::reaches(index, rule, firing(rule));
        let none_from = |verdict| Goal::none_fires(index, verdict);
        let mut unopposed = vec![fires.clone()];
        match rule.verdict {
            Verdict::Allow => unopposed.push(none_from(Verdict::Ask)),
            Verdict::Ask => unopposed.push(none_from(Verdict::Deny)),
            Verdict::Deny => {}
        }
        let obstacles = match self.ask(unopposed) {
            Answer::Yes(_) if rule.proviso == Some(Proviso::Allowed) => {
                return match self.ask(vec![fires, Goal::verdict_at_most(index, Verdict::Ask)]) {
                    Answer::Yes(_) => Liveness::Live,
                    Answer::No(_) => Liveness::NothingAllowed,
                    Answer::Undecided => Liveness::Undecided,
                };
            }
            Answer::Yes(_) => return Liveness::Live,
            Answer::Undecided => return Liveness::Undecided,
            Answer::No(obstacles) => obstacles,
        };
        if obstacles.is_empty() || matches!(self.ask(vec![fires.clone()]), Answer::No(_)) {
            return Liveness::NeverFires;
        }
        if rule.verdict == Verdict::Allow {
            // Beside an ask that grants nothing it never decides, but it may keep a default out.
            let others = Among::new(index, Level::True, Verdict::Allow..=Verdict::Ask).but(rule);
            let asks = Among::new(index, Level::Fires, Verdict::Ask..=Verdict::Ask);
            let asks_default = asks.only(|it| it.channel() == Some(DEFAULT_CHANNEL));
            let denying = Goal::Any(vec![
                Goal::Default(index, Verdict::Deny..=Verdict::Deny),
                Goal::All(vec![Goal::default_asks_too(index), Goal::NoRule(asks_default)]),
            ]);
            match self.ask(vec![fires, denying, none_from(Verdict::Deny), Goal::NoRule(others)]) {
                Answer::Yes(_) => return Liveness::Live,
                Answer::Undecided => return Liveness::Undecided,
                Answer::No(_) => {}
            }
        }
        let mut obstacles = distinct(obstacles);
        let stricter = if rule.verdict == Verdict::Allow { Verdict::Ask } else { Verdict::Deny };
        let suffices = |other: &&&Rule| {
            let least = Level::Fires.least(other, &(stricter..=Verdict::Deny));
            matches!(self.escapes((rule, firing(rule)), (other, least)), Answer::No(_))
        };
        if let Some(&only) = obstacles.iter().take(MOST_SUSPECTS).find(suffices) {
            obstacles = vec![only];
        }
        Liveness::Outranked(obstacles)
    }

    /// A rule of the same verdict and channel that does all that `rule` does. Of two rules that
    /// cover each other, only the later is covered.
    pub(crate) fn cover<'a>(&'a self, rule: &'a Rule) -> Cover<'a> {
        let fires = Goal::reaches(&self.index, rule, firing(rule));
        // A deny that asks when unsure fires as an ask whenever it fires at all.
        let verdicts = rule.verdict.min(Verdict::Ask)..=rule.verdict;
        let mut peers = Among::new(&self.index, Level::Fires, verdicts).but(rule).only(|other| {
            other.verdict == rule.verdict
                && (rule.verdict != Verdict::Ask || other.channel() == rule.channel())
        });
        if let Answer::Yes(_) = self.ask(vec![fires.clone(), Goal::NoRule(peers.clone())]) {
            return Cover::None;
        }
        // A cover fires on every call that the rule fires on, so each example thins the suspects.
        let mut examples = Vec::new();
        match self.ask(vec![fires]) {
            Answer::Yes(example) => examples.push(example),
            Answer::No(_) => return Cover::None,
            Answer::Undecided => return Cover::Undecided,
        }
        let mut verdict = Cover::None;
        for _ in 0..MOST_SUSPECTS {
            let Some(suspect) = self.suspect(&peers, &examples) else { return verdict };
            peers = peers.but(suspect);
            match self.differs(rule, suspect) {
                Answer::Yes(example) => examples.push(example),
                Answer::Undecided => verdict = Cover::Undecided,
                Answer::No(_) if suspect.index() < rule.index() => return Cover::By(suspect),
                Answer::No(_) => match self.differs(suspect, rule) {
                    Answer::Yes(_) => return Cover::By(suspect),
                    Answer::No(_) => {}
                    Answer::Undecided => verdict = Cover::Undecided,
                },
            }
        }
        Cover::Undecided
    }

    fn suspect<'a>(&'a self, peers: &Among<'a>, examples: &[Value]) -> Option<&'a Rule> {
        let calls: Vec<_> = examples.iter().filter_map(|it| Request::from_value(it).ok()).collect();
        let (latest, earlier) = calls.split_last()?;
        peers.first(latest, |peer| {
            let fires = Goal::reaches(&self.index, peer, firing(peer));
            earlier.iter().all(|call| fires.holds(call))
        })
    }

    /// A call for which `rule` does more than `other`. An ask that is true also grants the call.
    fn differs<'a>(&'a self, rule: &'a Rule, other: &'a Rule) -> Answer<'a> {
        let own = rule.verdict..=rule.verdict;
        let mut answer = self.escapes((rule, firing(rule)), (other, Some(firing(other))));
        let level = if rule.verdict == Verdict::Ask { Level::True } else { Level::Fires };
        let (least, others) = (level.least(rule, &own), level.least(other, &own));
        if let (Answer::No(_), Some(least)) = (&answer, least)
            && others != Some(firing(other))
        {
            answer = self.escapes((rule, least), (other, others));
        }
        answer
    }

    /// A call for which the first rule comes to its truth, and the second does not or cannot.
    fn escapes<'a>(
        &'a self,
        (rule, least): (&'a Rule, Truth),
        (other, others): (&'a Rule, Option<Truth>),
    ) -> Answer<'a> {
        let misses = others.map(|least| Goal::Any(Goal::ways_to_miss(&self.index, other, least)));
        self.ask(std::iter::once(Goal::reaches(&self.index, rule, least)).chain(misses).collect())
    }
}

fn distinct(mut rules: Vec<&Rule>) -> Vec<&Rule> {
    rules.sort_unstable_by_key(|rule| rule.index());
    rules.dedup_by_key(|rule| rule.index());
    rules
}
