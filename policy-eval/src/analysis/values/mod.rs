//! Finds one leaf that meets some demands, or shows that there is none.

mod caseless;
mod commands;
pub(super) mod globs;
mod hosts;
pub(super) mod numbers;
pub(super) mod paths;
mod regexes;
mod strings;

use policy_lang::Root;
use policy_lang::tree::{self, Anchor, Attribute, Literal, Number, Relation};
use serde_json::{Value, json};

use super::budget::Budget;
use super::demand::Demand;
use super::fit::Fit;
use crate::catalog::Kinds;
use crate::condition::{Check, Leaf, Operand};
use crate::{Call, Request, Truth};

/// What filling one template costs, against one step for a plain test.
const TEMPLATE_STEPS: usize = 50;
/// And what reading one command costs.
const RUNS_STEPS: usize = 20;

/// A [`Leaf`] that owns its text.
#[derive(Clone, PartialEq)]
pub(super) enum Sample {
    String(String),
    Number(Number),
    Bool(bool),
    Object,
    Absent,
    Unknown,
    Broken,
}

impl Sample {
    fn of(value: &Literal) -> Self {
        match value {
            Literal::String(text) => Self::String(text.to_string()),
            Literal::Number(number) => Self::Number(*number),
            Literal::Bool(value) => Self::Bool(*value),
        }
    }

    fn leaf(&self) -> Leaf<'_> {
        match self {
            Self::String(text) => Leaf::String(text),
            Self::Number(number) => Leaf::Number(*number),
            Self::Bool(value) => Leaf::Bool(*value),
            Self::Object => Leaf::Object,
            Self::Absent => Leaf::Absent,
            Self::Unknown => Leaf::Unknown,
            Self::Broken => Leaf::Broken,
        }
    }

    /// A broken leaf is made by what stands above it. Beside it goes an object, which only `has`
    /// tells from it.
    pub(super) fn to_json(&self, root: Root) -> Value {
        match self {
            Self::String(text) => json!(text),
            Self::Number(number) => number.to_json(),
            Self::Bool(value) => json!(value),
            Self::Object | Self::Broken => json!({}),
            Self::Absent if root != Root::Args => json!([]),
            Self::Absent | Self::Unknown => Value::Null,
        }
    }
}

/// Every leaf that is no string and no number, the most natural first.
fn other_samples(attribute: &Attribute, may_break: bool) -> impl Iterator<Item = Sample> {
    let unknown = (attribute.root != Root::Args).then_some(Sample::Unknown);
    let rest = [Sample::Absent, Sample::Bool(true), Sample::Bool(false), Sample::Object];
    let broken = (may_break && !attribute.keys.is_empty()).then_some(Sample::Broken);
    unknown.into_iter().chain(rest).chain(broken)
}

/// The values after `=` or `in`, if they are compared exactly.
fn literals<'a>(demand: &Demand<'a>) -> &'a [Literal] {
    if demand.test.ignores_case { &[] } else { demand.written.literals() }
}

/// The shortest list that a leaf must be in, if it is of the type that `is_of_type` accepts.
fn required_list<'a>(
    demands: &[Demand<'a>],
    is_of_type: fn(&Literal) -> bool,
) -> Option<&'a [Literal]> {
    let required = demands.iter().filter(|demand| demand.unsigned().is_from_below()).map(literals);
    required.filter(|items| items.first().is_some_and(is_of_type)).min_by_key(|items| items.len())
}

