//! What is asked of a call.

use std::ops::RangeInclusive;

use policy_lang::Verdict;
use policy_lang::tree::Proviso;

use super::counts::Count;
use super::demand::Demand;
use super::layer_index::LayerIndex;
use crate::condition::ConditionId;
use crate::{Call, Rule, RuleKind, Truth, pattern_matches};

/// A limit on a truth value, from one side. Kleene's logic is monotone, so such a limit on a
/// condition is an `and` or an `or` of the same limit on its parts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bound {
    AtLeast(Truth),
    AtMost(Truth),
}

impl Bound {
    pub(super) fn admits(self, truth: Truth) -> bool {
        match self {
            Self::AtLeast(least) => truth >= least,
            Self::AtMost(most) => truth <= most,
        }
    }

    /// The same bound, on what stands inside a `not`.
    pub(super) fn negated(self) -> Self {
        match self {
            Self::AtLeast(least) => Self::AtMost(!least),
            Self::AtMost(most) => Self::AtLeast(!most),
        }
    }

    pub(super) fn is_from_below(self) -> bool {
        matches!(self, Self::AtLeast(_))
    }
}

/// How far a rule's condition gets.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Level {
    Fires,
    True,
}

impl Level {
    /// The least that the rule's condition must come to for it to get here with one of
    /// `verdicts`. `None` if it never does.
    pub(super) fn least(self, rule: &Rule, verdicts: &RangeInclusive<Verdict>) -> Option<Truth> {
        let asks = self == Self::Fires && verdicts.contains(&Verdict::Ask);
        let least = match rule.proviso {
            Some(_) if asks => return Some(Truth::Unsure),
            Some(Proviso::Allowed) => return None,
            None if self == Self::Fires && rule.verdict != Verdict::Allow => Truth::Unsure,
            _ => Truth::True,
        };
        verdicts.contains(&rule.verdict).then_some(least)
    }
}

/// The least that a rule's or a limit's condition must come to for it to fire at all.
pub(super) fn firing(rule: &Rule) -> Truth {
    if rule.verdict == Verdict::Allow { Truth::True } else { Truth::Unsure }
}

pub(super) type Filter<'a> = std::rc::Rc<dyn Fn(&Rule) -> bool + 'a>;

/// Some of a layer's rules, each at a level.
#[derive(Clone)]
pub(super) struct Among<'a> {
    pub(super) index: &'a LayerIndex<'a>,
    pub(super) level: Level,
    pub(super) verdicts: RangeInclusive<Verdict>,
    filters: Vec<Filter<'a>>,
}

impl<'a> Among<'a> {
    pub(super) fn new(
        index: &'a LayerIndex<'a>,
        level: Level,
        verdicts: RangeInclusive<Verdict>,
    ) -> Self {
        Self { index, level, verdicts, filters: Vec::new() }
    }

    /// Only those of them that `wanted` accepts.
    pub(super) fn only(mut self, wanted: impl Fn(&Rule) -> bool + 'a) -> Self {
        self.filters.push(std::rc::Rc::new(wanted));
        self
    }

    pub(super) fn but(self, rule: &'a Rule) -> Self {
        self.only(|other| other.index() != rule.index())
    }

    /// The least that the rule's condition must come to, if it is one of them.
    pub(super) fn least(&self, rule: &Rule) -> Option<Truth> {
        let least = self.level.least(rule, &self.verdicts).filter(|_| rule.kind == RuleKind::Rule);
        least.filter(|_| self.filters.iter().all(|wanted| wanted(rule)))
    }

    /// The strictest of them that is at its level for the call, and that `wanted` accepts.
    pub(super) fn first(
        &self,
        call: &dyn Call,
        wanted: impl Fn(&Rule) -> bool,
    ) -> Option<&'a Rule> {
        let only_true = self.level == Level::True || *self.verdicts.end() == Verdict::Allow;
        let wanted = |rule: &Rule, verdict| {
            self.verdicts.contains(&verdict) && self.least(rule).is_some() && wanted(rule)
        };
        self.index.layer.first_fired(call, only_true, *self.verdicts.start(), &wanted)
    }
}

