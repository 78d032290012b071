//! Calls that take more than one request, from revision 2026-07-28 on.
//!
//! A request has one slot for state, so the server's is nested in the guard's: `gavel-ask:TICKET`,
//! or `gavel-run:TICKET` and then `:STATE` if the server left any. The guard binds each ticket to
//! its call and to that state.

use policy_guard::{Continuation, Invocation, Question};
use serde_json::{Value, json};

const ASKED: &str = "gavel-ask:";
const RUNNING: &str = "gavel-run:";
const LASTING: &str = "approve";

/// The guard's question among `inputRequests`, and its answer among `inputResponses`.
pub const ANSWER_KEY: &str = "gavel-approval";

/// Moves the guard's part of a retry's `state` onto the call, and leaves the server's.
///
/// If the guard had asked, the server has not yet. `take_answer` then removes all the responses
/// from the request, and gives the one under [`ANSWER_KEY`].
pub fn take_round(
    call: Invocation,
    state: &mut Option<String>,
    take_answer: impl FnOnce() -> Option<Value>,
) -> Invocation {
    let Some(given) = state.take() else { return call };
    if let Some(ticket) = given.strip_prefix(ASKED) {
        match take_answer() {
            Some(answer) => answered(call, ticket, &answer),
            None => call,
        }
    } else if let Some(nested) = given.strip_prefix(RUNNING) {
        let (ticket, inner) = nested.split_once(':').map_or((nested, None), |(t, s)| (t, Some(s)));
        *state = inner.map(str::to_owned);
        call.continuing(ticket, inner)
    } else {
        *state = Some(given);
        call
    }
}

/// The fields of the form that puts `question`. None is required: accepting it is the approval.
pub fn form_schema(question: &Question) -> Value {
    let Some(offer) = question.grant_offer() else {
        return json!({ "type": "object", "properties": {} });
    };
    let lasting =
        offer.choices().into_iter().map(|it| format!("for {}", humantime::format_duration(it)));
    let field = json!({
        "type": "string",
        "title": "Approve",
        "description": format!("More than once covers {}.", offer.covers()),
        "enum": Vec::from_iter(["once".to_owned()].into_iter().chain(lasting)),
        "default": "once",
    });
    json!({ "type": "object", "properties": { LASTING: field } })
}

/// The call with a client's answer to that form. Only `decline` is a no: some clients cancel
/// without showing the form to anybody.
pub fn answered(call: Invocation, ticket: &str, answer: &Value) -> Invocation {
    let choice = answer.get("content").and_then(|content| content.get(LASTING)?.as_str());
    let lasting = choice.and_then(|it| humantime::parse_duration(it.strip_prefix("for ")?).ok());
    match answer.get("action").and_then(Value::as_str) {
        Some("accept") => call.answer_for(ticket, lasting.unwrap_or_default()),
        Some("decline") => call.answer(ticket, false),
        _ => call.unattended(),
    }
}

/// Whether [`answered`] would take `answer` for a yes or a no.
pub fn is_answer(answer: &Value) -> bool {
    answer.get("action").is_some_and(|action| action == "accept" || action == "decline")
}

/// The state that goes out with `question`.
pub fn asked_state(question: &Question) -> String {
    format!("{ASKED}{}", question.ticket())
}

/// The state to send in place of the server's own. Without one that goes out as it is, and the
/// next round is decided as a new call.
pub async fn nest_state(inner: Option<&str>, continuation: Option<Continuation>) -> Option<String> {
    let ticket = continuation?.ticket(inner).await.ok()?;
    Some(inner.iter().fold(format!("{RUNNING}{ticket}"), |outer, inner| format!("{outer}:{inner}")))
}
