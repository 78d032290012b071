//! Takes each of a client's messages to its handler, and sees that each request gets an answer.

use std::sync::Arc;

use futures::future::BoxFuture;
use mcp_calls::reply::{INVALID_REQUEST, PARSE_ERROR};
use policy_eval::quote;
use policy_guard::Caller;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    client::{Client, Context},
    lifecycle,
    outbox::Outbox,
};
use crate::{
    bulk,
    json::Json,
    log::dropped,
    protocol::{
        eras,
        message::{
            CANCELLED, INITIALIZED, MAX_MESSAGE, Message, PROGRESS, Request, Response, Unreadable,
        },
        requests::OpenRequests,
        vetting,
    },
    sync::lock,
    telemetry::span::Span,
};

/// The bound on the requests that one caller has open.
pub(super) const MAX_REQUEST_BYTES: usize = 4 * MAX_MESSAGE;

/// What an open request needs, besides its text.
pub(super) const REQUEST_OVERHEAD: usize = 8 << 10;

/// The notifications that are passed on when enforcing. A call without an id is not one of them.
const KNOWN: [&str; 3] =
    [PROGRESS, "notifications/roots/list_changed", "notifications/tasks/status"];

/// Serves one client.
pub(crate) trait Handler: Send + Sync {
    /// Dropping the future cancels the request.
    fn answer<'h>(&'h self, request: Request, context: &'h Context) -> BoxFuture<'h, Response>;

    fn notified(&self, notification: Request);
}

pub(crate) struct Dispatcher {
    pub(super) client: Arc<Client>,
    handler: Arc<dyn Handler>,
    is_observing: bool,
    open: Arc<OpenRequests>,
    pub(super) running: TaskTracker,
    /// Ends every open request with an error.
    pub(super) closed: CancellationToken,
}

/// When enforcing, what is read and what is forwarded both have U+FFFD for text that parsers differ on.
pub(super) fn read(text: &Json, is_observing: bool) -> Result<Message, Unreadable> {
    Message::read(if is_observing { text.clone() } else { text.repaired() })
}

/// The answer to a text that is no message.
pub(super) fn rejection(text: &Json) -> Response {
    if text.is_valid() {
        Response::error(INVALID_REQUEST, "gavel: expected one JSON-RPC message, and no batch")
    } else {
        Response::error(PARSE_ERROR, "gavel: the message is not JSON")
    }
}

impl Dispatcher {
    pub(crate) fn new(client: Arc<Client>, handler: Arc<dyn Handler>, is_observing: bool) -> Self {
        let (open, running, closed) = Default::default();
        Self { client, handler, is_observing, open, running, closed }
    }

    /// Works on `request` in a task, which keeps `held` until the answer is in `outbox`.
    pub(super) fn request(
        &self,
        mut request: Request,
        caller: Arc<Caller>,
        outbox: Arc<Outbox>,
        held: impl Send + 'static,
    ) {
        let (id, session) = (request.id.clone(), lock(&self.client.greeting).clone());
        let greeting = match lifecycle::greeting(&request, session) {
            Ok(greeting) => greeting,
            Err(refusal) => return outbox.answer(id, &refusal),
        };
        // A server is greeted with this very text, perhaps on a later request.
        let is_sound = || self.is_observing || vetting::flaw(request.frame()).is_none();
        if request.method == "initialize" && is_sound() {
            *lock(&self.client.greeting) = Some(Arc::clone(&greeting));
        }
        let open = self.open.open(&id, CancellationToken::new());
        let (client, cancellation) = (Arc::clone(&self.client), Arc::clone(&open.cancellation));
        let context = Context { id, caller, client, greeting, outbox, cancellation };
        let (handler, closed, is_observing) =
            (Arc::clone(&self.handler), self.closed.clone(), self.is_observing);
        let size = request.frame().len();
        let work = async move {
            let (_held, method) = ((held, open), request.method.clone());
            let (text, span) = (request.frame(), Span::start(&request));
            request.flaw =
                vetting::flaw(&if is_observing { text.repaired() } else { text.clone() });
            let response = tokio::select! {
                biased;
                // The protocol has no answer for a request that its client has cancelled.
                () = context.cancellation.token.cancelled() => return,
                () = closed.cancelled() => Response::failure("the session ended before the request did"),
                response = handler.answer(request, &context) => response,
            };
            span.into_iter().for_each(|mut span| span.end(&response));
            context
                .outbox
                .answer(context.id.clone(), &eras::fit(response, &method, context.greeting.era));
        };
        bulk::spawn(size, self.running.track_future(work));
    }

    pub(super) fn notification(&self, notification: Request) {
        let is_known = matches!(&*notification.method, CANCELLED | INITIALIZED)
            || KNOWN.contains(&&*notification.method);
        let flaw = || {
            vetting::flaw(notification.frame()).or((!is_known).then_some("gavel does not know it"))
        };
        if let Some(flaw) = (!self.is_observing).then(flaw).flatten() {
            return dropped(format_args!(
                "a client's notification {}: {flaw}",
                quote(&notification.method)
            ));
        }
        match &*notification.method {
            CANCELLED => self.open.cancel(notification),
            // gavel sends each server its own.
            INITIALIZED => drop(self.client.ready.set(())),
            _ => self.handler.notified(notification),
        }
    }

    pub(super) fn response(&self, response: Response) {
        let id = response.id.clone();
        match (!self.is_observing).then(|| vetting::flaw(response.frame())).flatten() {
            Some(flaw) => self.unreadable_answer(&id, flaw),
            None => self.client.answered(&id, response),
        }
    }

    /// Whoever asked gets an error in its place.
    pub(super) fn unreadable_answer(&self, id: &Json, flaw: &str) {
        dropped(format_args!("a client's answer: {flaw}"));
        self.client
            .answered(id, Response::failure(format!("the client's answer was dropped: {flaw}")));
    }
}
