//! Whether a rule does anything.

use policy_lang::Verdict;
use serde_json::Value;

use super::budget::Budget;
use super::goal::{Among, Goal, Level};
use super::layer_index::LayerIndex;
use super::solver::{Answer, solve};
use crate::layer::Layer;
use crate::{Request, Rule};

/// The most rules that are each tried as the one that outranks or covers another.
const MOST_SUSPECTS: usize = 32;

pub(crate) struct Analysis<'p> {
    index: LayerIndex<'p>,
    budget: Budget,
}

pub(crate) enum Liveness<'a> {
    Live,
    NeverFires,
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
        Self { index: LayerIndex::new(layer), budget: Budget::new() }
    }

    fn ask<'a>(&self, goals: Vec<Goal<'a>>) -> Answer<'a> {
        solve(&Goal::All(goals), &self.budget)
    }

    pub(crate) fn liveness<'a>(&'a self, rule: &'a Rule) -> Liveness<'a> {
        let index = &self.index;
        let fires = Goal::reaches(index, rule, Level::Fires);
        let none_from =
            |verdict| Goal::NoRule(Among::new(index, Level::Fires, verdict..=Verdict::Deny));
        let mut unopposed = vec![fires.clone()];
        match rule.verdict {
            Verdict::Allow => unopposed.push(none_from(Verdict::Ask)),
            Verdict::Ask => unopposed.push(none_from(Verdict::Deny)),
            Verdict::Deny => {}
        }
        let obstacles = match self.ask(unopposed) {
            Answer::Yes(_) => return Liveness::Live,
            Answer::Undecided => return Liveness::Undecided,
            Answer::No(obstacles) => obstacles,
        };
        if obstacles.is_empty() || matches!(self.ask(vec![fires.clone()]), Answer::No(_)) {
            return Liveness::NeverFires;
        }
        if rule.verdict == Verdict::Allow {
            // Beside an unsure ask it never decides, but it may be what keeps a default deny out.
            let mut others = Among::new(index, Level::True, Verdict::Allow..=Verdict::Ask);
            others.but.push(rule.index());
            let denying = Goal::Default(index, Verdict::Deny..=Verdict::Deny);
            match self.ask(vec![fires, denying, none_from(Verdict::Deny), Goal::NoRule(others)]) {
                Answer::Yes(_) => return Liveness::Live,
                Answer::Undecided => return Liveness::Undecided,
                Answer::No(_) => {}
            }
        }
        let mut obstacles = distinct(obstacles);
        let suffices =
            |other: &&&Rule| matches!(self.escapes(rule, other, Level::Fires), Answer::No(_));
        if let Some(&only) = obstacles.iter().take(MOST_SUSPECTS).find(suffices) {
            obstacles = vec![only];
        }
        Liveness::Outranked(obstacles)
    }

    /// A rule of the same verdict and channel that does all that `rule` does. Of two rules that
    /// cover each other, only the later is covered.
    pub(crate) fn cover<'a>(&'a self, rule: &'a Rule) -> Cover<'a> {
        let fires = Goal::reaches(&self.index, rule, Level::Fires);
        let mut peers = Among::new(&self.index, Level::Fires, rule.verdict..=rule.verdict);
        (peers.channel, peers.but) = (rule.channel(), vec![rule.index()]);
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
            peers.but.push(suspect.index());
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
            let fires = Goal::reaches(&self.index, peer, Level::Fires);
            earlier.iter().all(|call| fires.holds(call))
        })
    }

    /// A call for which `rule` does more than `other`. An ask that is true also grants the call.
    fn differs<'a>(&'a self, rule: &'a Rule, other: &'a Rule) -> Answer<'a> {
        match self.escapes(rule, other, Level::Fires) {
            Answer::No(_) if rule.verdict == Verdict::Ask => self.escapes(rule, other, Level::True),
            answer => answer,
        }
    }

    fn escapes<'a>(&'a self, rule: &'a Rule, other: &'a Rule, level: Level) -> Answer<'a> {
        let misses = Goal::Any(Goal::ways_to_miss(&self.index, other, level));
        self.ask(vec![Goal::reaches(&self.index, rule, level), misses])
    }
}

fn distinct(mut rules: Vec<&Rule>) -> Vec<&Rule> {
    rules.sort_unstable_by_key(|rule| rule.index());
    rules.dedup_by_key(|rule| rule.index());
    rules
}