#[derive(Clone)]
pub(super) enum Goal<'a> {
    All(Vec<Goal<'a>>),
    Any(Vec<Goal<'a>>),
    Action {
        pattern: &'a str,
        matches: bool,
    },
    Condition {
        index: &'a LayerIndex<'a>,
        id: ConditionId,
        bound: Bound,
    },
    Demand(Demand<'a>),
    Count(Count<'a>),
    /// The action's default is one of these.
    Default(&'a LayerIndex<'a>, RangeInclusive<Verdict>),
    // The next two stand for thousands of rules, and are spelled out only as far as is needed.
    NoRule(Among<'a>),
    SomeRule(Among<'a>),
}

const EVERY_VERDICT: RangeInclusive<Verdict> = Verdict::Allow..=Verdict::Deny;

impl<'a> Goal<'a> {
    /// Whether the call meets the goal, by the real evaluator.
    pub(super) fn holds(&self, call: &dyn Call) -> bool {
        match self {
            Self::All(goals) => goals.iter().all(|goal| goal.holds(call)),
            Self::Any(goals) => goals.iter().any(|goal| goal.holds(call)),
            Self::Action { pattern, matches } => {
                pattern_matches(pattern, call.action()) == *matches
            }
            Self::Condition { index, id, bound } => {
                bound.admits(index.layer.conditions.evaluate(*id, call))
            }
            Self::Demand(demand) => demand.holds(call),
            Self::Count(count) => count.holds(call),
            Self::Default(index, verdicts) => verdicts.contains(&index.default_verdict(call)),
            Self::NoRule(among) => among.first(call, |_| true).is_none(),
            Self::SomeRule(among) => among.first(call, |_| true).is_some(),
        }
    }

    /// The action matches one of the patterns, or none of them.
    pub(super) fn actions(patterns: impl Iterator<Item = &'a str>, matches: bool) -> Self {
        let goals = patterns.map(|pattern| Self::Action { pattern, matches }).collect();
        if matches { Self::Any(goals) } else { Self::All(goals) }
    }

    /// The rule or limit covers the action, and its condition comes to `least` or more.
    pub(super) fn reaches(index: &'a LayerIndex<'a>, rule: &'a Rule, least: Truth) -> Self {
        Self::All(vec![Self::actions(rule.patterns(), true), Self::applies(index, rule, least)])
    }

    /// The same for an action that one of its patterns is known to match.
    pub(super) fn applies(index: &'a LayerIndex<'a>, rule: &'a Rule, least: Truth) -> Self {
        let condition = Self::Condition { index, id: rule.condition, bound: Bound::AtLeast(least) };
        Self::All(vec![Self::actions(excepted(rule), false), condition])
    }

    /// The opposite of [`reaches`](Self::reaches), as its alternatives.
    pub(super) fn ways_to_miss(
        index: &'a LayerIndex<'a>,
        rule: &'a Rule,
        least: Truth,
    ) -> Vec<Self> {
        let most = if least == Truth::True { Truth::Unsure } else { Truth::False };
        let mut ways = vec![Self::actions(rule.patterns(), false)];
        ways.extend(excepted(rule).map(|pattern| Self::Action { pattern, matches: true }));
        ways.push(Self::Condition { index, id: rule.condition, bound: Bound::AtMost(most) });
        ways
    }

    /// [`Goal::Default`] in terms of action patterns, for an action that matches `pattern`.
    pub(super) fn spell_default(
        index: &'a LayerIndex<'a>,
        verdicts: &RangeInclusive<Verdict>,
        pattern: &str,
    ) -> Self {
        let near = index.defaults_near(pattern);
        let those = |wanted: &dyn Fn(Verdict) -> bool, matches| {
            let defaults = near.iter().filter(|default| wanted(default.verdict));
            Self::actions(defaults.flat_map(|default| default.patterns()), matches)
        };
        let within = those(&|verdict| verdicts.contains(&verdict), true);
        let stated = Self::All(vec![those(&|verdict| verdict > *verdicts.end(), false), within]);
        if verdicts.contains(&index.plain_verdict()) {
            Self::Any(vec![those(&|_| true, false), stated])
        } else {
            stated
        }
    }

    pub(super) fn no_rule_is_true(index: &'a LayerIndex<'a>) -> Self {
        Self::NoRule(Among::new(index, Level::True, EVERY_VERDICT))
    }

    /// No rule fires with `verdict` or a stricter one.
    pub(super) fn none_fires(index: &'a LayerIndex<'a>, verdict: Verdict) -> Self {
        Self::NoRule(Among::new(index, Level::Fires, verdict..=Verdict::Deny))
    }

    /// Some rule says `if allowed` and fires, so a default ask still takes part.
    pub(super) fn default_asks_too(index: &'a LayerIndex<'a>) -> Self {
        let asks = Among::new(index, Level::Fires, Verdict::Ask..=Verdict::Ask);
        let narrowing = asks.only(|rule| rule.proviso == Some(Proviso::Allowed));
        if !index.layer.has_narrowing_asks {
            return Self::Any(Vec::new());
        }
        Self::All(vec![
            Self::Default(index, Verdict::Ask..=Verdict::Ask),
            Self::SomeRule(narrowing),
        ])
    }

    /// The layer's verdict is `most` or more lenient; `most` is not deny.
    pub(super) fn verdict_at_most(index: &'a LayerIndex<'a>, most: Verdict) -> Self {
        let stricter = if most == Verdict::Allow { Verdict::Ask } else { Verdict::Deny };
        let granted = Self::Any(vec![
            Self::Default(index, Verdict::Allow..=most),
            Self::SomeRule(Among::new(index, Level::True, Verdict::Allow..=most)),
        ]);
        Self::All(vec![Self::none_fires(index, stricter), granted])
    }

    pub(super) fn verdict_is(index: &'a LayerIndex<'a>, verdict: Verdict) -> Self {
        let reached = Self::Any(vec![
            Self::All(vec![Self::Default(index, verdict..=verdict), Self::no_rule_is_true(index)]),
            // The next line covers this, but a rule that is true settles more, and sooner.
            Self::SomeRule(Among::new(index, Level::True, verdict..=verdict)),
            Self::SomeRule(Among::new(index, Level::Fires, verdict..=verdict)),
        ]);
        match verdict {
            Verdict::Allow => Self::verdict_at_most(index, verdict),
            Verdict::Ask => Self::All(vec![reached, Self::verdict_at_most(index, verdict)]),
            Verdict::Deny => reached,
        }
    }

    /// Goals are split in this order: first what is written in a few rules, last what may need
    /// every rule to be tried.
    pub(super) fn breadth(&self) -> u8 {
        match self {
            Self::All(goals) | Self::Any(goals) => {
                goals.iter().map(Self::breadth).max().unwrap_or(0)
            }
            Self::Action { .. }
            | Self::Condition { .. }
            | Self::Demand(_)
            | Self::Count(_)
            | Self::Default(..) => 0,
            Self::NoRule(_) => 1,
            Self::SomeRule(_) => 2,
        }
    }
}

fn excepted(rule: &Rule) -> impl Iterator<Item = &str> {
    let except = rule.selector().map(|selector| &selector.except);
    except.into_iter().flatten().map(|pattern| pattern.value.as_str())
}
