//! What a call must make of single tests, and whether it can.
//!
//! An attribute has one or more leaves, and a bound on a test is a bound on every leaf or on some
//! leaf. So an attribute can meet its demands exactly if, for each demand on some leaf, one leaf
//! meets that and all the demands on every leaf.

use std::ops::ControlFlow;

use policy_lang::tree::{self, Attribute, Quantifier, Root, Target};

use super::budget::Budget;
use super::fit::Fit;
use super::goal::Bound;
use super::solver::Blame;
use super::{nesting, values};
use crate::catalog::Tool;
use crate::condition::{Check, Leaf, Test, each_leaf_of};
use crate::{Call, Truth};

/// Stands for `args.*`, which is reasoned about as if it were one more argument.
pub(super) static EVERYTHING: Attribute = Attribute { root: Root::Args, keys: Vec::new() };

#[derive(Clone, Copy)]
pub(super) struct Demand<'a> {
    pub(super) attribute: &'a Attribute,
    pub(super) test: &'a Test,
    pub(super) written: &'a tree::Check,
    pub(super) bound: Bound,
    /// If not, it is on some leaf.
    pub(super) is_on_every_leaf: bool,
    pub(super) blame: Blame,
}

impl<'a> Demand<'a> {
    pub(super) fn new(
        attribute: &'a Attribute,
        test: &'a Test,
        written: &'a tree::Check,
        bound: Bound,
    ) -> Self {
        let is_on_every_leaf = match (test.quantifier, bound) {
            (Quantifier::Any, bound) => !bound.is_from_below(),
            (Quantifier::All, bound) => bound.is_from_below(),
            (Quantifier::Unanimous, Bound::AtLeast(truth) | Bound::AtMost(truth)) => {
                truth != Truth::Unsure
            }
        };
        Self { attribute, test, written, bound, is_on_every_leaf, blame: 0 }
    }

    /// That an argument has a leaf which is not absent, or that it has none.
    pub(super) fn presence(argument: &'a Attribute, is_given: bool) -> Self {
        static HAS: Test = Test {
            target: 0,
            quantifier: Quantifier::Any,
            negated: false,
            ignores_case: false,
            check: Check::Has,
        };
        let bound =
            if is_given { Bound::AtLeast(Truth::Unsure) } else { Bound::AtMost(Truth::False) };
        Self::new(argument, &HAS, &tree::Check::Has, bound)
    }

    pub(super) fn holds(&self, call: &dyn Call) -> bool {
        let is_everything = *self.attribute == EVERYTHING;
        let target =
            if is_everything { Target::Everything } else { Target::One(self.attribute.clone()) };
        let mut holds = self.is_on_every_leaf;
        each_leaf_of(&target, call, &mut |leaf| {
            holds = self.bound.admits(self.test.of_leaf(leaf, call));
            if holds == self.is_on_every_leaf {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        holds
    }

    /// Whether a leaf meets it, given the operator's result before negation.
    pub(super) fn admits(&self, leaf: Leaf<'_>, result: Truth) -> bool {
        self.bound.admits(self.test.signed(leaf, result))
    }

    /// The bound on the operator's result before negation, for a leaf that is not absent.
    pub(super) fn unsigned(&self) -> Bound {
        if self.test.negated { self.bound.negated() } else { self.bound }
    }

    /// The demand with no room for doubt, which makes for a plainer example.
    pub(super) fn sure(self) -> Self {
        let from_below = self.bound.is_from_below();
        let bound =
            if from_below { Bound::AtLeast(Truth::True) } else { Bound::AtMost(Truth::False) };
        Self { bound, ..self }
    }
}

/// The demands on each attribute, in the order that the attributes first come.
pub(super) fn by_attribute<'a>(demands: &[Demand<'a>]) -> Vec<(&'a Attribute, Vec<Demand<'a>>)> {
    let mut places = foldhash::HashMap::default();
    let mut groups: Vec<(&Attribute, Vec<Demand<'_>>)> = Vec::new();
    for demand in demands {
        let place = *places.entry(demand.attribute).or_insert(groups.len());
        match groups.get_mut(place) {
            Some((_, group)) => group.push(*demand),
            None => groups.push((demand.attribute, vec![*demand])),
        }
    }
    groups
}

/// The demands that each of the attribute's leaves must meet, one set to a leaf.
pub(super) fn by_leaf<'a>(demands: &[Demand<'a>]) -> impl Iterator<Item = Vec<Demand<'a>>> {
    let (every, some): (Vec<_>, Vec<_>) = demands.iter().partition(|it| it.is_on_every_leaf);
    let extras = if some.is_empty() { vec![None] } else { some.into_iter().map(Some).collect() };
    extras.into_iter().map(move |extra| every.iter().copied().chain(extra).collect())
}

/// The blame for demands that no call can meet. The first `known` were found to be possible.
pub(super) fn refute(
    demands: &[Demand<'_>],
    known: usize,
    tool: Option<&Tool>,
    budget: &Budget,
) -> Option<Blame> {
    let fresh = demands.get(known..).filter(|fresh| !fresh.is_empty())?;
    let changed: foldhash::HashSet<_> = fresh.iter().map(|it| it.attribute).collect();
    let groups = by_attribute(demands);
    let alone = groups.iter().find_map(|&(attribute, ref own)| {
        // Only `has` tells a broken leaf from an object.
        let tests_presence = own.iter().any(|demand| matches!(demand.test.check, Check::Has));
        if !tests_presence && !changed.contains(attribute) {
            return None;
        }
        let blame = own.iter().fold(0, |blame, demand| blame | demand.blame);
        let veto = tests_presence.then(|| veto_on_breaking(attribute, demands, budget)).flatten();
        let may_break = tests_presence && veto.is_none();
        let fit = Fit::new(attribute, tool);
        by_leaf(own)
            .any(|leaf| values::is_impossible(&fit, &leaf, may_break, budget))
            .then_some(blame | veto.unwrap_or(0))
    });
    alone.or_else(|| nesting::refute(&groups, budget))
}

/// A path is broken by a plain value above its last key, which breaks its siblings too.
fn veto_on_breaking(path: &Attribute, demands: &[Demand<'_>], budget: &Budget) -> Option<Blame> {
    let Some((_, parent)) = path.keys.split_last() else { return Some(0) };
    budget.spend(demands.len());
    let is_sibling = |other: &Attribute| {
        other.root == path.root && other.keys.len() > parent.len() && other.keys.starts_with(parent)
    };
    let siblings = demands.iter().filter(|it| it.is_on_every_leaf && is_sibling(it.attribute));
    let mut vetoing =
        siblings.filter(|it| !values::may_pass(Leaf::Broken, std::slice::from_ref(it)));
    vetoing.next().map(|demand| demand.blame)
}
