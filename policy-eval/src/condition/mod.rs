//! Compiled conditions, and what they come to for a call.

mod check;
mod compile;
mod everything;
mod leaf;
mod relation;
mod subject;
mod template;

use std::ops::ControlFlow;

pub(crate) use check::Check;
pub(crate) use compile::Compiler;
pub(crate) use leaf::{Leaf, count, each_leaf, each_leaf_of, is_given};
use policy_lang::tree::{Quantifier, Span, Target};
pub(crate) use relation::{Operand, operand_value};
pub(crate) use subject::Subject;
pub(crate) use template::{Templates, value as placeholder_value};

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
    targets: Vec<Target>,
}

pub(crate) enum Condition {
    Test(Test),
    Not(ConditionId),
    All(Parts),
    Any(Parts),
    /// The action matches one of these.
    Action(Box<GlobSet>),
    /// Keeps a rule that fires from counting as true.
    Unsure,
}

pub(crate) type Parts = smallvec::SmallVec<[ConditionId; 4]>;

pub(crate) struct Test {
    pub(crate) target: u32,
    pub(crate) quantifier: Quantifier,
    pub(crate) negated: bool,
    pub(crate) ignores_case: bool,
    pub(crate) check: Check,
}

impl Conditions {
    #[inline]
    pub(crate) fn get(&self, id: ConditionId) -> Option<&Condition> {
        self.nodes.get(id as usize)
    }

    #[inline]
    pub(crate) fn target(&self, id: u32) -> Option<&Target> {
        self.targets.get(id as usize)
    }

    pub(crate) fn targets(&self) -> &[Target] {
        &self.targets
    }

    pub(crate) fn span(&self, id: ConditionId) -> Span {
        self.spans.get(id as usize).copied().unwrap_or_default()
    }

    pub(crate) fn evaluate(&self, id: ConditionId, call: &dyn Call) -> Truth {
        self.evaluate_for(id, &mut Subject::new(call))
    }

    #[inline(always)]
    pub(crate) fn evaluate_for(&self, id: ConditionId, subject: &mut Subject<'_>) -> Truth {
        if id == ALWAYS {
            return Truth::True;
        }
        match self.get(id) {
            Some(Condition::Test(test)) => match self.target(test.target) {
                Some(target) => test.evaluate(target, subject),
                None => Truth::Unsure,
            },
            other => self.evaluate_compound(other, subject),
        }
    }

    #[inline(never)]
    fn evaluate_compound(&self, node: Option<&Condition>, subject: &mut Subject<'_>) -> Truth {
        // `and` ends at the first part that is false, and `or` at the first that is true.
        let (parts, settling) = match node {
            Some(Condition::All(parts)) => (&**parts, Truth::False),
            Some(Condition::Any(parts)) => (&**parts, Truth::True),
            Some(Condition::Not(inner)) => return !self.evaluate_for(*inner, subject),
            Some(Condition::Action(patterns)) => {
                return patterns.matches(subject.call.action()).into();
            }
            Some(Condition::Test(_) | Condition::Unsure) | None => return Truth::Unsure,
        };
        let mut result = !settling;
        for &part in parts {
            match self.evaluate_for(part, subject) {
                Truth::Unsure => result = Truth::Unsure,
                truth if truth == settling => return truth,
                _ => {}
            }
        }
        result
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
            Some(Condition::Action(_) | Condition::Unsure) | None => {}
        }
    }
}

impl Test {
    #[inline(always)]
    pub(crate) fn evaluate(&self, target: &Target, subject: &mut Subject<'_>) -> Truth {
        match (&self.check, subject.only_leaf(self.target, target)) {
            (Check::Relates(relation, other), leaf) => {
                relation::evaluate(self, (target, leaf), *relation, other, subject.call)
            }
            (Check::Under(set), Some(leaf @ Leaf::String(text))) => {
                let call = subject.call;
                let place = subject.place(self.target, text);
                self.signed(leaf, place.map_or(Truth::Unsure, |place| set.holds(place, call)))
            }
            (check, Some(leaf)) => self.signed(leaf, check.of(leaf, subject.call)),
            (_, None) => self.over_many(target, subject.call),
        }
    }

    /// The result for one leaf, negation included. It prepares nothing for the next.
    pub(crate) fn of_leaf(&self, leaf: Leaf<'_>, call: &dyn Call) -> Truth {
        self.signed(
            leaf,
            match (&self.check, self.operand(call)) {
                (_, Some(operand)) => operand.of(leaf, call),
                (check, None) => check.of(leaf, call),
            },
        )
    }

    /// The value of a `$attribute` operand, if the call has it.
    pub(crate) fn operand<'c>(&self, call: &'c dyn Call) -> Option<Operand<'c>> {
        let Check::Relates(relation, other) = &self.check else { return None };
        Some(Operand::new(*relation, self.ignores_case, operand_value(other, call)?))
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

    #[inline(never)]
    fn over_many(&self, target: &Target, call: &dyn Call) -> Truth {
        match &self.check {
            Check::Templates(templates) => templates.over_leaves(self, target, call),
            check => self.over_leaves(target, call, &|leaf| check.of(leaf, call)),
        }
    }

    /// Combines what `check` says of each leaf.
    #[inline(never)]
    fn over_leaves(
        &self,
        target: &Target,
        call: &dyn Call,
        check: &dyn Fn(Leaf<'_>) -> Truth,
    ) -> Truth {
        let mut combined = None;
        each_leaf_of(target, call, &mut |leaf| {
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
