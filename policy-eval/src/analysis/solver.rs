//! Searches for a call that meets a goal.
//!
//! It builds a call from what it has assumed so far, lets the real evaluator find a goal that the
//! call breaks, and splits on that goal alone. So a question about one rule looks at the few rules
//! that get in its way, however many the policy has.

use serde_json::Value;

use super::budget::Budget;
use super::demand::{self, Demand};
use super::example::example;
use super::goal::Goal;
use super::values::globs;
use crate::condition::Condition;
use crate::{Call, Request, Rule};

/// A bit for each choice, by its depth, that a fact rests on. A dead end that does not rest on
/// the latest choice is not tried again with its other alternatives.
pub(super) type Blame = u128;

/// What building and checking one example costs, in steps.
const EXAMPLE_STEPS: usize = 50;

pub(super) enum Answer<'a> {
    Yes(Value),
    /// With the rules that had to be kept from firing on the way.
    No(Vec<&'a Rule>),
    Undecided,
}

/// Made one at a time: there may be one for each rule, and an early one usually does.
type Alternatives<'a> = Box<dyn Iterator<Item = Goal<'a>> + 'a>;

enum Outcome {
    Found(Value),
    Refuted(Blame),
    Undecided,
}

pub(super) fn solve<'a>(goal: &Goal<'a>, budget: &Budget) -> Answer<'a> {
    budget.next_question();
    let mut solver = Solver { goal, budget, obstacles: Vec::new() };
    match solver.search(State::default(), goal.clone(), 0, 0) {
        Outcome::Found(request) => Answer::Yes(request),
        Outcome::Refuted(_) => Answer::No(solver.obstacles),
        Outcome::Undecided => Answer::Undecided,
    }
}

struct Solver<'s, 'a> {
    goal: &'s Goal<'a>,
    budget: &'s Budget,
    obstacles: Vec<&'a Rule>,
}

#[derive(Clone, Default)]
struct State<'a> {
    /// Patterns that the action matches, and that it does not.
    matched: Vec<&'a str>,
    unmatched: Vec<&'a str>,
    action_blame: Blame,
    demands: Vec<Demand<'a>>,
    open: Vec<Open<'a>>,
}

/// A goal that needs a choice.
#[derive(Clone)]
struct Open<'a> {
    goal: Goal<'a>,
    blame: Blame,
    /// For [`Goal::NoRule`], the places of the rules already dealt with.
    settled: Vec<usize>,
}

impl<'a> Solver<'_, 'a> {
    fn search(
        &mut self,
        mut state: State<'a>,
        mut goal: Goal<'a>,
        mut blame: Blame,
        depth: u32,
    ) -> Outcome {
        let Some(choice) = Blame::checked_shl(1, depth) else { return Outcome::Undecided };
        let mut exhaustive = true;
        let refuted = |blame, exhaustive| {
            if exhaustive { Outcome::Refuted(blame) } else { Outcome::Undecided }
        };
        loop {
            if let Err(blame) = state.assume(goal, blame, self.budget) {
                return refuted(blame, exhaustive);
            }
            if !self.budget.spend(EXAMPLE_STEPS + state.size()) {
                return Outcome::Undecided;
            }
            let action = globs::example(&state.matched, &state.unmatched, self.budget);
            let request = example(action, &state.demands, self.budget);
            let Ok(call) = Request::from_value(&request) else { return Outcome::Undecided };
            if self.goal.holds(&call) {
                return Outcome::Found(request);
            }
            let Some((mut alternatives, inherited)) = self.split(&mut state, &call) else {
                return Outcome::Undecided;
            };
            blame = inherited;
            // The last alternative is no choice: it follows from the failure of the others.
            let Some(mut last) = alternatives.next() else { return refuted(blame, exhaustive) };
            for next in alternatives {
                let alternative = std::mem::replace(&mut last, next);
                if !self.budget.spend(state.size()) {
                    return Outcome::Undecided;
                }
                match self.search(state.clone(), alternative, choice, depth + 1) {
                    Outcome::Refuted(cause) if cause & choice != 0 => blame |= cause & !choice,
                    Outcome::Refuted(cause) => return refuted(cause, exhaustive),
                    Outcome::Undecided => exhaustive = false,
                    found @ Outcome::Found(_) => return found,
                }
            }
            goal = last;
        }
    }

    /// The alternatives of a goal that the call breaks. If it breaks none, the call falls short of
    /// what was assumed, and any goal may still lead to a refutation.
    fn split(
        &mut self,
        state: &mut State<'a>,
        call: &dyn Call,
    ) -> Option<(Alternatives<'a>, Blame)> {
        state.open.sort_by_cached_key(|open| open.goal.breadth());
        let mut broken = None;
        for (at, Open { goal, blame, settled }) in state.open.iter_mut().enumerate() {
            if let Goal::NoRule(among) = goal {
                if let Some(rule) = among.first(call, |rule| !settled.contains(&rule.index())) {
                    settled.push(rule.index());
                    self.obstacles.push(rule);
                    let ways = Goal::ways_to_miss(among.index, rule, among.level);
                    return Some((Box::new(ways.into_iter()), *blame));
                }
            } else if !goal.holds(call) {
                broken = Some(at);
                break;
            }
        }
        let at =
            broken.or_else(|| state.open.iter().position(|it| matches!(it.goal, Goal::Any(_))));
        let Open { goal, blame, .. } = state.open.remove(at?);
        match goal {
            Goal::Any(alternatives) => Some((Box::new(alternatives.into_iter()), blame)),
            Goal::SomeRule(among) => {
                let narrowest =
                    state.matched.iter().max_by_key(|it| it.find('*').unwrap_or(usize::MAX));
                let (index, level) = (among.index, among.level);
                let places = index.rules_near(narrowest.unwrap_or(&"*"));
                let rules =
                    (0..places.len()).filter_map(move |at| index.layer.rules.get(*places.get(at)?));
                let rules = rules.filter(move |rule| among.includes(rule));
                let reaching = rules.map(move |rule| Goal::reaches(index, rule, level));
                Some((Box::new(reaching), blame | state.action_blame))
            }
            _ => None,
        }
    }
}

