//! The steps of one call, and how their answers add up.

use policy_lang::tree::Proviso;
use policy_lang::{Root, Verdict};
use serde_json::json;

use super::bash::{self, Directories};
use super::step::{Step, StepCall, is_tools};
use crate::condition::{Condition, ConditionId};
use crate::doubt::diagnose;
use crate::grounds::Grounds;
use crate::layer::Layer;
use crate::policy::decide_in;
use crate::request::Shape;
use crate::{Call, Decision, Policy, Rule, Truth};

#[inline]
pub(crate) fn has_line(call: &(impl Call + ?Sized)) -> bool {
    !matches!(call.attribute(Root::Command).0, Shape::Null)
}

pub(crate) fn split(call: &dyn Call) -> Vec<bash::Step> {
    if let Shape::Split(split) = call.attribute(Root::Command).0 {
        return split.steps.clone();
    }
    let absolute = |root| call.attribute(root).as_str().filter(|it| it.starts_with('/'));
    let (cwd, home) = (absolute(Root::Cwd).unwrap_or("."), absolute(Root::Home));
    let workdir = match call.attribute(Root::Workdir).0 {
        Shape::Null => Some(cwd.to_owned()),
        Shape::String(path) if path.starts_with('/') => Some(path.to_owned()),
        // Hosts differ on whether they expand these.
        Shape::String(path) if !path.starts_with(['~', '$']) => Some(format!("{cwd}/{path}")),
        _ => None,
    };
    let (command, directories) =
        (call.attribute(Root::Command), Directories { workdir: workdir.as_deref(), home });
    match command.0 {
        Shape::Effects(effects) => effects.steps(directories),
        _ => bash::steps(command.as_str(), directories),
    }
}

/// A call's steps, each decided.
pub(crate) struct Line<'p, 'c> {
    layers: &'p [Layer],
    call: &'c dyn Call,
    /// Without the guesses that no rule caught.
    steps: Vec<(bash::Step, Decision<'p>)>,
}

impl Policy {
    /// The steps of a call's `command`, in order, each with its own decision. A call without
    /// `command` has none.
    ///
    /// ```
    /// use policy_eval::{Policy, Request};
    ///
    /// let policy = Policy::compile("agent.policy", "allow shell.run where runs cat")?;
    /// let call = Request::new("shell.run").cwd("/app").command("cat notes");
    /// let shown: Vec<_> = policy.steps(&call).iter().map(|step| step.to_string()).collect();
    /// assert_eq!(shown, ["shell.run cat notes", "file.read /app/notes"]);
    /// assert_eq!(policy.decide(&call).step(), Some(1));
    /// # Ok::<(), policy_eval::CompileError>(())
    /// ```
    pub fn steps(&self, call: &impl Call) -> Vec<Step<'_>> {
        Line::of(&self.layers, call).map_or_else(Vec::new, |line| line.steps())
    }
}

impl<'p, 'c> Line<'p, 'c> {
    pub(crate) fn of(layers: &'p [Layer], call: &'c dyn Call) -> Option<Self> {
        has_line(call).then(|| Self::new(layers, call))
    }

    #[inline(never)]
    pub(crate) fn new(layers: &'p [Layer], call: &'c dyn Call) -> Self {
        let steps = split(call).into_iter().filter_map(|step| {
            let call = StepCall::new(call, &step);
            let decision = match step.is_guess {
                true => strictest(layers.iter().filter_map(|layer| decide_guess(layer, &call))),
                false => Some(decide_in(layers, &call)),
            };
            Some((step, decision?))
        });
        Self { layers, call, steps: steps.collect() }
    }

