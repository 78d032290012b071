//! Puts the guard's question to the client's user.

use mcp_calls::rounds;
use policy_guard::Question;
use rmcp::{
    model::{
        ClientResult, ElicitRequest, ElicitRequestParams, ElicitationSchema, ProtocolVersion,
        ServerRequest,
    },
    service::PeerRequestOptions,
};
use serde_json::Value;

use crate::Context;

/// How this client can be asked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Way {
    /// With a request of the server's own, during the call.
    DuringCall,
    /// With an `input_required` result, which the client answers in a new request.
    NextRound,
}

pub(crate) fn way(context: &Context) -> Option<Way> {
    let version = context.protocol_version().filter(|it| *it >= ProtocolVersion::V_2025_06_18)?;
    context.client_capabilities()?.elicitation.filter(|it| it.supports_form())?;
    Some(if version.has_initialize() { Way::DuringCall } else { Way::NextRound })
}

pub(crate) fn form(question: &Question) -> ElicitRequest {
    let schema = serde_json::from_value(rounds::form_schema(question));
    ElicitRequest::new(ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: question.text().to_owned(),
        requested_schema: schema.unwrap_or_else(|_| ElicitationSchema::new([].into())),
    })
}

/// The user's yes or no, or `None` if neither came. It must run in the handler's own task,
/// to reach the call's stream.
pub(crate) async fn during_call(question: &Question, context: &Context) -> Option<Value> {
    let request = ServerRequest::ElicitRequest(form(question));
    let sent = context.peer.send_cancellable_request(request, PeerRequestOptions::no_options());
    let mut pending = sent.await.ok()?;
    match context.ct.run_until_cancelled(&mut pending.rx).await {
        Some(Ok(Ok(ClientResult::ElicitResult(result)))) => serde_json::to_value(result)
            .ok()
            .filter(|it| rounds::is_answer(it) && !context.ct.is_cancelled()),
        Some(_) => None,
        None => {
            // The call is given up, so the question is taken off the user's screen if it can be.
            let _ = pending.cancel(None).await;
            None
        }
    }
}
