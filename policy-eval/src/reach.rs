//! Whether any call of an action could run for a caller.

use policy_lang::tree::{Attribute, Proviso};
use policy_lang::{Root, Verdict};

use crate::condition::{Check, Condition, ConditionId, Conditions, Test, operand_value};
use crate::layer::Layer;
use crate::request::Shape;
use crate::side_tree::SideTree;
use crate::tree::Rank;
use crate::{Call, Policy, Rule, RuleKind, Truth};

/// The least and the most that a condition can come to.
type Reach = (Truth, Truth);

impl Policy {
    /// Whether a call of this action by this caller might be allowed or asked, for tool lists.
    ///
    /// `args` and `command` are left open, and so is `resource` unless it is set.
    /// False is certain. True is not
    /// a promise: tests on the arguments are each taken to go either way.
    pub fn could_run(&self, call: &impl Call) -> bool {
        !self.layers.is_empty() && self.layers.iter().all(|layer| could_run(layer, call))
    }
}

fn could_run(layer: &Layer, call: &dyn Call) -> bool {
    let open_resource = is_resource_open(call);
    let [set, open] = &layer.reach;
    let tree = if open_resource { open } else { set };
    let tree = tree.get_or_init(|| candidates(layer, open_resource));
    let settles = |rule: &Rule| {
        let (least, most) = reach(&layer.conditions, rule.condition, call);
        match (rule.verdict, rule.proviso) {
            (Verdict::Deny, Some(_)) => least == Truth::True,
            (Verdict::Deny, None) => least != Truth::False,
            _ => most == Truth::True,
        }
    };
    let accept = &mut |rank: Rank| layer.rules.get(rank.place()).is_some_and(settles);
    tree.first(call, layer.fallback, accept).verdict() != Verdict::Deny
}

/// A tree that finds at least the denies that no arguments escape, then the rules that some
/// arguments make true, then the defaults.
fn candidates(layer: &Layer, open_resource: bool) -> SideTree {
    let ranked = layer.rules.iter().filter_map(|rule| {
        let rank = match (rule.kind, rule.verdict) {
            (RuleKind::Rule, Verdict::Deny) => Rank::rule(Verdict::Deny, rule.index()),
            _ if rule.proviso == Some(Proviso::Allowed) => return None,
            (RuleKind::Rule, _) => Rank::rule(Verdict::Allow, rule.index()),
            (RuleKind::Default, verdict) => Rank::default_for(verdict, rule.index()),
            (RuleKind::Limit, _) => return None,
        };
        Some((rule, rank))
    });
    SideTree::new(&layer.document, ranked, |rule, condition, compiler| {
        compiler.with_fixed(condition, false, &|conditions, test| match openness(
            conditions,
            test,
            open_resource,
        ) {
            Openness::Closed => None,
            Openness::Open => Some(rule.verdict != Verdict::Deny),
            Openness::OpenGiven(_) => Some(true),
        })
    })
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
    match openness(conditions, test, is_resource_open(call)) {
        Openness::Closed => false,
        Openness::Open => true,
        Openness::OpenGiven(operand) => operand_value(operand, call).is_some(),
    }
}

fn is_resource_open(call: &dyn Call) -> bool {
    matches!(call.attribute(Root::Resource).0, Shape::Null)
}

/// Whether a test may go either way.
enum Openness<'t> {
    Closed,
    Open,
    /// Open if the caller has this operand, and otherwise unsure.
    OpenGiven(&'t Attribute),
}

fn openness<'t>(conditions: &Conditions, test: &'t Test, open_resource: bool) -> Openness<'t> {
    let open = |attribute: &Attribute| match attribute.root {
        Root::Args | Root::Command | Root::Workdir => true,
        Root::Resource => open_resource,
        _ => false,
    };
    match &test.check {
        Check::Relates(_, other) if open(other) => Openness::Open,
        Check::Templates(it)
            if it.written.templates.iter().flat_map(|it| it.placeholders()).any(open) =>
        {
            Openness::Open
        }
        _ if !conditions.target(test.target).is_none_or(|it| it.attributes().iter().all(open)) => {
            Openness::Closed
        }
        Check::Relates(_, other) => Openness::OpenGiven(other),
        _ => Openness::Open,
    }
}
