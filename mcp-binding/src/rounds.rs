//! Where rmcp keeps the state of a call that takes more than one request.

use mcp_calls::rounds::{self, ANSWER_KEY};
use policy_guard::{Continuation, Invocation, Mode, Question};
use rmcp::model::*;

use crate::elicitation;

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
    rounds::take_round(call, slot, || responses.take()?.remove(ANSWER_KEY))
}

pub(crate) fn ask(question: &Question) -> InputRequiredResult {
    let form = InputRequest::Elicitation(elicitation::form(question));
    let state = rounds::asked_state(question);
    InputRequiredResult::new(Some([(ANSWER_KEY.to_owned(), form)].into()), Some(state))
}

pub(crate) async fn nest_state(response: &mut impl Reply, continuation: Option<Continuation>) {
    if let Some(InputRequiredResult { request_state: state, .. }) = response.input_required()
        && let Some(nested) = rounds::nest_state(state.as_deref(), continuation).await
    {
        *state = Some(nested);
    }
}
