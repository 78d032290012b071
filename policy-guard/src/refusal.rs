//! A call that did not run, told to the model and to programs.

use policy_eval::{Decision, Doubt, Verdict, printable};
use serde_json::{Value, json};

use crate::{Invocation, Object};

const MAX_QUOTED_CHARS: usize = 120;

/// Why a call did not run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// The call is not permitted, or needs an approval that nobody can give.
    Denied,
    /// A person was asked, and did not approve it.
    Rejected,
    /// The call is malformed; a corrected one may run.
    Invalid,
}

impl Status {
    /// The status as JSON spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Denied => "denied",
            Self::Rejected => "rejected",
            Self::Invalid => "invalid",
        }
    }
}

/// A call that did not run. It holds no argument's value.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    status: Status,
    message: String,
    ruling: Option<Box<Ruling>>,
}

/// What the policy said.
#[derive(Debug, Clone)]
struct Ruling {
    verdict: Verdict,
    decision: Value,
    doubts: Vec<String>,
}

impl Refusal {
    /// Why the call did not run.
    pub fn status(&self) -> Status {
        self.status
    }

    /// For the model: why the call did not run, and what to do next.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The policy's verdict, or `None` if the call was refused for another cause.
    pub fn verdict(&self) -> Option<Verdict> {
        self.ruling.as_ref().map(|ruling| ruling.verdict)
    }

    /// What the policy could not be sure of, such as "args.amount is missing".
    pub fn doubts(&self) -> impl Iterator<Item = &str> {
        let doubts = self.ruling.iter().flat_map(|ruling| &ruling.doubts);
        doubts.map(String::as_str)
    }

    /// For programs: an object with `status` and, if the policy refused the call, its `verdict`,
    /// `unsure`, `rule`, `reason` and `doubts`.
    pub fn details(&self) -> Value {
        let mut details = Object::new();
        details.insert("status".into(), self.status.as_str().into());
        if let Some(ruling) = &self.ruling {
            details.extend(ruling.decision.as_object().cloned().unwrap_or_default());
            details.insert("doubts".into(), json!(ruling.doubts));
        }
        details.into()
    }

    pub(crate) fn undecided(call: &Invocation, status: Status, why: &str) -> Self {
        let next = match status {
            Status::Denied | Status::Rejected => "Do not retry it; tell the user.",
            Status::Invalid => "Correct the call before you try again.",
        };
        Self {
            status,
            message: format!("{} did not run: {why}. {next}", quote(&call.action)),
            ruling: None,
        }
    }

    pub(crate) fn decided(call: &Invocation, decision: Decision<'_>, doubts: &[Doubt]) -> Self {
        let doubts: Vec<_> = doubts.iter().map(Doubt::to_string).collect();
        let verdict = decision.verdict();
        let why = match verdict {
            Verdict::Ask => {
                "it needs a person's approval, and nobody who may give one can be asked"
            }
            _ => "the policy denies it",
        };
        let ground = match (decision.reason(), decision.rule()) {
            (Some(reason), _) => printable(reason).into_owned(),
            (None, Some(rule)) => quote(rule.text()),
            (None, None) => "no rule allows it".to_owned(),
        };
        let next = if doubts.is_empty() {
            "Do not retry it or work around it; tell the user.".to_owned()
        } else {
            format!(
                "The policy could not be sure: {}. If an argument is at fault, correct it and \
                 try again; otherwise tell the user.",
                doubts.join("; ")
            )
        };
        let action = quote(&call.action);
        Self {
            status: Status::Denied,
            message: format!("{action} did not run: {why} ({ground}). {next}"),
            ruling: Some(Box::new(Ruling {
                verdict,
                decision: serde_json::to_value(decision).unwrap_or_default(),
                doubts,
            })),
        }
    }
}

/// Untrusted text as one short, visible line in backticks.
pub(crate) fn quote(text: &str) -> String {
    let mut chars = text.chars();
    let head: String = chars.by_ref().take(MAX_QUOTED_CHARS).collect();
    let cut = if chars.next().is_some() { "…" } else { "" };
    format!("`{}{cut}`", printable(&head))
}
