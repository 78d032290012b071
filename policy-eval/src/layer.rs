//! One compiled policy file.

use std::sync::{Arc, OnceLock};

use policy_lang::Verdict;
use policy_lang::tree::{Document, StatementKind};

use crate::condition::{ALWAYS, Compiler, Conditions};
use crate::coverage::Coverage;
use crate::request::Call;
use crate::rule::{actions_of, selector_of};
use crate::tree::{Found, Placement, Rank, Tree, plant};
use crate::{Decision, Rule, RuleKind, Truth};

pub(crate) struct Layer {
    tree: Tree,
    pub(crate) conditions: Conditions,
    /// The plain default, written or not.
    fallback: Rank,
    pub(crate) rules: Vec<Rule>,
    pub(crate) document: Arc<Document>,
    limits: Coverage,
    /// Deciding never needs it.
    everything: OnceLock<Coverage>,
}

impl Layer {
    pub(crate) fn compile(document: Document, layer: usize) -> Self {
        let document = Arc::new(document);
        let mut compiler = Compiler::new(&document.source);
        let mut rules = Vec::with_capacity(document.statements.len());
        let mut placements = Vec::with_capacity(document.statements.len());
        let mut fallback = Rank::UNWRITTEN;
        for (at, statement) in document.statements.iter().enumerate() {
            let (kind, verdict) = match &statement.kind {
                StatementKind::Rule(rule) => (RuleKind::Rule, rule.verdict),
                StatementKind::Default(default) => (RuleKind::Default, default.verdict),
                StatementKind::Limit(limit) => (RuleKind::Limit, limit.otherwise),
                StatementKind::Let(_) | StatementKind::Expect(_) => continue,
            };
            let selector = selector_of(statement);
            let condition = selector.map_or(ALWAYS, |selector| compiler.selector(selector));
            let except = selector.map(|it| &it.except).filter(|except| !except.is_empty());
            let not_excepted = except.map_or(ALWAYS, |except| {
                let excepted = compiler.action(except.iter().map(|pattern| &pattern.value));
                compiler.not(excepted)
            });
            let (actions, place) = (actions_of(statement), rules.len());
            let mut place_at = |rank| {
                placements.push(Placement { rank, actions, not_excepted, condition });
            };
            match kind {
                RuleKind::Rule => place_at(Rank::rule(verdict, place)),
                RuleKind::Default if actions.is_empty() => {
                    fallback = Rank::plain_default(verdict, place);
                }
                RuleKind::Default => place_at(Rank::default_for(verdict, place)),
                RuleKind::Limit => {}
            }
            rules.push(Rule {
                document: Arc::clone(&document),
                statement: at as u32,
                layer: layer as u32,
                index: place as u32,
                kind,
                verdict,
                condition,
                not_excepted,
                text: OnceLock::new(),
                identity: OnceLock::new(),
            });
        }
        let tree = plant(&placements, &mut compiler);
        let conditions = compiler.conditions;
        let limits = Coverage::new(&rules, |rule| rule.kind == RuleKind::Limit);
        Self { tree, conditions, fallback, rules, document, limits, everything: OnceLock::new() }
    }

    #[inline]
    pub(crate) fn decide(&self, action: &str, call: &dyn Call) -> Decision<'_> {
        let Found { rank, sure } =
            self.tree.search(&self.conditions, action, call, Rank::FIRST_ALLOW, self.fallback);
        if sure { self.decision(rank, false) } else { self.decide_in_doubt(rank, call) }
    }

    #[inline]
    fn decision(&self, rank: Rank, unsure: bool) -> Decision<'_> {
        Decision { verdict: rank.verdict(), unsure, rule: self.rules.get(rank.place()) }
    }

    #[inline(never)]
    fn decide_in_doubt(&self, fired: Rank, call: &dyn Call) -> Decision<'_> {
        let rule = self.rules.get(fired.place());
        let unsure = rule.is_none_or(|rule| self.truth(rule, call) != Truth::True);
        if unsure && fired.verdict() == Verdict::Ask {
            // Were the unsure asks false, the first rule that is true would decide, or else the
            // default. No deny rule is true here, so a deny is the default's.
            let otherwise =
                self.tree.search(&self.conditions, call.action(), call, Rank::FIRST, self.fallback);
            if otherwise.rank.verdict() == Verdict::Deny {
                return self.decision(otherwise.rank, false);
            }
        }
        self.decision(fired, unsure)
    }

    /// Every rule that fires, the strictest first.
    pub(crate) fn fired(&self, call: &dyn Call) -> impl Iterator<Item = &Rule> {
        let (mut ranks, bound) = (Vec::new(), Rank::after_rules(Verdict::Allow));
        self.tree.search_among(&self.conditions, call, Rank::FIRST_ALLOW, bound, &mut |rank| {
            ranks.push(rank);
            false
        });
        ranks.sort_unstable();
        ranks.dedup();
        ranks.into_iter().filter_map(|rank| self.rules.get(rank.place()))
    }

    /// The strictest rule, no more lenient than `mildest`, that fires and that is `wanted`.
    pub(crate) fn first_fired(
        &self,
        call: &dyn Call,
        only_true: bool,
        mildest: Verdict,
        wanted: &dyn Fn(&Rule) -> bool,
    ) -> Option<&Rule> {
        let doubt = if only_true { Rank::FIRST } else { Rank::FIRST_ALLOW };
        let rule_at = |rank: Rank| self.rules.get(rank.place());
        let accept = &mut |rank| rule_at(rank).is_some_and(wanted);
        let bound = Rank::after_rules(mildest);
        rule_at(self.tree.search_among(&self.conditions, call, doubt, bound, accept))
    }

    pub(crate) fn truth(&self, rule: &Rule, call: &dyn Call) -> Truth {
        self.conditions.evaluate(rule.condition, call)
    }

    /// The rules, limits and `default … for` statements that cover the call's action.
    pub(crate) fn covering(&self, call: &dyn Call) -> impl Iterator<Item = &Rule> {
        self.covered_by(self.everything.get_or_init(|| Coverage::new(&self.rules, |_| true)), call)
    }

    pub(crate) fn covering_limits(&self, call: &dyn Call) -> impl Iterator<Item = &Rule> {
        self.covered_by(&self.limits, call)
    }

    fn covered_by(&self, coverage: &Coverage, call: &dyn Call) -> impl Iterator<Item = &Rule> {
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