impl<'a> State<'a> {
    fn size(&self) -> usize {
        let settled: usize = self.open.iter().map(|open| 1 + open.settled.len()).sum();
        1 + self.matched.len() + self.unmatched.len() + self.demands.len() + settled
    }

    /// Takes the goal as given. Fails if no call can then exist.
    fn assume(&mut self, goal: Goal<'a>, blame: Blame, budget: &Budget) -> Result<(), Blame> {
        let known_patterns = self.matched.len() + self.unmatched.len();
        let known_demands = self.demands.len();
        let mut pending = vec![goal];
        while let Some(goal) = pending.pop() {
            budget.spend(1);
            match goal {
                Goal::All(goals) => pending.extend(goals.into_iter().rev()),
                Goal::Any(goals) if goals.is_empty() => return Err(blame),
                Goal::Any(goals) if goals.len() == 1 => pending.extend(goals),
                Goal::Action { pattern, matches: true } => self.matched.push(pattern),
                Goal::Action { pattern, matches: false } => self.unmatched.push(pattern),
                Goal::Default(index, verdicts) => {
                    pending.push(Goal::spell_default(index, &verdicts))
                }
                Goal::Condition { index, id, bound } => {
                    let each = |parts: &[_]| {
                        parts.iter().map(|&id| Goal::Condition { index, id, bound }).collect()
                    };
                    pending.push(match (index.layer.conditions.get(id), bound.is_from_below()) {
                        (Some(Condition::All(parts)), true)
                        | (Some(Condition::Any(parts)), false) => Goal::All(each(parts)),
                        (Some(Condition::All(parts) | Condition::Any(parts)), _) => {
                            Goal::Any(each(parts))
                        }
                        (Some(&Condition::Not(id)), _) => {
                            Goal::Condition { index, id, bound: bound.negated() }
                        }
                        (Some(Condition::Test(test)), _) => {
                            let demand = |written| Demand { test, written, bound, blame };
                            self.demands.extend(index.written(id).map(demand));
                            continue;
                        }
                        (Some(Condition::Action(_)) | None, _) => continue,
                    });
                }
                Goal::Any(_) | Goal::NoRule(_) | Goal::SomeRule(_) => {
                    self.open.push(Open { goal, blame, settled: Vec::new() });
                }
            }
        }
        if self.matched.len() + self.unmatched.len() > known_patterns {
            self.action_blame |= blame;
            let matched = self.matched.iter().map(|pattern| vec![*pattern]);
            if globs::is_impossible(matched, &self.unmatched, budget) {
                return Err(self.action_blame);
            }
        }
        demand::refute(&self.demands, known_demands, budget).map_or(Ok(()), Err)
    }
}
