//! Puts the guard's question to the client's user.

use futures::future::{Either, select};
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

/// The client's answer; null if `settled` ends first; `None` if no answer came. It must run in the
/// handler's own task, to reach the call's stream.
pub(crate) async fn during_call(
    question: &Question,
    context: &Context,
    settled: impl Future<Output = ()>,
) -> Option<Value> {
    let request = ServerRequest::ElicitRequest(form(question));
    let sent = context.peer.send_cancellable_request(request, PeerRequestOptions::no_options());
    let mut pending = sent.await.ok()?;
    let first = select(&mut pending.rx, Box::pin(settled));
    let answer = match context.ct.run_until_cancelled(first).await {
        Some(Either::Left((Ok(Ok(ClientResult::ElicitResult(result))), _))) => {
            return serde_json::to_value(result).ok().filter(|_| !context.ct.is_cancelled());
        }
        Some(Either::Left(_)) => return None,
        Some(Either::Right(_)) => Some(Value::Null),
        None => None,
    };
    // No answer is wanted any more, so the question is taken off the user's screen if it can be.
    let _ = pending.cancel(None).await;
    answer
}
