//! A further tree over a layer's statements, for a question that deciding does not ask.

use policy_lang::tree::Document;

use crate::condition::{Compiler, ConditionId, Conditions};
use crate::rule::{actions_of, compile_selector};
use crate::tree::{Placement, Rank, Tree, plant};
use crate::{Call, Rule, Verdict};

/// Built when first needed, and so with conditions of its own.
pub(crate) struct SideTree {
    tree: Tree,
    conditions: Conditions,
}

impl SideTree {
    /// Files each of `rules` at its rank, by what `rewrite` makes of its condition.
    pub(crate) fn new<'r>(
        document: &Document,
        rules: impl Iterator<Item = (&'r Rule, Rank)>,
        rewrite: impl Fn(&Rule, ConditionId, &mut Compiler<'_>) -> ConditionId,
    ) -> Self {
        let mut compiler = Compiler::new(&document.source);
        let mut placements = Vec::new();
        for (rule, rank) in rules {
            let Some(statement) = document.statements.get(rule.statement as usize) else {
                continue;
            };
            let (condition, not_excepted) = compile_selector(statement, &mut compiler);
            let condition = rewrite(rule, condition, &mut compiler);
            let actions = actions_of(statement);
            placements.push(Placement { rank, actions, not_excepted, condition, only_true: false });
        }
        Self { tree: plant(&placements, &mut compiler), conditions: compiler.conditions }
    }

    /// Files each of `rules` as a deny, so that it fires unless it is false.
    pub(crate) fn of_not_false<'r>(
        document: &Document,
        rules: impl Iterator<Item = &'r Rule>,
    ) -> Self {
        let ranked = rules.map(|rule| (rule, Rank::rule(Verdict::Deny, rule.index())));
        Self::new(document, ranked, |_, condition, _| condition)
    }

    /// The lowest rank below `bound` that fires and that `accept` takes, or else `bound`.
    pub(crate) fn first(
        &self,
        call: &dyn Call,
        bound: Rank,
        accept: &mut dyn FnMut(Rank) -> bool,
    ) -> Rank {
        self.tree.search_among(&self.conditions, call, Rank::FIRST_ALLOW, bound, accept)
    }

    pub(crate) fn fired(&self, call: &dyn Call) -> Vec<Rank> {
        self.tree.fired(&self.conditions, call)
    }
}
