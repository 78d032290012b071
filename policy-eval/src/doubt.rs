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
use crate::matching::{Path, PathDoubt, Place, gaps};
use crate::policy::deciding_layer;
use crate::request::Shape;
use crate::shell::bash::Command;
use crate::shell::{Line, with_command};
use crate::{Call, Decision, Policy, RuleKind, Truth};

/// An attribute that left a test unsure. It displays as a clause: `args.amount is missing`.
///
/// It never holds a value from the call, so it is safe to log.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Doubt {
    attribute: String,
    problem: String,
    /// It comes only of a glob, or of letter case.
    pub(crate) is_of_spelling: bool,
}

impl Doubt {
    fn new(attribute: impl fmt::Display, problem: impl Into<String>) -> Self {
        Self { attribute: attribute.to_string(), problem: problem.into(), is_of_spelling: false }
    }

    fn of_spelling(attribute: &Target, problem: &str) -> Self {
        Self { is_of_spelling: true, ..Self::new(attribute, problem) }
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
        let Some(line) = Line::of(&self.layers, call) else { return self.doubts_of(call, None) };
        let doubts = line.of_deciding(|step, decision| self.doubts_of(step, Some(decision)));
        doubts.unwrap_or_else(|| {
            vec![Doubt::new("command", "cannot be read without the `shell` feature")]
        })
    }

    /// `known` is a step's own decision, which for a guess is no layer's.
    fn doubts_of(&self, call: &dyn Call, known: Option<Decision<'_>>) -> Vec<Doubt> {
        let of_known = known.and_then(|it| Some((self.layers.get(it.rule?.layer())?, it)));
        let Some((layer, decision)) = of_known.or_else(|| deciding_layer(&self.layers, call))
        else {
            return Vec::new();
        };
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
    if let Check::Runs(_) = test.check {
        let is_sure =
            |command: &Command| Some((command.program().is_some(), command.text().is_some()));
        return Some(Doubt::new(
            target,
            match with_command(call, is_sure) {
                None => "is missing",
                Some((false, _)) => "is not known",
                Some((_, false)) => "has a word that is not known",
                Some(_) => "is spelt another way, or could be read in two ways",
            },
        ));
    }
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
        (_, Leaf::Gaps(path)) => return of_gaps(attribute, check, path, call),
        (_, Leaf::Broken) if attribute.tested().iter().any(|it| it.root == Root::Command) => {
            return Doubt::new(attribute, "has a word that is not known");
        }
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
            return Doubt::of_spelling(attribute, "matches only if case is ignored beyond ASCII");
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

fn of_gaps(attribute: &Target, check: &Check, path: &str, call: &dyn Call) -> Doubt {
    let Some(sample) = gaps::sample(path) else { return Doubt::new(attribute, "is not known") };
    match of_path(attribute, check, sample, call) {
        doubt if !doubt.is_of_spelling && matches!(check, Check::Under(_)) => doubt,
        _ if gaps::plain(path).is_some() => {
            Doubt::new(attribute, "may be a directory that holds what the test names")
        }
        _ => Doubt::of_spelling(attribute, "is a glob, and its names may not all pass or all fail"),
    }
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
        None => {
            Doubt::of_spelling(attribute, "matches only if letter case or Unicode form is ignored")
        }
    }
}
