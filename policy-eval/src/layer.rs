//! One compiled policy file.

use std::sync::{Arc, OnceLock};

use policy_lang::Verdict;
use policy_lang::tree::{Document, Proviso, StatementKind};

use crate::condition::{Compiler, Conditions};
use crate::coverage::Coverage;
use crate::request::Call;
use crate::rule::{DEFAULT_CHANNEL, actions_of, compile_selector};
use crate::side_tree::SideTree;
use crate::tree::{Found, Placement, Rank, Tree, plant};
use crate::{Decision, Rule, RuleKind, Truth};

pub(crate) struct Layer {
    tree: Tree,
    pub(crate) conditions: Conditions,
    /// The plain default, written or not.
    pub(crate) fallback: Rank,
    pub(crate) rules: Vec<Rule>,
    pub(crate) document: Arc<Document>,
    /// How many different channels its ask rules name.
    channel_count: usize,
    /// Whether some rule says `if allowed`.
    pub(crate) has_narrowing_asks: bool,
    // Deciding needs none of the rest.
    limits: OnceLock<SideTree>,
    not_false: OnceLock<SideTree>,
    /// For [`could_run`](crate::Policy::could_run), with `resource` set and with it open.
    pub(crate) reach: [OnceLock<SideTree>; 2],
    coverage: OnceLock<Coverage>,
}

impl Layer {
    pub(crate) fn compile(document: Document, layer: usize) -> Self {
        let document = Arc::new(document);
        let mut compiler = Compiler::new(&document.source);
        let mut rules = Vec::with_capacity(document.statements.len());
        let mut placements = Vec::with_capacity(document.statements.len());
        let mut fallback = Rank::UNWRITTEN;
        for (at, statement) in document.statements.iter().enumerate() {
            let (kind, verdict, proviso) = match &statement.kind {
                StatementKind::Rule(rule) => (RuleKind::Rule, rule.verdict, rule.proviso),
                StatementKind::Default(default) => (RuleKind::Default, default.verdict, None),
                StatementKind::Limit(limit) => (RuleKind::Limit, limit.otherwise, None),
                StatementKind::Let(_) | StatementKind::Expect(_) => continue,
            };
            let (condition, not_excepted) = compile_selector(statement, &mut compiler);
            let (actions, place) = (actions_of(statement), rules.len());
            let mut place_at = |rank, condition, only_true| {
                placements.push(Placement { rank, actions, not_excepted, condition, only_true });
            };
            match (kind, proviso) {
                (RuleKind::Rule, None) => place_at(Rank::rule(verdict, place), condition, false),
                // Both ask as an unsure rule does, which grants nothing.
                (RuleKind::Rule, Some(proviso)) => {
                    let unsure = compiler.never_true(condition);
                    place_at(Rank::rule(Verdict::Ask, place), unsure, false);
                    if proviso == Proviso::UnsureAsk {
                        place_at(Rank::rule(Verdict::Deny, place), condition, true);
                    }
                }
                (RuleKind::Default, _) if actions.is_empty() => {
                    fallback = Rank::plain_default(verdict, place);
                }
                (RuleKind::Default, _) => {
                    place_at(Rank::default_for(verdict, place), condition, false);
                }
                (RuleKind::Limit, _) => {}
            }
            rules.push(Rule {
                document: Arc::clone(&document),
                statement: at as u32,
                layer: layer as u32,
                index: place as u32,
                kind,
                verdict,
                proviso,
                condition,
                not_excepted,
                text: OnceLock::new(),
                identity: OnceLock::new(),
            });
        }
        let tree = plant(&placements, &mut compiler);
        let conditions = compiler.conditions;
        let channels =
            rules.iter().filter(|it| it.kind == RuleKind::Rule).filter_map(Rule::channel);
        let channel_count = channels.collect::<foldhash::HashSet<_>>().len();
        let has_narrowing_asks = rules.iter().any(|it| it.proviso == Some(Proviso::Allowed));
        Self {
            tree,
            conditions,
            fallback,
            rules,
            document,
            channel_count,
            has_narrowing_asks,
            limits: OnceLock::new(),
            not_false: OnceLock::new(),
            reach: Default::default(),
            coverage: OnceLock::new(),
        }
    }

