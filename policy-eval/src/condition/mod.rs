//! Compiled conditions, and what they come to for a call.

mod check;
mod compile;
mod leaf;
mod relation;

use std::ops::ControlFlow;

pub(crate) use check::Check;
pub(crate) use compile::Compiler;
pub(crate) use leaf::{Leaf, each_leaf, only_leaf};
use policy_lang::tree::{Attribute, Quantifier, Span};
pub(crate) use relation::{Operand, operand_value};

use crate::Truth;
use crate::matching::GlobSet;
use crate::request::Call;

/// A place in [`Conditions`].
pub(crate) type ConditionId = u32;

/// The condition of a rule that has none.
pub(crate) const ALWAYS: ConditionId = 0;

/// One layer's conditions. A test that is written twice stands here once.
pub(crate) struct Conditions {
    nodes: Vec<Condition>,
    /// Where each test was first written.
    spans: Vec<Span>,
    attributes: Vec<Attribute>,
}

pub(crate) enum Condition {
    Test(Test),
    Not(ConditionId),
    All(Parts),
    Any(Parts),
    /// The action matches one of these.
    Action(Box<GlobSet>),
}

pub(crate) type Parts = smallvec::SmallVec<[ConditionId; 4]>;

pub(crate) struct Test {
    pub(crate) attribute: u32,
    pub(crate) quantifier: Quantifier,
    pub(crate) negated: bool,
    pub(crate) check: Check,
}

impl Conditions {
    #[inline]
    pub(crate) fn get(&self, id: ConditionId) -> Option<&Condition> {
        self.nodes.get(id as usize)
    }

    #[inline]
    pub(crate) fn attribute(&self, id: u32) -> Option<&Attribute> {
        self.attributes.get(id as usize)
    }

    pub(crate) fn attributes(&self) -> &[Attribute] {
        &self.attributes
    }

    pub(crate) fn span(&self, id: ConditionId) -> Span {
        self.spans.get(id as usize).copied().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn evaluate(&self, id: ConditionId, call: &dyn Call) -> Truth {
        if id == ALWAYS { Truth::True } else { self.evaluate_node(id, call) }
    }

    fn evaluate_node(&self, id: ConditionId, call: &dyn Call) -> Truth {
        let evaluate = |&part: &ConditionId| self.evaluate_node(part, call);
        match self.get(id) {
            Some(Condition::Test(test)) => match self.attribute(test.attribute) {
                Some(attribute) => test.evaluate(attribute, call),
                None => Truth::Unsure,
            },
            Some(Condition::Not(inner)) => !evaluate(inner),
            Some(Condition::All(parts)) => Truth::all(parts.iter().map(evaluate)),
            Some(Condition::Any(parts)) => Truth::any(parts.iter().map(evaluate)),
            Some(Condition::Action(patterns)) => patterns.matches(call.action()).into(),
            None => Truth::Unsure,
        }
    }

    /// Visits each test in the order written, going only into the parts that `enter` accepts.
    pub(crate) fn each_test<'c>(
        &'c self,
        id: ConditionId,
        enter: &impl Fn(ConditionId) -> bool,
        visit: &mut impl FnMut(ConditionId, &'c Test),
    ) {
        match self.get(id).filter(|_| enter(id)) {
            Some(Condition::Test(test)) => visit(id, test),
            Some(Condition::Not(inner)) => self.each_test(*inner, enter, visit),
            Some(Condition::All(parts) | Condition::Any(parts)) => {
                parts.iter().for_each(|&part| self.each_test(part, enter, visit));
            }
            Some(Condition::Action(_)) | None => {}
        }
    }
}

impl Test {
    #[inline]
    pub(crate) fn evaluate(&self, attribute: &Attribute, call: &dyn Call) -> Truth {
        if let Check::Relates(relation, other) = &self.check {
            return relation::evaluate(self, attribute, *relation, other, call);
        }
        match only_leaf(attribute, call) {
            Some(leaf) => self.signed(leaf, self.check.of(leaf, call)),
            None => self.over_leaves(attribute, call, &|leaf| self.check.of(leaf, call)),
        }
    }

    /// Applies the operator's `not` to one leaf's result.
    #[inline]
    pub(crate) fn signed(&self, leaf: Leaf<'_>, result: Truth) -> Truth {
        match leaf {
            _ if !self.negated => result,
            Leaf::Absent => Truth::Unsure,
            _ => !result,
        }
    }

    /// Combines what `check` says of each leaf.
    fn over_leaves(
        &self,
        attribute: &Attribute,
        call: &dyn Call,
        check: &dyn Fn(Leaf<'_>) -> Truth,
    ) -> Truth {
        let mut combined = None;
        each_leaf(attribute, call, &mut |leaf| {
            let result = self.signed(leaf, check(leaf));
            let before = combined.unwrap_or(result);
            let (after, settling) = match self.quantifier {
                Quantifier::Any => (before.max(result), Truth::True),
                Quantifier::All => (before.min(result), Truth::False),
                Quantifier::Unanimous if before == result => (result, Truth::Unsure),
                Quantifier::Unanimous => (Truth::Unsure, Truth::Unsure),
            };
            combined = Some(after);
            if after == settling { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        combined.unwrap_or(Truth::Unsure)
    }
}
