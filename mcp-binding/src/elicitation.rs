//! Puts the guard's question to the client's user.

use policy_guard::Question;
use rmcp::{
    model::{
        ClientResult, ElicitRequest, ElicitRequestParams, ElicitationAction, ElicitationSchema,
        ProtocolVersion, ServerRequest,
    },
    service::PeerRequestOptions,
};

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

/// A form with no fields: accepting it is the approval.
pub(crate) fn form(question: &Question) -> ElicitRequest {
    ElicitRequest::new(ElicitRequestParams::FormElicitationParams {
        meta: None,
        message: question.text().to_owned(),
        requested_schema: ElicitationSchema::new([].into()),
    })
}

/// Whether the user accepted, or `None` if no answer came. It must run in the handler's own task,
/// to reach the call's stream.
pub(crate) async fn during_call(question: &Question, context: &Context) -> Option<bool> {
    let request = ServerRequest::ElicitRequest(form(question));
    let sent = context.peer.send_cancellable_request(request, PeerRequestOptions::no_options());
    let mut pending = sent.await.ok()?;
    match context.ct.run_until_cancelled(&mut pending.rx).await {
        Some(Ok(Ok(ClientResult::ElicitResult(result)))) => {
            (!context.ct.is_cancelled()).then(|| result.action == ElicitationAction::Accept)
        }
        Some(_) => None,
        None => {
            // The call is given up, so the question is taken off the user's screen if it can be.
            let _ = pending.cancel(None).await;
            None
        }
    }
}
