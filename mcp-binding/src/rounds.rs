//! Calls that take more than one request, from revision 2026-07-28 on.
//!
//! A request has one slot for state, so the inner handler's is nested in the guard's:
//! `gavel-ask:TICKET`, or `gavel-run:TICKET` and then `:STATE` if the handler left any. The
//! guard binds each ticket to its call and to that state.

use policy_guard::{Continuation, Invocation, Mode, Question};
use rmcp::model::*;

use crate::elicitation;

const ASKED: &str = "gavel-ask:";
const RUNNING: &str = "gavel-run:";
const ANSWER_KEY: &str = "gavel-approval";

/// A request that may be a later round of a call.
pub(crate) trait Retry {
    fn round(&mut self) -> (&mut Option<String>, &mut Option<InputResponses>);
}

/// A response that may ask for another round.
pub(crate) trait Reply: From<InputRequiredResult> {
    fn input_required(&mut self) -> Option<&mut InputRequiredResult>;
}

macro_rules! in_rounds {
    ($($request:ty => $response:ident,)+) => {$(
        impl Retry for $request {
            fn round(&mut self) -> (&mut Option<String>, &mut Option<InputResponses>) {
                (&mut self.request_state, &mut self.input_responses)
            }
        }

        impl Reply for $response {
            fn input_required(&mut self) -> Option<&mut InputRequiredResult> {
                if let $response::InputRequired(result) = self { Some(result) } else { None }
            }
        }
    )+};
}

in_rounds! {
    CallToolRequestParams => CallToolResponse,
    GetPromptRequestParams => GetPromptResponse,
    ReadResourceRequestParams => ReadResourceResponse,
}

/// Moves the guard's part of a retry onto the call, and leaves the inner handler's.
pub(crate) fn take_round(call: Invocation, request: &mut impl Retry, mode: Mode) -> Invocation {
    let (slot, responses) = request.round();
    if mode == Mode::Observe {
        let is_later = slot.is_some() || responses.as_ref().is_some_and(|it| !it.is_empty());
        return if is_later { call.continuing("", None) } else { call };
    }
    let Some(state) = slot.take() else { return call };
    if let Some(ticket) = state.strip_prefix(ASKED) {
        // The inner handler has asked nothing yet, so no response is for it.
        let answer = responses.take().and_then(|mut responses| responses.remove(ANSWER_KEY));
        match answer {
            Some(answer) => call.answer(ticket, elicitation::is_accept(answer)),
            None => call,
        }
    } else if let Some(nested) = state.strip_prefix(RUNNING) {
        let (ticket, inner) = nested.split_once(':').map_or((nested, None), |(t, s)| (t, Some(s)));
        *slot = inner.map(str::to_owned);
        call.continuing(ticket, inner)
    } else {
        *slot = Some(state);
        call
    }
}

pub(crate) fn ask(question: &Question) -> InputRequiredResult {
    let form = InputRequest::Elicitation(elicitation::form(question));
    let state = format!("{ASKED}{}", question.ticket());
    InputRequiredResult::new(Some([(ANSWER_KEY.to_owned(), form)].into()), Some(state))
}

/// Without a ticket the state goes out as it is, and the next round is decided as a new call.
pub(crate) async fn nest_state(response: &mut impl Reply, continuation: Option<Continuation>) {
    if let Some(InputRequiredResult { request_state: state, .. }) = response.input_required()
        && let Some(continuation) = continuation
        && let Ok(ticket) = continuation.ticket(state.as_deref()).await
    {
        let inner = state.take().map(|inner| format!(":{inner}")).unwrap_or_default();
        *state = Some(format!("{RUNNING}{ticket}{inner}"));
    }
}