    #[inline]
    pub(crate) fn decide(&self, action: &str, call: &dyn Call) -> Decision<'_> {
        let Found { rank, sure } =
            self.tree.search(&self.conditions, action, call, Rank::FIRST_ALLOW, self.fallback);
        if sure { self.decision(rank, false) } else { self.decide_in_doubt(rank, call) }
    }

    #[inline]
    fn decision(&self, rank: Rank, unsure: bool) -> Decision<'_> {
        Decision { verdict: rank.verdict(), unsure, step: 0, rule: self.rules.get(rank.place()) }
    }

    #[inline(never)]
    fn decide_in_doubt(&self, fired: Rank, call: &dyn Call) -> Decision<'_> {
        let rule = self.rules.get(fired.place());
        let unsure = rule.is_none_or(|rule| self.truth(rule, call) != Truth::True);
        let counts_as_true = !unsure && rule.is_some_and(Rule::grants);
        if fired.verdict() == Verdict::Ask && !counts_as_true {
            // No deny rule is true here, so a deny is the default's.
            let otherwise = self.first_true_or_default(call);
            if otherwise.verdict() == Verdict::Deny {
                return self.decision(otherwise, false);
            }
        }
        self.decision(fired, unsure)
    }

    fn first_true_or_default(&self, call: &dyn Call) -> Rank {
        self.tree.search(&self.conditions, call.action(), call, Rank::FIRST, self.fallback).rank
    }

    /// Every rule that fires, the strictest first.
    pub(crate) fn fired(&self, call: &dyn Call) -> impl Iterator<Item = &Rule> {
        let mut rules: Vec<_> = self.rules_at(self.tree.fired(&self.conditions, call)).collect();
        // A deny that asks when unsure has two ranks.
        rules.sort_by_key(|rule| (std::cmp::Reverse(rule.verdict), rule.index));
        rules.dedup_by_key(|rule| rule.index);
        rules.into_iter()
    }

    /// The channels that rules ask for, in no order. Call it only if the verdict is ask.
    pub(crate) fn channels(&self, call: &dyn Call) -> impl Iterator<Item = &str> {
        let (mut channels, bound) = (foldhash::HashSet::default(), Rank::after_rules(Verdict::Ask));
        self.tree.search_among(&self.conditions, call, Rank::FIRST_ALLOW, bound, &mut |rank| {
            channels.extend(self.rules.get(rank.place()).and_then(Rule::channel));
            // Once each channel is found, further rules can add nothing.
            channels.len() == self.channel_count
        });
        // An ask that grants nothing does not take over from a default ask.
        let narrows = |rule: &Rule, _| rule.proviso == Some(Proviso::Allowed);
        if self.has_narrowing_asks
            && self.asking_default(call).is_some()
            && self.first_fired(call, false, Verdict::Ask, &narrows).is_some()
        {
            channels.insert(DEFAULT_CHANNEL);
        }
        channels.into_iter()
    }

    /// The default, if it asks and no rule takes over from it.
    pub(crate) fn asking_default(&self, call: &dyn Call) -> Option<&Rule> {
        let rank = self.first_true_or_default(call);
        let asks = rank.verdict() == Verdict::Ask && rank > Rank::after_rules(Verdict::Allow);
        self.rules.get(rank.place()).filter(|_| asks)
    }

    /// The limits that are true or unsure, in the order of the file.
    pub(crate) fn limits(&self, call: &dyn Call) -> impl Iterator<Item = &Rule> {
        self.not_false_in(&self.limits, RuleKind::Limit, call)
    }

    /// The rules that are true or unsure, in the order of the file.
    pub(crate) fn rules_not_false(&self, call: &dyn Call) -> impl Iterator<Item = &Rule> {
        self.not_false_in(&self.not_false, RuleKind::Rule, call)
    }

    fn not_false_in(
        &self,
        tree: &OnceLock<SideTree>,
        kind: RuleKind,
        call: &dyn Call,
    ) -> impl Iterator<Item = &Rule> {
        let rules = self.rules.iter().filter(|rule| rule.kind == kind);
        self.rules_at(
            tree.get_or_init(|| SideTree::of_not_false(&self.document, rules)).fired(call),
        )
    }

    fn rules_at(&self, ranks: Vec<Rank>) -> impl Iterator<Item = &Rule> {
        ranks.into_iter().filter_map(|rank| self.rules.get(rank.place()))
    }

    /// The strictest rule, no more lenient than `mildest`, that fires and that is `wanted` with the
    /// verdict that it fires with.
    pub(crate) fn first_fired(
        &self,
        call: &dyn Call,
        only_true: bool,
        mildest: Verdict,
        wanted: &dyn Fn(&Rule, Verdict) -> bool,
    ) -> Option<&Rule> {
        let doubt = if only_true { Rank::FIRST } else { Rank::FIRST_ALLOW };
        let rule_at = |rank: Rank| self.rules.get(rank.place());
        let accept = &mut |rank| rule_at(rank).is_some_and(|rule| wanted(rule, rank.verdict()));
        let bound = Rank::after_rules(mildest);
        rule_at(self.tree.search_among(&self.conditions, call, doubt, bound, accept))
    }

    pub(crate) fn truth(&self, rule: &Rule, call: &dyn Call) -> Truth {
        self.conditions.evaluate(rule.condition, call)
    }

    /// The rules, limits and `default … for` statements that cover the call's action.
    /// This takes time for each, so it is no part of a call's road.
    pub(crate) fn covering(&self, call: &dyn Call) -> impl Iterator<Item = &Rule> {
        let coverage = self.coverage.get_or_init(|| Coverage::new(&self.rules));
        let rules = coverage.find(call.action()).into_iter().filter_map(|at| self.rules.get(at));
        rules.filter(move |rule| self.conditions.evaluate(rule.not_excepted, call) == Truth::True)
    }

    /// The default of the call's action, if one is written.
    pub(crate) fn default_of(&self, call: &dyn Call) -> Option<&Rule> {
        let defaults = self.covering(call).filter(|rule| rule.kind == RuleKind::Default);
        let strictest = defaults.min_by_key(|rule| std::cmp::Reverse(rule.verdict));
        strictest.or(self.rules.get(self.fallback.place()))
    }
}
