//! A request to a server that other clients use too.

use rmcp::{
    ErrorData, ServiceError,
    model::{ClientRequest, GetMeta, ServerResult, TaskPayload},
};
use tokio::sync::mpsc;

use crate::{
    Context,
    upstream::{Greeting, Route, Upstream},
};

/// Progress past this many unsent reports is dropped, so that a slow client holds up nobody.
const PROGRESS_BACKLOG: usize = 1_024;

pub(super) async fn forward(
    upstream: &Upstream,
    mut request: ClientRequest,
    context: Context,
) -> Result<ServerResult, ServiceError> {
    let token = context.meta.get_progress_token();
    let takes_tasks = context.client_capabilities().is_some_and(|it| it.supports_tasks());
    let Context { mut meta, peer, .. } = context;
    Greeting::hide_client(&mut meta, takes_tasks);
    *request.get_meta_mut() = meta;
    let Some(token) = token else { return upstream.send(request, None).await?.answer().await };

    let (queue, mut reports) = mpsc::channel(PROGRESS_BACKLOG);
    let mut pending = upstream.send(request, Some(Route::QueuedProgress(queue, token))).await?;
    let answer = loop {
        tokio::select! {
            Some(report) = reports.recv() => drop(peer.send_notification(report).await),
            answer = pending.answer() => break answer,
        }
    };
    while let Ok(report) = reports.try_recv() {
        drop(peer.send_notification(report).await);
    }
    answer
}

/// The server was offered no roots, sampling or elicitation, and may ask for them all the same.
pub(super) fn unasking(result: ServerResult) -> Result<ServerResult, ServiceError> {
    let requests = match &result {
        ServerResult::InputRequiredResult(it) => it.input_requests.as_ref(),
        ServerResult::GetTaskResult(it) => match &it.task.payload {
            TaskPayload::InputRequired { input_requests } => Some(input_requests),
            _ => None,
        },
        _ => None,
    };
    if requests.is_none_or(|requests| requests.is_empty()) {
        return Ok(result);
    }
    let message = "gavel: the server asked its client for input, which needs `per_session = true`";
    Err(ServiceError::McpError(ErrorData::internal_error(message, None)))
}
