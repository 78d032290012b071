//! Searches for a call that meets a goal.
//!
//! It builds a call from what it has assumed so far, lets the real evaluator find a goal that the
//! call breaks, and splits on that goal alone. So a question about one rule looks at the few rules
//! that get in its way, however many the policy has.

use serde_json::Value;

use super::budget::Budget;
use super::counts::{self, Count};
use super::demand::{self, Demand, EVERYTHING};
use super::example::example;
use super::goal::Goal;
use super::targets;
use super::values::globs;
use crate::catalog::Tool;
use crate::condition::Condition;
use crate::{Call, Request, Root, Rule, pattern_matches};

/// A bit for each choice, by its depth, that a fact rests on. A dead end that does not rest on
/// the latest choice is not tried again with its other alternatives.
pub(super) type Blame = u128;

/// What building and checking one example costs, in steps.
const EXAMPLE_STEPS: usize = 50;

/// After this many branches that could be neither met nor ruled out, a question is undecided.
const MOST_OPEN_BRANCHES: usize = 24;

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

/// With a `tool`, only its calls are looked at, and only those that fit its schema.
pub(super) fn solve<'a>(goal: &Goal<'a>, tool: Option<&'a Tool>, budget: &Budget) -> Answer<'a> {
    budget.next_question();
    let mut solver = Solver { goal, budget, obstacles: Vec::new(), open_branches: 0 };
    let matched = tool.iter().map(|tool| tool.action.as_str()).collect();
    match solver.search(State { tool, matched, ..State::default() }, goal.clone(), 0, 0) {
        Outcome::Found(request) => Answer::Yes(request),
        Outcome::Refuted(_) => Answer::No(solver.obstacles),
        Outcome::Undecided => Answer::Undecided,
    }
}

struct Solver<'s, 'a> {
    goal: &'s Goal<'a>,
    budget: &'s Budget,
    obstacles: Vec<&'a Rule>,
    open_branches: usize,
}

#[derive(Clone, Default)]
struct State<'a> {
    tool: Option<&'a Tool>,
    /// Patterns that the action matches, and that it does not.
    matched: Vec<&'a str>,
    unmatched: Vec<&'a str>,
    action_blame: Blame,
    demands: Vec<Demand<'a>>,
    counts: Vec<Count<'a>>,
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
            let request = example(action, &state.demands, &state.counts, state.tool, self.budget);
            let Ok(call) = Request::from_value(&request) else { return Outcome::Undecided };
            if self.goal.holds(&call) {
                return Outcome::Found(request);
            }
            let Some((mut alternatives, inherited)) = self.split(&mut state, &call) else {
                self.open_branches += 1;
                return Outcome::Undecided;
            };
            blame = inherited;
            // The last alternative is no choice: it follows from the failure of the others.
            let Some(mut last) = alternatives.next() else { return refuted(blame, exhaustive) };
            for next in alternatives {
                let alternative = std::mem::replace(&mut last, next);
                if !self.budget.spend(state.size()) || self.open_branches > MOST_OPEN_BRANCHES {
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
                    let ways = Goal::ways_to_miss(among.index, rule, among.least(rule)?);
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
                let index = among.index;
                let places = index.rules_near(state.narrowest());
                // Most may be passed over, and that takes time too.
                self.budget.spend(places.len() / 16);
                let rules =
                    (0..places.len()).filter_map(move |at| index.layer.rules.get(*places.get(at)?));
                let reaching =
                    rules.filter_map(move |it| Some(Goal::reaches(index, it, among.least(it)?)));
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

    fn narrowest(&self) -> &'a str {
        self.matched.iter().max_by_key(|it| it.find('*').unwrap_or(usize::MAX)).unwrap_or(&"*")
    }

    /// False if the tool's own `scope` or hints break the demand.
    fn add(&mut self, mut demand: Demand<'a>) -> bool {
        match (self.tool, demand.attribute.root) {
            (Some(tool), Root::Scope | Root::Tool) if demand.written.operands().is_empty() => {
                return Request::from_value(&tool.call).is_ok_and(|call| demand.holds(&call));
            }
            (Some(tool), Root::Args) if *demand.attribute != EVERYTHING => {
                demand.is_on_every_leaf |= tool.schema.shape(&demand.attribute.keys).is_single;
            }
            _ => {}
        }
        self.demands.push(demand);
        true
    }

    /// Takes the goal as given. Fails if no call can then exist.
    fn assume(&mut self, goal: Goal<'a>, mut blame: Blame, budget: &Budget) -> Result<(), Blame> {
        let known_patterns = self.matched.len() + self.unmatched.len();
        let known_demands = self.demands.len();
        let mut pending = vec![goal];
        while let Some(goal) = pending.pop() {
            budget.spend(1);
            match goal {
                Goal::All(goals) => pending.extend(goals.into_iter().rev()),
                Goal::Any(goals) if goals.is_empty() => return Err(blame),
                Goal::Any(goals) if goals.len() == 1 => pending.extend(goals),
                Goal::Action { pattern, matches } if let Some(tool) = self.tool => {
                    if pattern_matches(pattern, &tool.action) != matches {
                        return Err(blame);
                    }
                }
                Goal::Demand(demand) => {
                    if !self.add(Demand { blame, ..demand }) {
                        return Err(blame);
                    }
                }
                Goal::Count(count) => {
                    budget.spend(self.counts.len());
                    self.counts.push(Count { demand: Demand { blame, ..count.demand }, ..count });
                    counts::refute(&self.counts, self.tool).map_or(Ok(()), Err)?;
                }
                Goal::Action { pattern, matches: true } => self.matched.push(pattern),
                Goal::Action { pattern, matches: false } => self.unmatched.push(pattern),
                Goal::Default(index, verdicts) => {
                    // The spelling holds only for what is known of the action.
                    blame |= self.action_blame;
                    pending.push(Goal::spell_default(index, &verdicts, self.narrowest()))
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
                            let Some(it) = index.written(id) else { continue };
                            targets::spell(&it.target.value, test, &it.check, bound)
                        }
                        (Some(Condition::Action(_) | Condition::Unsure) | None, _) => continue,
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
        demand::refute(&self.demands, known_demands, self.tool, budget).map_or(Ok(()), Err)
    }
}
