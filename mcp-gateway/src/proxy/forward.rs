//! Passes one client's request to one server, with its progress and its cancellation.

use std::sync::Arc;

use mcp_calls::reply::INVALID_PARAMS;
use policy_guard::Deadline;

use super::relay::Relay;
use crate::{
    error::Error,
    json::Json,
    protocol::message::{Era, Request, Response},
    transport::client::Context,
    upstream::{Upstream, inbox::Options},
};

const RELATED_TASK: &str = "io.modelcontextprotocol/related-task";

pub(super) struct Forwarder {
    pub(super) upstream: Arc<Upstream>,
    /// `None` when other clients use the server too.
    pub(super) relay: Option<Arc<Relay>>,
    /// What the client sees before each of the server's task ids.
    pub(super) task_prefix: String,
}

/// The id of the task that `result` starts, in either era's form.
pub(super) fn created_task(request_wants_task: bool, result: &Json) -> Option<String> {
    let [kind, id, task, content] = result.get_all(["resultType", "taskId", "task", "content"]);
    let is_older = request_wants_task && content.items().next().is_none();
    if kind.is("task") { id.string() } else { is_older.then(|| task.get("taskId").string())? }
}

impl Forwarder {
    pub(super) async fn send(
        &self,
        mut request: Request,
        context: &Context,
        mut options: Options,
        deadline: Deadline,
    ) -> Response {
        let upstream = &*self.upstream;
        if let Some(answer) = self.stand_in(&request) {
            options.delivery.send();
            return answer;
        }
        let is_about_task = request.method.starts_with("tasks/");
        if let Some(id) = is_about_task.then(|| request.params.get("taskId").string()).flatten() {
            let Some(own) = id.strip_prefix(&self.task_prefix) else {
                return Response::error(INVALID_PARAMS, "gavel: the task ended with its server");
            };
            request.params =
                request.params.update("taskId", |id| id.update_str(|_| own.to_owned()));
        }
        let is_call = request.method == "tools/call" && !self.task_prefix.is_empty();
        let wants_task = is_call && request.params.get("task").is_given();
        let _in_flight = self.relay.as_ref().map(|relay| relay.enter(&request, context, deadline));
        match &self.relay {
            Some(relay) => relay.carry_log_level(upstream, &mut request).await,
            None => request.edit_meta(|meta| context.greeting.hide(meta)),
        }
        let outbox = Arc::clone(&context.outbox);
        options.progress = Some(Arc::new(move |report| outbox.notify(&report)));
        (options.is_shared, options.cancellation) =
            (self.relay.is_none(), Some(Arc::clone(&context.cancellation)));
        let response = match upstream.request(request, &options).await {
            Ok(response) => response,
            Err(error)
                if options.delivery.is_held()
                    && !matches!(error, Error::Backlog | Error::Refused(_)) =>
            {
                return Response::failure(format!("the request did not run: {error}"));
            }
            Err(error) => return error.into(),
        };
        let result = &response.result.clone().unwrap_or_default();
        // The server was offered no roots, sampling or elicitation, and may ask for them all the same.
        if self.relay.is_none() && result.get("inputRequests").members().next().is_some() {
            return Response::failure(
                "the server asked its client for input, which needs `per_session = true`",
            );
        }
        if is_about_task || is_call && created_task(wants_task, result).is_some() {
            return response.map(|result| self.with_task_prefix(result));
        }
        response
    }

    /// Only the older era has these methods, and a shared server's log reaches no client.
    fn stand_in(&self, request: &Request) -> Option<Response> {
        let is_stateless = self.upstream.server.era == Era::Stateless;
        let is_ours = match (&*request.method, &self.relay) {
            ("ping", _) if is_stateless && self.upstream.has_stopped() => {
                return Some(Error::Stopped.into());
            }
            ("logging/setLevel", Some(relay)) => {
                relay.set_log_level(&request.params.get("level"));
                is_stateless
            }
            ("logging/setLevel", None) => true,
            (method, _) => is_stateless && method == "ping",
        };
        is_ours.then(|| Response::ok(Json::EMPTY))
    }

    fn with_task_prefix(&self, result: &Json) -> Json {
        let prefixed = |task: Json| {
            task.update("taskId", |id| id.update_str(|id| format!("{}{id}", self.task_prefix)))
        };
        prefixed(result.clone())
            .update("task", prefixed)
            .update("tasks", |tasks| tasks.update_items(prefixed))
            .update("_meta", |meta| meta.update(RELATED_TASK, prefixed))
    }
}
