//! Every method that a client can send to a server: each is decided, filtered, refused or
//! knowingly passed on.

use std::time::Duration;

use mcp_calls::{Invocations, Missing, reply::Reply, results::Envelope};
use policy_eval::quote;
use policy_guard::{Deadline, RunError};

use super::{
    backend::Backend,
    calls::{self, Subject},
    conversation::{Conversation, needs_tasks},
    generation::GenerationGuard,
    screening::{Shape, screened},
    server::ProxiedServer,
};
use crate::{
    error::Error,
    json::Json,
    log::dropped,
    protocol::{
        message::{Era, Request, Response},
        pages::items_key,
    },
    transport::client::Context,
    upstream::inbox::Options,
};

/// One request's way to one server.
pub(super) struct Proxy<'p> {
    pub(super) server: &'p ProxiedServer,
    pub(super) backend: Backend,
    pub(super) context: &'p Context,
    pub(super) generation: &'p GenerationGuard,
    /// For lists and the like, which the guard does not time.
    pub(super) patience: Option<Duration>,
}

type Answer = Result<Response, Reply>;

impl Proxy<'_> {
    pub(super) async fn answer(&self, request: Request) -> Response {
        let calls = self.server.calls(&self.context.caller);
        let answer = match (request.flaw, Subject::of(&request)) {
            (None, Some(subject)) => self.call(&calls, subject, request).await,
            (None, None) => Box::pin(self.other(&calls, request)).await,
            (Some(flaw), _) => Box::pin(self.flawed(&calls, flaw, request)).await,
        };
        answer.unwrap_or_else(Response::from)
    }

    async fn flawed(&self, calls: &Invocations<'_>, flaw: &str, request: Request) -> Answer {
        calls.refuse(calls.method(&request.method).invalid(flaw)).await?;
        tracing::warn!("a request passes uncounted: {flaw}");
        Ok(self.send(request).await)
    }

    async fn call(
        &self,
        calls: &Invocations<'_>,
        mut subject: Subject,
        mut request: Request,
    ) -> Answer {
        let envelope = match &*request.method {
            "tools/call" => Some(Envelope::Tool),
            "prompts/get" => Some(Envelope::Prompt),
            "resources/read" => Some(Envelope::Resource),
            _ => None,
        };
        let mut tool = Err(Missing::NotListed);
        if let Subject::Tool(name) = &mut subject {
            let own = self.server.own_name(name).to_owned();
            if own != *name {
                request.params = request.params.with("name", &*own);
            }
            let found = self.backend.find_tool(self.server.name(), &own, self.is_observing()).await;
            tool = found.and_then(|it| {
                if self.server.is_pinned_as(&it) { Ok(it) } else { Err(Missing::Unpinned) }
            });
            *name = own;
        }
        let (Self { backend, context, generation, .. }, method) = (self, request.method.clone());
        let answer = Conversation { calls, backend, context, generation, subject, tool, envelope }
            .run(request)
            .await;
        match (&*method, answer) {
            ("tools/call", Err(reply)) => Ok(Response::ok(reply.tool_result())),
            ("resources/directory/read", Ok(page)) => Ok(self.filtered(calls, &method, page)),
            ("resources/read" | "skills/get", Ok(response)) => Ok(self.private(response)),
            (_, answer) => answer,
        }
    }

    async fn other(&self, calls: &Invocations<'_>, request: Request) -> Answer {
        let method = request.method.clone();
        match &*method {
            "tools/list" => {
                calls.note_list(&method).await?;
                return Ok(self.tools(calls, request).await);
            }
            "prompts/list" | "resources/list" | "resources/templates/list" | "skills/list" => {
                calls.note_list(&method).await?;
                return Ok(self.filtered(calls, &method, self.send_timed(request).await));
            }
            _ if self.is_observing() => {}
            "completion/complete" if let Some(completion) = calls::completion(&request.params) => {
                completion.require(calls).await?;
                let allows =
                    |value: &Json| value.as_str().is_some_and(|it| completion.allows(calls, &it));
                // The total would count what was withheld.
                let filter = |all: Json| {
                    all.with("values", Json::array(all.get("values").items().filter(allows)))
                        .without("total")
                };
                return Ok(self
                    .send_timed(request)
                    .await
                    .map(|result| result.update("completion", filter)));
            }
            "tasks/get" | "tasks/update" | "tasks/cancel" | "tasks/result" => {
                return self.task(calls, request).await;
            }
            "tasks/list" => {
                calls.note_list(&method).await?;
                return Ok(self.own_tasks(calls, self.send_timed(request).await).await);
            }
            "ping" | "logging/setLevel" | "resources/unsubscribe" => {}
            _ => calls.refuse_unknown(&method).await?,
        }
        Ok(self.send(request).await)
    }

    async fn tools(&self, calls: &Invocations<'_>, request: Request) -> Response {
        let Backend::Upstream(forwarder) = &self.backend else { return self.send(request).await };
        let is_first = !request.params.get("cursor").is_given();
        let (page, list) = forwarder.upstream.read_page(is_first, self.send_timed(request)).await;
        let Some(list) = list else { return self.filtered(calls, "tools/list", page) };
        let offered: Vec<_> =
            list.tools().iter().filter_map(|tool| self.server.offer(calls, tool)).collect();
        if self.server.changes_no_list() {
            return page;
        }
        self.private(page.map(|result| result.with("tools", Json::array(offered))))
    }

    /// Keeps the items of a list that the caller could use.
    pub(super) fn filtered(
        &self,
        calls: &Invocations<'_>,
        method: &str,
        page: Response,
    ) -> Response {
        let (key, name) = (items_key(method), self.server.name());
        let items = page.result.as_ref().map(|result| result.get(key));
        let Some(items) = items.ok().filter(|_| !self.is_observing()) else { return page };
        if !items.is_array() && items != Json::NULL {
            tracing::warn!("`{name}` could not answer {method}: {}", Error::NoItems(key));
            return Error::NoItems(key).into();
        }
        let could_run = |item: &Json| {
            let call = match key {
                _ if !item.is_valid() => None,
                "prompts" => item.get("name").as_str().map(|name| calls.prompt(&name)),
                "resourceTemplates" => {
                    item.get("uriTemplate").is_string().then(|| calls.any_resource())
                }
                _ => item.get("uri").as_str().map(|uri| calls.resource(&uri)),
            };
            if call.is_none() {
                dropped(format_args!(
                    "an item of {} from `{name}`: it has no name or URI, or is not JSON",
                    quote(key)
                ));
            }
            call.is_some_and(|call| calls.guard().could_run(&call))
        };
        self.private(page.map(|result| result.with(key, items.retain_items(could_run))))
    }

    async fn task(&self, calls: &Invocations<'_>, request: Request) -> Answer {
        let greeting = &self.context.greeting;
        if greeting.era == Era::Stateless && !greeting.takes_tasks() {
            return Ok(needs_tasks());
        }
        let id = request.params.get("taskId").string().unwrap_or_default();
        let screen = calls.require_owner(&request.method, &id).await?;
        let (shape, response) = match &*request.method {
            // It is answered only when the task has ended.
            "tasks/result" => (Shape::End(Envelope::Tool), self.send(request).await),
            _ => (Shape::Task, self.send_timed(request).await),
        };
        screened(response, shape, screen.as_ref())
            .await
            .map_err(|it| Reply::of(RunError::Withheld(it)))
    }

    async fn own_tasks(&self, calls: &Invocations<'_>, page: Response) -> Response {
        let mut own = Vec::new();
        for task in
            page.result.as_ref().map(|result| result.get("tasks")).unwrap_or_default().items()
        {
            if let Some(screen) = task.get("taskId").as_str().and_then(|id| calls.find_task(&id)) {
                let task = screened(Response::ok(task), Shape::Task, screen.as_ref()).await;
                own.extend(task.ok().and_then(|task| task.result.ok()));
            }
        }
        page.map(|result| result.with("tasks", Json::array(own)))
    }

    /// What one caller may see must not be served to another from a shared cache.
    fn private(&self, response: Response) -> Response {
        if self.is_observing() {
            return response;
        }
        let may_be_cached = response.era == Some(Era::Stateless);
        response.map(|result| match result.get_all(["cacheScope", "resultType"]) {
            [scope, kind] if scope.is("private") || kind.is("input_required") => result.clone(),
            [scope, _] if may_be_cached || !scope.is_absent() => {
                result.with("cacheScope", "private")
            }
            _ => result.clone(),
        })
    }

    fn is_observing(&self) -> bool {
        self.server.guarded.is_observing()
    }

    /// For a request that no rule covers.
    pub(super) async fn send(&self, request: Request) -> Response {
        self.backend.send(request, self.context, Options::default(), Deadline::default()).await
    }

    async fn send_timed(&self, request: Request) -> Response {
        let Some(patience) = self.patience else { return self.send(request).await };
        let answer = tokio::time::timeout(patience, self.send(request)).await;
        answer.unwrap_or_else(|_| Error::Silent(patience.as_secs()).into())
    }
}
