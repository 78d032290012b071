//! Why a test was unsure, told without any of the call's values.

use std::fmt;
use std::ops::ControlFlow;

use policy_lang::tree::{Attribute, Operator, Relation, Target};
use policy_lang::{Root, Verdict};
use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::condition::{
    Check, Conditions, Leaf, Templates, Test, each_leaf_of, is_given, operand_value,
    placeholder_value,
};
use crate::matching::{Path, PathDoubt, Place};
use crate::request::Shape;
use crate::{Call, Policy, RuleKind, Truth};

/// An attribute that left a test unsure. It displays as a clause: `args.amount is missing`.
///
/// It never holds a value from the call, so it is safe to log.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Doubt {
    attribute: String,
    problem: String,
}

impl Doubt {
    fn new(attribute: impl fmt::Display, problem: impl Into<String>) -> Self {
        Self { attribute: attribute.to_string(), problem: problem.into() }
    }

    /// The attribute as a policy spells it.
    pub fn attribute(&self) -> &str {
        &self.attribute
    }
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.attribute, self.problem)
    }
}

impl Serialize for Doubt {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut doubt = serializer.serialize_struct("Doubt", 2)?;
        doubt.serialize_field("attribute", &self.attribute)?;
        doubt.serialize_field("message", &self.to_string())?;
        doubt.end()
    }
}

impl Policy {
    /// Why the deciding rule was unsure. When a default decided instead, why the rules that might
    /// have been more lenient were, which takes time for each rule that is unsure.
    pub fn doubts(&self, call: &impl Call) -> Vec<Doubt> {
        let Some((layer, decision)) = self.deciding_layer(call) else { return Vec::new() };
        let rules: Vec<_> = match decision.rule.filter(|rule| rule.kind == RuleKind::Rule) {
            Some(rule) => vec![rule],
            None if decision.verdict == Verdict::Allow => Vec::new(),
            None => layer.rules_not_false(call).filter(|rule| rule.grants()).collect(),
        };
        let conditions = &layer.conditions;
        let unsure = |id| conditions.evaluate(id, call) == Truth::Unsure;
        let (mut doubts, mut seen) = (Vec::new(), foldhash::HashSet::default());
        for rule in rules {
            conditions.each_test(rule.condition, &unsure, &mut |_, test| {
                doubts
                    .extend(diagnose(conditions, test, call).filter(|it| seen.insert(it.clone())));
            });
        }
        doubts
    }
}

