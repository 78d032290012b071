//! Counts the calls among the messages that pass, and changes none of them.

use std::{collections::HashMap, sync::Arc};

use futures::future::OptionFuture;
use mcp_calls::Missing;
use policy_guard::Caller;
use tokio::sync::oneshot;
use tokio_util::task::TaskTracker;

use super::hints::Hints;
use crate::{
    bulk,
    json::Json,
    protocol::{
        message::{Key, MAX_MESSAGE, Request, Response},
        tool::ToolList,
        vetting,
    },
    proxy::{
        calls::{Subject, observed},
        server::ProxiedServer,
    },
    sync::Quota,
    telemetry::span::Span,
};

/// Past this, requests are not kept track of. They still pass.
const MAX_OPEN: usize = 50_000;

pub(super) struct Observer {
    server: Arc<ProxiedServer>,
    caller: Arc<Caller>,
    open: HashMap<Key, Open>,
    pub(super) hints: Hints,
    pub(super) counting: TaskTracker,
    /// The bytes that wait to be counted.
    pub(super) backlog: Arc<Quota>,
}

struct Open {
    id: Json,
    kind: Kind,
    span: Option<Box<Span>>,
}

enum Kind {
    /// Takes whether it succeeded.
    Call(oneshot::Sender<bool>),
    ToolList,
    /// It has no end of its own.
    Listen,
    Other,
}

pub(super) fn uncounted(why: &str) {
    tracing::warn!("a message from the client passes uncounted: {why}");
}

impl Observer {
    pub(super) const MAX_BACKLOG: usize = 2 * MAX_MESSAGE;

    pub(super) fn new(server: &Arc<ProxiedServer>, caller: &Arc<Caller>) -> Self {
        let (open, hints, counting, backlog) = Default::default();
        Self {
            server: Arc::clone(server),
            caller: Arc::clone(caller),
            open,
            hints,
            counting,
            backlog,
        }
    }

    pub(super) fn request(&mut self, request: &Request) {
        let kind = match (&*request.method, Subject::of(request)) {
            (_, Some(subject)) => Kind::Call(self.count(subject, request)),
            ("tools/list", _) => {
                self.hints.note_client_list();
                Kind::ToolList
            }
            ("subscriptions/listen", _) => {
                let uris = request.params.get("notifications").get("resourceSubscriptions").items();
                for uri in uris.filter_map(|uri| uri.string()).take(1_000) {
                    let _ = self
                        .count(Subject::Resource(uri), &Request::new("", Json::ABSENT))
                        .send(true);
                }
                Kind::Listen
            }
            ("tools/call" | "prompts/get" | "resources/read", _) => {
                uncounted("it names no tool, prompt or resource");
                Kind::Other
            }
            _ => Kind::Other,
        };
        self.keep(&request.id, kind, Span::start(request));
    }

    /// For a request of which only the id is known.
    pub(super) fn unreadable_request(&mut self, id: &Json) {
        self.keep(id, Kind::Other, None);
    }

    fn keep(&mut self, id: &Json, kind: Kind, span: Option<Box<Span>>) {
        if self.open.len() < MAX_OPEN && !id.is_absent() {
            self.open.insert(Key::of(id), Open { id: id.clone(), kind, span });
        }
    }

    fn count(&mut self, subject: Subject, request: &Request) -> oneshot::Sender<bool> {
        let tool = match &subject {
            Subject::Tool(name) => Some(self.hints.find(name.clone(), request)),
            _ => None,
        };
        let (server, caller, request) =
            (Arc::clone(&self.server), Arc::clone(&self.caller), request.clone());
        let (size, (ended, outcome)) = (request.frame().len(), oneshot::channel::<bool>());
        let share = self.backlog.take(size, usize::MAX);
        let count = async move {
            if let Some(flaw) = vetting::flaw(&request.frame().repaired()) {
                return uncounted(flaw);
            }
            let (tool, calls) = (OptionFuture::from(tool).await.flatten(), server.calls(&caller));
            let call =
                subject.call(&calls, &request.params, tool.as_deref().ok_or(&Missing::NotListed));
            let call = observed(call, &request.params);
            drop(request);
            let wait = |_| {
                drop(share);
                async { outcome.await.unwrap_or_default().then_some(()).ok_or(()) }
            };
            let _ = calls.guard().run(call, wait).await;
        };
        bulk::spawn(size, self.counting.track_future(count));
        ended
    }

    /// `response` is `None` for one that cannot be read, or that will never come.
    pub(super) fn ended(&mut self, id: &Json, response: Option<&Response>) {
        let result = response.and_then(|response| response.result.as_ref().ok());
        let Some(Open { kind, span, .. }) = self.open.remove(&Key::of(id)) else { return };
        span.zip(response).into_iter().for_each(|(mut span, response)| span.end(response));
        match (kind, result) {
            (Kind::Call(ended), Some(result)) => {
                let _ = ended.send(!result.get("isError").is_true());
            }
            (Kind::ToolList, result) => drop(self.learn(result)),
            _ => {}
        }
    }

    /// Takes a page of the tools, or `None` for one that failed. Returns the next one's cursor.
    pub(super) fn learn(&self, page: Option<&Json>) -> Option<Json> {
        let [tools, cursor] = page.cloned().unwrap_or_default().get_all(["tools", "nextCursor"]);
        let (mut list, calls) = (ToolList::default(), self.server.calls(&self.caller));
        list.add(&tools, None);
        self.hints.learn(&list);
        for tool in list.tools() {
            calls.guard().note_listed(&calls.tool(&tool.name, tool.definition()));
        }
        for flaw in list.flaws() {
            self.server.warnings.warn(format!("`{}`: when enforcing, {flaw}", self.server.name()));
        }
        let cursor = Some(cursor).filter(|it| it.is_given() && !it.is(""));
        cursor.is_none().then(|| self.hints.settle());
        cursor
    }

    pub(super) fn is_idle(&self) -> bool {
        self.open.values().all(|open| matches!(open.kind, Kind::Listen))
    }

    pub(super) fn has_open(&self) -> bool {
        !self.open.is_empty()
    }

    /// The ids of the requests that are open, each of which has now failed.
    pub(super) fn give_up(&mut self) -> Vec<Json> {
        self.open.drain().map(|(_, open)| open.id).collect()
    }
}
