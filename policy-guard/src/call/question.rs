//! An ask, worded for the person who answers it.

use std::{fmt, time::Duration};

use policy_eval::{Doubt, printable};
use serde_json::Value;

use crate::{GrantOffer, Invocation, Refusal, call::digits, quote::quote, rule_ref::RuleRef};

/// Each argument is cut alone, so that a long one cannot push another out of sight.
const MAX_VALUE_CHARS: usize = 2_000;
const MAX_ARGUMENTS: usize = 64;

/// A call that waits for its caller's own user; see [`Invocation::attended`].
#[derive(thiserror::Error)]
#[error("{} waits for its user's approval", quote(&call.action))]
pub struct Question {
    pub(crate) ticket: String,
    pub(crate) text: String,
    pub(crate) call: Invocation,
    pub(crate) pending: Refusal,
    pub(crate) offer: Option<GrantOffer>,
}

impl Question {
    /// Plain text that shows the action, the arguments and the rule.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// For [`Invocation::answer`], when the answer comes in a later request.
    pub fn ticket(&self) -> &str {
        &self.ticket
    }

    /// The call with its answer, to be run again.
    pub fn answer(self, accepted: bool) -> Invocation {
        self.call.answer(self.ticket, accepted)
    }

    /// The grant that the user may give instead of accepting once. Show them what it covers.
    pub fn grant_offer(&self) -> Option<&GrantOffer> {
        self.offer.as_ref()
    }

    /// The call with a yes that stands for this long, or for the longest that is on offer.
    pub fn answer_for(self, lasting: Duration) -> Invocation {
        self.call.answer_for(self.ticket, lasting)
    }

    /// What [`unanswered`](Self::unanswered) would give.
    #[doc(hidden)]
    pub fn pending(&self) -> &Refusal {
        &self.pending
    }

    /// The call, without its answer.
    #[doc(hidden)]
    pub fn into_call(self) -> Invocation {
        self.call
    }

    /// For when the user could not be reached. The approval stays open for any approver.
    pub fn unanswered(self) -> Refusal {
        self.pending
    }
}

/// Shows no value, so that arguments stay out of logs.
impl fmt::Debug for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Question").field("call", &self.call).finish_non_exhaustive()
    }
}

pub(crate) fn word(
    call: &Invocation,
    rule: Option<&RuleRef>,
    doubts: &[Doubt],
    steps: &[String],
) -> String {
    let mut lines = vec![format!("Allow this call of {}?", quote(&call.action)), String::new()];
    let string = |text: &str| shown(&Value::from(text).to_string());
    lines.extend(call.tool.iter().map(|it| format!("Tool: {}", string(it))));
    lines.extend(call.resource.iter().map(|it| format!("Resource: {}", string(it))));
    lines.push(if call.args.is_empty() { "No arguments." } else { "Arguments:" }.to_owned());
    let mut written = digits::each(call.digits.as_ref());
    for (key, value) in call.args.iter().take(MAX_ARGUMENTS) {
        let json = digits::restore(&value.to_string(), &mut written);
        lines.push(format!("  {}: {}", string(key), shown(&json)));
    }
    if call.args.len() > MAX_ARGUMENTS {
        lines.push(format!("  [{} more arguments NOT SHOWN]", call.args.len() - MAX_ARGUMENTS));
    }
    lines.push(String::new());
    lines.extend(steps.first().map(|_| "Steps that need approval:".to_owned()));
    lines.extend(steps.iter().map(|step| format!("  {step}")));
    if let Some(rule) = rule {
        let (text, file) = (printable(&rule.text), printable(&rule.file));
        lines.push(format!("Rule: {text} ({file}:{})", rule.line));
    }
    lines.extend(doubts.iter().map(|doubt| format!("The rule is unsure: {doubt}.")));
    lines.join("\n")
}

/// For a host that shows the call itself.
pub(crate) fn summary(reason: Option<&str>, rule: Option<&RuleRef>, steps: &[String]) -> String {
    let ground = reason.map(|it| printable(it).into_owned()).or(rule.map(|it| quote(&it.text)));
    let steps = steps.first().map(|_| format!(": {}", steps.join("; "))).unwrap_or_default();
    format!("this needs your approval ({}){steps}", ground.unwrap_or_default())
}

/// One line of JSON, with invisible characters made visible.
fn shown(json: &str) -> String {
    let mut chars = json.chars();
    let head: String = chars.by_ref().take(MAX_VALUE_CHARS).collect();
    match chars.count() {
        0 => printable(&head).into_owned(),
        left => format!("{}… [{left} more characters NOT SHOWN]", printable(&head)),
    }
}