/// The cause of a test that is unsure.
pub(crate) fn diagnose(conditions: &Conditions, test: &Test, call: &dyn Call) -> Option<Doubt> {
    let target = conditions.target(test.target)?;
    let operand = test.operand(call);
    if let Check::Templates(templates) = &test.check
        && let Some(placeholder) = templates.filled(call).find_map(Result::err)
    {
        return Some(of_placeholder(placeholder, templates, call));
    }
    if let Check::Relates(relation, other) = &test.check {
        let Some(operand) = &operand else { return Some(Doubt::new(other, "is missing")) };
        if operand.is_flawed(call) {
            let wanted = match relation {
                Relation::Equals => "is not one string, number or boolean",
                Relation::In => "holds something that is not a string, number or boolean",
                Relation::Compare(_) => "is not a number",
                Relation::Under => "holds something that is not a plain absolute directory",
            };
            return Some(Doubt::new(other, wanted));
        }
    }
    let mut doubt = None;
    for part in parts(target, call) {
        each_leaf_of(&part, call, &mut |leaf| {
            let result =
                operand.as_ref().map_or_else(|| test.check.of(leaf, call), |it| it.of(leaf, call));
            if doubt.is_none() && test.signed(leaf, result) == Truth::Unsure {
                doubt = Some(of_leaf(&part, test, leaf, call));
            }
            if doubt.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
    }
    doubt.or_else(|| Some(Doubt::new(target, "has some values that pass and some that do not")))
}

/// The members of a set that give its leaves, so that a doubt can name one; else the target.
fn parts(target: &Target, call: &dyn Call) -> Vec<Target> {
    let given = target.tested().iter().filter(|member| is_given(member, call));
    let given: Vec<_> = given.cloned().map(Target::One).collect();
    if given.is_empty() { vec![target.clone()] } else { given }
}

fn of_placeholder(placeholder: &Attribute, templates: &Templates, call: &dyn Call) -> Doubt {
    let is_text = placeholder_value(placeholder, call).is_some();
    Doubt::new(
        placeholder,
        match operand_value(placeholder, call) {
            None => "is missing",
            Some(_) if is_text && templates.written.operator == Operator::Under => {
                "is not one plain component of a path"
            }
            Some(_) => "is empty, or is not one string or integer",
        },
    )
}

fn of_leaf(attribute: &Target, test: &Test, leaf: Leaf<'_>, call: &dyn Call) -> Doubt {
    let filled = match &test.check {
        Check::Templates(templates) => {
            let items = templates.filled(call).flatten().chain([templates.plain.clone()]);
            items.min_by_key(|item| item.of(leaf, call) != Truth::Unsure)
        }
        _ => None,
    };
    let check = filled.as_ref().unwrap_or(&test.check);
    let found = match (check, leaf) {
        (_, Leaf::Absent | Leaf::Unknown) => return Doubt::new(attribute, "is missing"),
        (_, Leaf::Broken) if *attribute == Target::Everything => {
            return Doubt::new(
                attribute,
                "holds a value that cannot be read, or whose keys the host does not list",
            );
        }
        (_, Leaf::Broken) => {
            return Doubt::new(attribute, "cannot be read: a value on its path has the wrong type");
        }
        (Check::Under(_) | Check::Relates(Relation::Under, _), Leaf::String(text)) => {
            return of_path(attribute, check, text, call);
        }
        (Check::At(_), Leaf::String(_)) => {
            return Doubt::new(attribute, "is not a plain URL, mail address or host name");
        }
        (Check::Caseless(_), Leaf::String(_)) => {
            return Doubt::new(attribute, "matches only if case is ignored beyond ASCII");
        }
        (Check::Relates(_, other), Leaf::String(_)) if test.ignores_case => {
            return Doubt::new(attribute, format!("is not surely {other}, even ignoring case"));
        }
        (_, Leaf::String(_)) => "a string",
        (_, Leaf::Number(_)) => "a number",
        (_, Leaf::Bool(_)) => "a boolean",
        (_, Leaf::Object) => "an object",
    };
    let wanted = match check {
        Check::Numbers(_) | Check::Compare(..) | Check::Relates(Relation::Compare(_), _) => {
            "a number".to_owned()
        }
        Check::Bool { .. } => "a boolean".to_owned(),
        Check::Relates(Relation::Equals | Relation::In, other) => format!("of the type of {other}"),
        _ => "a string".to_owned(),
    };
    Doubt::new(attribute, format!("is {found}, not {wanted}"))
}

fn of_path(attribute: &Target, check: &Check, text: &str, call: &dyn Call) -> Doubt {
    let lacking = match (Place::of(text, call), check) {
        (Err(PathDoubt::Ambiguous), _) => return Doubt::new(attribute, "is not a plain path"),
        (Err(PathDoubt::Needs(root)), _) => Some(root),
        (Ok(place), Check::Under(set)) => {
            set.directories().iter().find_map(|directory| directory.lacks(&place, call))
        }
        (Ok(place), _) => (!place.is_absolute()).then_some(Root::Cwd),
    };
    match lacking.filter(|&root| Path::of_host(call, root).is_none()) {
        Some(root) => {
            let missing = matches!(call.attribute(root).0, Shape::Null);
            let problem = if missing { "is missing" } else { "is not an absolute path" };
            Doubt::new(root.name(), format!("{problem}, and the test on {attribute} needs it"))
        }
        None => Doubt::new(attribute, "matches only if letter case or Unicode form is ignored"),
    }
}