/// A leaf that meets the demands, in a call that already holds whatever else they read.
pub(super) fn find(
    fit: &Fit<'_>,
    demands: &[Demand<'_>],
    call: &dyn Call,
    budget: &Budget,
) -> Option<Sample> {
    let attribute = fit.attribute;
    let operands: Vec<_> = demands.iter().map(|demand| demand.test.operand(call)).collect();
    let passes = |sample: &Sample| {
        let leaf = sample.leaf();
        fit.admits(leaf)
            && demands.iter().zip(&operands).all(|(demand, operand)| match operand {
                Some(operand) => demand.admits(leaf, operand.of(leaf, call)),
                // `runs` reads the call, and not the leaf.
                None if let (Check::Runs(patterns), Leaf::String(text)) =
                    (&demand.test.check, leaf) =>
                {
                    let call = Request::new("").command(text).home(call.attribute(Root::Home));
                    demand.admits(leaf, patterns.holds(&call))
                }
                None => demand.admits(leaf, demand.test.check.of(leaf, call)),
            })
    };
    let given: Vec<_> =
        operands.iter().flatten().flat_map(Operand::items).chain(fit.edges()).collect();
    let numbers = || numbers::candidates(demands, &given).map(Sample::Number);
    let strings = || strings::candidates(demands, &given, call, budget).map(Sample::String);
    let steps = demands.iter().map(|demand| match demand.written {
        tree::Check::Templated(operand) => TEMPLATE_STEPS * operand.templates.len(),
        tree::Check::Runs(_) => RUNS_STEPS,
        _ => 1,
    });
    let steps = steps.sum();
    let first = |samples: &mut dyn Iterator<Item = Sample>| {
        samples.take_while(|_| budget.spend(steps)).find(passes)
    };
    let others = || first(&mut other_samples(attribute, true));
    if let Some(listed) = first(&mut fit.listed().into_iter().map(Sample::of)) {
        return Some(listed);
    }
    // A value of the type that the tests are about reads best.
    match demands.iter().map(|demand| &demand.test.check).find(|it| !matches!(it, Check::Has)) {
        Some(Check::Bool { .. }) => first(&mut [true, false].into_iter().map(Sample::Bool)),
        Some(Check::Numbers(_) | Check::Compare(..) | Check::Relates(Relation::Compare(_), _)) => {
            first(&mut numbers())
        }
        _ => first(&mut strings()),
    }
    .or_else(|| first(&mut other_samples(attribute, false).filter(|it| *it != Sample::Object)))
    .or_else(|| first(&mut strings()))
    .or_else(|| first(&mut numbers()))
    .or_else(others)
}

/// Whether no leaf meets the demands in any call. False where that is not known.
pub(super) fn is_impossible(
    fit: &Fit<'_>,
    demands: &[Demand<'_>],
    may_break: bool,
    budget: &Budget,
) -> bool {
    let may_do = |leaf: Leaf<'_>| {
        !budget.spend(demands.len()) || (fit.admits(leaf) && may_pass(leaf, demands))
    };
    let listed = fit.listed().into_iter().map(Sample::of);
    if commands::is_impossible(demands, budget) {
        return true;
    }
    !other_samples(fit.attribute, may_break).chain(listed).any(|sample| may_do(sample.leaf()))
        && (!fit.is_free(Kinds::STRING) || strings::is_impossible(demands, budget))
        && !numbers::candidates(demands, &fit.edges().collect::<Vec<_>>())
            .any(|number| may_do(Leaf::Number(number)))
}

/// Whether the demands which are that same test as `demand` all admit one of `results`.
fn may_agree(
    demand: &Demand<'_>,
    demands: &[Demand<'_>],
    leaf: Leaf<'_>,
    results: &[Truth],
) -> bool {
    let is_same = |it: &&Demand<'_>| {
        it.test.ignores_case == demand.test.ignores_case
            && (std::ptr::eq(it.written, demand.written) || it.written == demand.written)
    };
    results.iter().any(|&result| demands.iter().filter(is_same).all(|it| it.admits(leaf, result)))
}

/// Whether the leaf may meet the demands, with the rest of the call left open.
pub(super) fn may_pass(leaf: Leaf<'_>, demands: &[Demand<'_>]) -> bool {
    let nothing_else = Request::new("");
    demands.iter().all(|demand| match (demand.written, leaf) {
        (tree::Check::Relates(relation, _), _) => {
            may_agree(demand, demands, leaf, results_of(*relation, leaf))
        }
        // To other tests, a command with a word that is not known is as an object is.
        (tree::Check::Runs(patterns), Leaf::String(_) | Leaf::Object) if !patterns.is_empty() => {
            may_agree(demand, demands, leaf, &[Truth::False, Truth::Unsure, Truth::True])
        }
        (tree::Check::Templated(_), _) => may_agree(
            demand,
            demands,
            leaf,
            match leaf {
                Leaf::String(_) => &[Truth::False, Truth::Unsure, Truth::True],
                Leaf::Absent => &[Truth::False, Truth::Unsure],
                _ => &[Truth::Unsure],
            },
        ),
        (tree::Check::Under(patterns), Leaf::String(text))
            if !patterns.is_empty()
                && (!text.starts_with('/')
                    || patterns
                        .iter()
                        .any(|it| matches!(it.anchor, Anchor::Cwd | Anchor::Home))) =>
        {
            true
        }
        _ => demand.admits(leaf, demand.test.check.of(leaf, &nothing_else)),
    })
}

/// What a test against some operand can make of the leaf.
fn results_of(relation: Relation, leaf: Leaf<'_>) -> &'static [Truth] {
    match (relation, leaf) {
        (Relation::Compare(_), Leaf::Number(_))
        | (Relation::Under, Leaf::String(_))
        | (Relation::Equals | Relation::In, Leaf::String(_) | Leaf::Number(_) | Leaf::Bool(_)) => {
            &[Truth::False, Truth::Unsure, Truth::True]
        }
        // An empty list makes any leaf false.
        (Relation::In | Relation::Under, _) | (Relation::Equals, Leaf::Absent) => {
            &[Truth::False, Truth::Unsure]
        }
        _ => &[Truth::Unsure],
    }
}
