//! Calls that get past a rule in a way that its author is unlikely to have meant.

use policy_lang::Verdict;
use policy_lang::tree::{self, Attribute};
use serde_json::Value;

use super::demand::Demand;
use super::goal::{Among, Bound, Goal, Level};
use super::layer_index::LayerIndex;
use super::rules::Analysis;
use super::solver::Answer;
use super::targets::presence;
use super::world::{Domain, World};
use crate::catalog::{Catalogs, Tool};
use crate::condition::{Condition, ConditionId};
use crate::{Rule, RuleKind, Truth};

pub(crate) struct Escapes<'p> {
    index: &'p LayerIndex<'p>,
    world: World<'p>,
}

pub(crate) enum Search {
    Found(Value),
    None,
    Undecided,
}

impl From<Answer<'_>> for Search {
    fn from(answer: Answer<'_>) -> Self {
        match answer {
            Answer::Yes(call) => Self::Found(call),
            Answer::No(_) => Self::None,
            Answer::Undecided => Self::Undecided,
        }
    }
}

impl<'p> Escapes<'p> {
    pub(crate) fn new(analysis: &'p Analysis<'p>, catalogs: &'p Catalogs) -> Self {
        let index = &analysis.index;
        Self { index, world: World::new(catalogs, index.layer.rules.len()) }
    }

    pub(crate) fn is_exhausted(&self) -> bool {
        self.world.budget.is_exhausted()
    }

    /// A call for which the ask is true, which no deny stops, and which meets `goals`.
    fn asked<'a>(&'a self, ask: &'a Rule, goals: impl IntoIterator<Item = Goal<'a>>) -> Search {
        let [domains, _] = self.world.domains(ask, &ask.patterns().collect::<Vec<_>>());
        let own = [
            Goal::reaches(self.index, ask, Truth::True),
            Goal::none_fires(self.index, Verdict::Deny),
        ];
        self.world.solve_any(&domains, &own.into_iter().chain(goals).collect::<Vec<_>>()).into()
    }

    /// A call that the ask grants, and that would be denied if only `granting` rules could grant.
    pub(crate) fn granted_by<'a>(
        &'a self,
        ask: &'a Rule,
        granting: impl Fn(&Rule) -> bool + 'a,
    ) -> Search {
        let others =
            Among::new(self.index, Level::True, Verdict::Allow..=Verdict::Ask).only(granting);
        self.asked(
            ask,
            [Goal::Default(self.index, Verdict::Deny..=Verdict::Deny), Goal::NoRule(others)],
        )
    }

    /// A call for which both rules are true.
    pub(crate) fn shared(&self, ask: &Rule, allow: &Rule) -> Search {
        self.asked(ask, [Goal::reaches(self.index, allow, Truth::True)])
    }

    /// At least the allows that cover an action of the rule's.
    pub(crate) fn allows_near(&self, rule: &Rule) -> Vec<&'p Rule> {
        let mut places: Vec<_> =
            rule.patterns().flat_map(|it| self.index.rules_near(it).to_vec()).collect();
        self.world.budget.spend(places.len() / 16);
        places.sort_unstable();
        places.dedup();
        let rules = places.into_iter().filter_map(|at| self.index.layer.rules.get(at));
        rules.filter(|it| it.kind == RuleKind::Rule && it.verdict == Verdict::Allow).collect()
    }

    /// A call of the tool that lacks the arguments and gets a milder verdict than the rule's, which
    /// would be true if this test of it were.
    pub(crate) fn by_omitting(
        &self,
        rule: &Rule,
        test: &tree::Test,
        arguments: &[Attribute],
        tool: &Tool,
    ) -> Search {
        let others = self.given(rule.condition, test, Bound::AtLeast(Truth::True));
        let goals = vec![presence(arguments, false), others, self.milder_than(rule)];
        self.world.solve(Domain::Tool(tool), goals).into()
    }

    /// A call of the tool that gets a milder verdict than the rule's, though the rule's test would
    /// come to `truth` if it were on `argument`.
    pub(crate) fn by_using(
        &self,
        rule: &Rule,
        test: &tree::Test,
        truth: Truth,
        argument: &Attribute,
        tool: &Tool,
    ) -> Search {
        let mut goals = vec![Goal::Demand(Demand::presence(argument, true))];
        let conditions = &self.index.layer.conditions;
        conditions.each_test(rule.condition, &|_| true, &mut |id, compiled| {
            if self.is_test(id, test) {
                let bound =
                    if truth == Truth::True { Bound::AtLeast(truth) } else { Bound::AtMost(truth) };
                goals.push(Goal::Demand(Demand::new(argument, compiled, &test.check, bound)));
            }
        });
        goals.push(self.milder_than(rule));
        self.world.solve(Domain::Tool(tool), goals).into()
    }

    fn milder_than(&self, rule: &Rule) -> Goal<'p> {
        let most = if rule.verdict == Verdict::Deny { Verdict::Ask } else { Verdict::Allow };
        Goal::verdict_at_most(self.index, most)
    }

    fn is_test(&self, id: ConditionId, test: &tree::Test) -> bool {
        let (source, conditions) =
            (&self.index.layer.document.source, &self.index.layer.conditions);
        source.slice(conditions.span(id)) == source.slice(test.span)
    }

    /// The bound on a condition, with `test` taken to meet whatever that asks of it.
    fn given(&self, id: ConditionId, test: &tree::Test, bound: Bound) -> Goal<'p> {
        let each = |parts: &[_]| parts.iter().map(|&part| self.given(part, test, bound)).collect();
        let holds_test = |id| {
            let mut found = false;
            self.index
                .layer
                .conditions
                .each_test(id, &|_| true, &mut |id, _| found |= self.is_test(id, test));
            found
        };
        match (self.index.layer.conditions.get(id), bound.is_from_below()) {
            _ if !holds_test(id) => Goal::Condition { index: self.index, id, bound },
            (Some(Condition::All(parts)), true) | (Some(Condition::Any(parts)), false) => {
                Goal::All(each(parts))
            }
            (Some(Condition::All(parts) | Condition::Any(parts)), _) => Goal::Any(each(parts)),
            (Some(&Condition::Not(inner)), _) => self.given(inner, test, bound.negated()),
            _ => Goal::All(Vec::new()),
        }
    }
}
