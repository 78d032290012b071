//! Whether any call of an action could run for a caller.

use policy_lang::tree::Attribute;
use policy_lang::{Root, Verdict};

use crate::condition::{Check, Condition, ConditionId, Conditions, Test, operand_value};
use crate::layer::Layer;
use crate::request::Shape;
use crate::{Call, Policy, RuleKind, Truth};

/// The least and the most that a condition can come to.
type Reach = (Truth, Truth);

impl Policy {
    /// Whether a call of this action by this caller might be allowed or asked, for tool lists.
    ///
    /// `args` is left open, and so is `resource` unless it is set. False is certain. True is not
    /// a promise: tests on the arguments are each taken to go either way.
    pub fn could_run(&self, call: &impl Call) -> bool {
        !self.layers.is_empty() && self.layers.iter().all(|layer| could_run(layer, call))
    }
}

fn could_run(layer: &Layer, call: &dyn Call) -> bool {
    let mut granted = layer.default_of(call).is_some_and(|it| it.verdict != Verdict::Deny);
    for rule in layer.covering(call).filter(|rule| rule.kind == RuleKind::Rule) {
        let (least, most) = reach(&layer.conditions, rule.condition, call);
        match rule.verdict {
            Verdict::Deny if least != Truth::False => return false,
            Verdict::Deny => {}
            Verdict::Allow | Verdict::Ask => granted |= most == Truth::True,
        }
    }
    granted
}

fn reach(conditions: &Conditions, id: ConditionId, call: &dyn Call) -> Reach {
    let combine = |parts: &[ConditionId], start: Truth, pick: fn(Truth, Truth) -> Truth| {
        let parts = parts.iter().map(|&part| reach(conditions, part, call));
        parts.fold((start, start), |all, part| (pick(all.0, part.0), pick(all.1, part.1)))
    };
    match conditions.get(id) {
        Some(Condition::All(parts)) => combine(parts, Truth::True, Truth::min),
        Some(Condition::Any(parts)) => combine(parts, Truth::False, Truth::max),
        Some(Condition::Not(inner)) => {
            let (least, most) = reach(conditions, *inner, call);
            (!most, !least)
        }
        Some(Condition::Test(test)) if is_open(conditions, test, call) => {
            (Truth::False, Truth::True)
        }
        _ => {
            let truth = conditions.evaluate(id, call);
            (truth, truth)
        }
    }
}

fn is_open(conditions: &Conditions, test: &Test, call: &dyn Call) -> bool {
    let open = |attribute: &Attribute| match attribute.root {
        Root::Args => true,
        Root::Resource => matches!(call.attribute(Root::Resource).0, Shape::Null),
        _ => false,
    };
    match &test.check {
        Check::Relates(_, other) if open(other) => true,
        Check::Relates(_, other) if operand_value(other, call).is_none() => false,
        _ => conditions.attribute(test.attribute).is_none_or(open),
    }
}
