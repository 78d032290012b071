//! A call whose argument is a shell line.

use policy_eval::{Decision, Effects, Policy, Request, Value, Verdict};
use serde::{Deserialize, Serialize};

/// The most steps that an approver is shown. The line itself is always shown whole.
pub(crate) const MAX_STEPS_SHOWN: usize = 100;
const MAX_STEP_CHARS: usize = 1_000;

/// The names of the arguments that hold `command` and `workdir`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ShellArguments {
    pub(crate) command: Option<String>,
    pub(crate) workdir: Option<String>,
    /// What the host says in place of `command`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) effects: Option<Box<Effects>>,
}

impl ShellArguments {
    pub(crate) fn is_unset(&self) -> bool {
        self.command.is_none() && self.effects.is_none()
    }

    pub(crate) fn names(&self, key: &str) -> bool {
        self.command.iter().chain(&self.workdir).any(|name| name == key)
    }

    pub(crate) fn describe<'a>(&'a self, request: Request<'a>, args: Value<'a>) -> Request<'a> {
        let command = match (&self.effects, &self.command) {
            (Some(effects), _) => effects.as_command(),
            // A line that is missing is an unknown command, and not a call without one.
            (None, Some(name)) => args.get(name).as_str().map_or(false.into(), Value::from),
            (None, None) => return request,
        };
        request.command(command).workdir(self.workdir.as_ref().map(|name| args.get(name)))
    }
}

/// Each step that needs approval, once.
pub(crate) fn asked_steps(policy: &Policy, request: &Request<'_>) -> Vec<String> {
    let (steps, mut seen) = (policy.steps(request), std::collections::HashSet::new());
    let asked = steps.iter().filter(|step| step.decision().verdict() == Verdict::Ask);
    let mut shown: Vec<_> = asked.map(cut).filter(|it| seen.insert(it.clone())).collect();
    if shown.len() > MAX_STEPS_SHOWN {
        let left = shown.split_off(MAX_STEPS_SHOWN).len();
        shown.push(format!("[{left} more steps NOT SHOWN]"));
    }
    shown
}

/// Tells the model which step decided, and what to spell out.
pub(crate) fn advice(
    policy: &Policy,
    request: &Request<'_>,
    decision: Decision<'_>,
) -> Option<String> {
    let at = decision.step()?;
    let steps = policy.steps(request);
    let step = steps.get(at)?;
    let remedy = step
        .unknown()
        .map(|_| " The rule may not apply: write the line with that spelt out, or more simply.");
    Some(format!("The step that decided: {}.{}", cut(step), remedy.unwrap_or_default()))
}

pub(crate) fn cut(step: &policy_eval::Step<'_>) -> String {
    let mut text = step.to_string();
    if let Some((end, _)) = text.char_indices().nth(MAX_STEP_CHARS) {
        text.replace_range(end.., "…");
    }
    text
}
