//! Takes a request to the server that it names, through that server's binding.

use std::sync::Arc;

use policy_guard::{Invocation, Mode, RunError};
use rmcp::{
    ErrorData, Service,
    model::{ClientRequest, ContentBlock, Reference, ServerResult},
};
use serde_json::Value;

use super::{
    Router,
    discovery::OwnTool,
    fixed::Fixed,
    names::{split_name, split_uri},
    route::{Connected, Route, Routes, Target},
    seat::Line,
    term::InTerm,
};
use crate::{Context, Error, forward::Forwarder};

const NO_SERVER: &str = "it names nothing that the gateway lists";

impl Router {
    pub(super) async fn dispatch(
        &self,
        mut request: ClientRequest,
        context: Context,
    ) -> Result<ServerResult, ErrorData> {
        let routes = self.gateway.routes();
        match request {
            _ if !routes.discovery => {}
            ClientRequest::ListToolsRequest(_) => return self.own_tools(&routes, &context).await,
            ClientRequest::CallToolRequest(call)
                if let Some(tool) = OwnTool::named(&call.params.name) =>
            {
                return Box::pin(self.call_own(tool, &routes, call, context)).await;
            }
            _ => {}
        }
        if let Some(route) = routes.unprefixed().or_else(|| take_prefix(&routes, &mut request)) {
            return self.send(route, request, context).await;
        }
        match request {
            ClientRequest::ListToolsRequest(_) => self.all_tools(&routes, &context).await,
            ClientRequest::ListPromptsRequest(_)
            | ClientRequest::ListResourcesRequest(_)
            | ClientRequest::ListResourceTemplatesRequest(_) => {
                self.all_items(&routes, &request, &context).await
            }
            ClientRequest::SetLevelRequest(_) => self.tell_own(&routes, &request, &context).await,
            ClientRequest::CallToolRequest(_) | ClientRequest::CustomRequest(_) => {
                unrouted(&routes, request, context).await
            }
            other => Err(refuse(&routes, other.method(), &context).await),
        }
    }

    /// `request` has the server's own names, and the result the client's.
    pub(super) async fn send(
        &self,
        route: &Route,
        request: ClientRequest,
        mut context: Context,
    ) -> Result<ServerResult, ErrorData> {
        context.extensions.insert(route.term.clone());
        // Boxed, or every task would be as large as all the handler's methods together.
        let mut result = match &route.target {
            Target::Manifest(manifest) => {
                let guarded = route.binding.wrap(InTerm(manifest.clone()));
                Box::pin(guarded.handle_request(request, context)).await?
            }
            Target::Upstream(upstream) => {
                let forwarder = match self.line(route, upstream, &context) {
                    Ok(line) => line.forwarder(route, &line.keeper.awaited().await),
                    Err(error) => Forwarder::new(Err(error), None),
                };
                if let (ClientRequest::CallToolRequest(_), Ok(upstream)) =
                    (&request, &forwarder.upstream)
                {
                    upstream.know_tools().await;
                }
                let outage = forwarder.upstream.as_ref().err().cloned();
                let guarded = route.binding.wrap(forwarder);
                explained(Box::pin(guarded.handle_request(request, context)).await?, route, outage)
            }
        };
        route.prefix.mark(&mut result);
        Ok(result)
    }

    pub(super) fn line(
        &self,
        route: &Route,
        upstream: &Arc<Connected>,
        context: &Context,
    ) -> Result<Line, Error> {
        match upstream.plan.per_session {
            None => Ok(Line::shared(upstream)),
            Some(_) => self.seat(context)?.line(route, upstream),
        }
    }
}

/// The binding refuses a call to a server that is down, but knows neither why nor that it may pass.
fn explained(mut result: ServerResult, route: &Route, outage: Option<Error>) -> ServerResult {
    if let (ServerResult::CallToolResult(refusal), Some(cause)) = (&mut result, outage) {
        let name = &route.name;
        let text = format!("The call did not run: `{name}` is unavailable ({cause}). Try later.");
        refusal.content = vec![ContentBlock::text(text)];
    }
    result
}

/// The route that `request` names. The name is replaced with the server's own.
fn take_prefix<'r>(routes: &'r Routes, request: &mut ClientRequest) -> Option<&'r Route> {
    let take = |name: &mut String, split| {
        let (route, own) = routes.find(name, split)?;
        *name = own.to_owned();
        Some(route)
    };
    // The binding knows a task by the id that its owner was given.
    let owner = |task: &str| routes.find(task, split_name).map(|(route, _)| route);
    match request {
        ClientRequest::CallToolRequest(it) => take(it.params.name.to_mut(), split_name),
        ClientRequest::GetPromptRequest(it) => take(&mut it.params.name, split_name),
        ClientRequest::ReadResourceRequest(it) => take(&mut it.params.uri, split_uri),
        ClientRequest::CompleteRequest(it) => match &mut it.params.r#ref {
            Reference::Prompt(prompt) => take(&mut prompt.name, split_name),
            Reference::Resource(template) => take(&mut template.uri, split_uri),
            _ => None,
        },
        ClientRequest::GetTaskRequest(it) => owner(&it.params.task_id),
        ClientRequest::UpdateTaskRequest(it) => owner(&it.params.task_id),
        ClientRequest::CancelTaskRequest(it) => owner(&it.params.task_id),
        _ => None,
    }
}

/// Has a binding refuse a call or a custom request that names no server.
pub(super) async fn unrouted(
    routes: &Routes,
    request: ClientRequest,
    context: Context,
) -> Result<ServerResult, ErrorData> {
    let refuser = routes.unrouted.wrap(Fixed(Vec::new()));
    Box::pin(refuser.handle_request(request, context)).await
}

/// Has the guard record any other request that leads nowhere.
pub(super) async fn refuse(routes: &Routes, method: &str, context: &Context) -> ErrorData {
    let details = record_invalid(routes, format!("gavel.{method}"), NO_SERVER, context).await;
    ErrorData::invalid_params(format!("gavel: the request was refused: {NO_SERVER}"), details)
}

/// The details of the guard's refusal. An observer records nothing, and has none.
pub(super) async fn record_invalid(
    routes: &Routes,
    action: String,
    flaw: &str,
    context: &Context,
) -> Option<Value> {
    if routes.guard.mode() == Mode::Observe {
        return None;
    }
    let call = Invocation::new(action).invalid(flaw);
    let call = call.caller(routes.caller(context).unwrap_or_default());
    match routes.guard.run(call, async |_| Err::<(), _>(())).await {
        Err(RunError::Refused(refusal)) => Some(refusal.details()),
        _ => None,
    }
}