    pub(crate) fn decision(&self) -> Decision<'p> {
        let numbered = self.steps.iter().zip(1..).map(|((_, it), step)| Decision { step, ..*it });
        strictest(numbered).unwrap_or(Decision::UNWRITTEN)
    }

    pub(crate) fn steps(&self) -> Vec<Step<'p>> {
        let show =
            |(step, decision): &(_, _)| Step::new(&StepCall::new(self.call, step), *decision);
        self.steps.iter().map(show).collect()
    }

    /// Asks a question of the step that decided.
    pub(crate) fn of_deciding<T>(
        &self,
        ask: impl FnOnce(&dyn Call, Decision<'p>) -> T,
    ) -> Option<T> {
        let decision = self.decision();
        let (step, _) = self.steps.get(decision.step()?)?;
        Some(ask(&StepCall::new(self.call, step), decision))
    }

    /// Asks a question of each step that is no guess.
    pub(crate) fn of_each<T>(&self, mut ask: impl FnMut(&dyn Call) -> Vec<T>) -> Vec<T> {
        let steps = self.steps.iter().filter(|(step, _)| !step.is_guess);
        steps.flat_map(|(step, _)| ask(&StepCall::new(self.call, step))).collect()
    }

    /// Why its steps are asked about. `None` if any of that is unsure.
    pub(crate) fn grounds(&self) -> Option<Grounds<'p>> {
        let mut grounds = Grounds::default();
        for (step, decision) in self.steps.iter().filter(|(_, it)| it.verdict == Verdict::Ask) {
            if decision.unsure || step.unknown.is_some() {
                return None;
            }
            let call = StepCall::new(self.call, step);
            if step.is_guess {
                grounds.add_rules(self.layers, &call, |layer, rule| catches(layer, rule, &call))?;
            } else if grounds.add(self.layers, &call)? {
                let (shown, action) = (Step::new(&call, *decision), call.action());
                match (step.kind, step.command.identity()) {
                    _ if is_tools(self.call) => grounds.by_arguments = true,
                    (bash::Kind::Run, None) => grounds.by_arguments = true,
                    (bash::Kind::Run, Some(it)) => grounds.add_step(json!([action, it]), shown),
                    _ => grounds.add_step(json!([action, step.argument]), shown),
                }
            }
        }
        Some(grounds)
    }

    /// The rules that caught a guess.
    pub(crate) fn catching(&self) -> Vec<&'p Rule> {
        let mut rules = Vec::new();
        for (step, _) in self.steps.iter().filter(|(step, _)| step.is_guess) {
            let call = StepCall::new(self.call, step);
            for layer in self.layers {
                rules.extend(layer.fired(&call).filter(|rule| catches(layer, rule, &call)));
            }
        }
        rules
    }
}

/// The first with the strictest verdict.
fn strictest<'p>(decisions: impl Iterator<Item = Decision<'p>>) -> Option<Decision<'p>> {
    decisions.min_by_key(|decision| std::cmp::Reverse(decision.verdict))
}

/// A guess needs no grant, so no default has a say.
fn decide_guess<'p>(layer: &'p Layer, call: &dyn Call) -> Option<Decision<'p>> {
    let rule =
        layer.first_fired(call, false, Verdict::Ask, &|rule, _| catches(layer, rule, call))?;
    let unsure = layer.truth(rule, call) != Truth::True;
    let verdict = if unsure && rule.proviso == Some(Proviso::UnsureAsk) {
        Verdict::Ask
    } else {
        rule.verdict
    };
    Some(Decision { verdict, unsure, step: 0, rule: Some(rule) })
}

fn catches(layer: &Layer, rule: &Rule, call: &dyn Call) -> bool {
    rule.verdict != Verdict::Allow && may_be(layer, rule.condition, true, call)
}

/// Whether the condition comes to `wanted`, or would but for a glob or letter case.
fn may_be(layer: &Layer, id: ConditionId, wanted: bool, call: &dyn Call) -> bool {
    let (conditions, part) = (&layer.conditions, |&part| may_be(layer, part, wanted, call));
    match (conditions.get(id), wanted) {
        (Some(&Condition::Not(inner)), _) => may_be(layer, inner, !wanted, call),
        (Some(Condition::All(parts)), true) | (Some(Condition::Any(parts)), false) => {
            parts.iter().all(part)
        }
        (Some(Condition::All(parts) | Condition::Any(parts)), _) => parts.iter().any(part),
        (Some(Condition::Test(test)), _) => match conditions.evaluate(id, call) {
            Truth::Unsure => {
                diagnose(conditions, test, call).is_some_and(|doubt| doubt.is_of_spelling)
            }
            truth => truth == wanted.into(),
        },
        _ => false,
    }
}
