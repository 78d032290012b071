//! Takes each message from a server to whoever it is for, in the order in which they came.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use futures::future::{BoxFuture, ready};
use mcp_calls::reply::{INVALID_REQUEST, METHOD_NOT_FOUND, PARSE_ERROR};
use policy_eval::quote;
use policy_guard::{Delivery, Token};
use tokio::sync::{Notify, oneshot};
use tokio_util::sync::CancellationToken;

use super::{contact::Contact, tools::ToolCache};
use crate::{
    error::Error,
    json::Json,
    log::dropped,
    protocol::{
        greeting::SUBSCRIPTION_ID,
        message::{
            ACKNOWLEDGED, CANCELLED, Key, MAX_MESSAGE, Message, PROGRESS, Request, Response,
            TOOLS_CHANGED, Unreadable,
        },
        requests::{Cancellation, OpenRequests, own_id},
        tool::Tool,
    },
    sync::{Quota, Share, lock},
};

/// The bound on a server's open requests, and on what is on its way to it unanswered.
const MAX_HELD: usize = 4 * MAX_MESSAGE;

/// What each of those needs besides its text: a task, and over HTTP a connection.
const OVERHEAD: usize = 64 << 10;

/// Takes what a server sends unasked.
pub(crate) trait Listener: Send + Sync {
    fn notified(&self, _: Request) {}

    /// The answer to a request, or `None` if there is nobody to ask.
    fn asked<'l>(
        &'l self,
        _: Request,
        _: &'l Arc<Cancellation>,
    ) -> BoxFuture<'l, Option<Response>> {
        Box::pin(ready(None))
    }

    /// The server has come, gone or lost its session, so any list may have changed.
    fn restarted(&self) {}

    /// Returns once more may be read. A client that has the server to itself sets the pace.
    fn ready(&self) -> BoxFuture<'_, ()> {
        Box::pin(ready(()))
    }
}

/// The listener where there is no client.
pub(crate) struct NoopListener;

impl Listener for NoopListener {}

pub(crate) type Report = Arc<dyn Fn(Request) + Send + Sync>;

/// What goes with one request.
#[derive(Default)]
pub(crate) struct Options {
    /// Takes its progress, under the token that the request came with.
    pub(crate) progress: Option<Report>,
    /// Other clients use the server too, and may choose the same progress tokens.
    pub(crate) is_shared: bool,
    pub(crate) token: Option<Token>,
    pub(crate) delivery: Delivery,
    pub(crate) cancellation: Option<Arc<Cancellation>>,
    /// The tool that it calls.
    pub(crate) tool: Option<Arc<Tool>>,
    /// Is woken when a subscription is acknowledged.
    pub(super) acknowledged: Option<Arc<Notify>>,
}

impl Options {
    pub(crate) fn for_call(
        token: Option<Token>,
        delivery: Delivery,
        tool: Option<Arc<Tool>>,
    ) -> Self {
        Self { token, delivery, tool, ..Self::default() }
    }
}

pub(crate) type Answer = Result<Response, Error>;

/// Gives the text of our answer to a server's request, unless the server gives that up.
pub(super) type Reply = BoxFuture<'static, Option<Json>>;

pub(super) struct Inbox {
    /// For logs.
    pub(super) name: Arc<str>,
    pub(super) listener: Arc<dyn Listener>,
    pub(super) contact: Arc<Contact>,
    pub(super) tools: ToolCache,
    pub(super) closed: CancellationToken,
    state: Mutex<State>,
    theirs: Arc<OpenRequests>,
    held: Arc<Quota>,
}

#[derive(Default)]
struct State {
    last_id: u64,
    waiting: HashMap<u64, Waiter>,
    /// By the token that the server was given, with the client's own.
    progress: HashMap<Key, (Json, Report)>,
}

struct Waiter {
    answer: oneshot::Sender<Answer>,
    acknowledged: Option<Arc<Notify>>,
}

/// A request of ours, for as long as its answer is wanted.
pub(super) struct Awaited<'i> {
    inbox: &'i Inbox,
    pub(super) id: u64,
    token: Option<Key>,
    answer: oneshot::Receiver<Answer>,
}

impl Awaited<'_> {
    pub(super) async fn answer(&mut self) -> Answer {
        (&mut self.answer).await.unwrap_or(Err(Error::Stopped))
    }
}

impl Drop for Awaited<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.inbox.state);
        state.waiting.remove(&self.id);
        self.token.take().map(|token| state.progress.remove(&token));
    }
}

impl Inbox {
    pub(super) fn new(
        name: Arc<str>,
        listener: Arc<dyn Listener>,
        contact: Arc<Contact>,
    ) -> Arc<Self> {
        let (tools, closed, theirs, held) = Default::default();
        // Apart from the ids of a client that spoke to the server before gavel took over.
        let state = Mutex::new(State { last_id: 1_000_000, ..State::default() });
        Arc::new(Self { name, listener, contact, tools, closed, state, theirs, held })
    }

    /// Gives `request` its id and, if need be, another progress token.
    pub(super) fn open(&self, request: &mut Request, options: &Options) -> Awaited<'_> {
        let theirs = options.progress.as_ref().map(|_| request.meta().get("progressToken"));
        let (sender, answer) = oneshot::channel();
        let mut state = lock(&self.state);
        state.last_id += 1;
        let id = state.last_id;
        if !self.closed.is_cancelled() {
            state
                .waiting
                .insert(id, Waiter { answer: sender, acknowledged: options.acknowledged.clone() });
        }
        let progress = theirs.filter(Json::is_given).zip(options.progress.clone());
        let ours = progress.map(|(theirs, report)| {
            let is_free = !options.is_shared && !state.progress.contains_key(&Key::of(&theirs));
            let ours =
                if is_free { theirs.detached() } else { Json::from(&*format!("gavel-{id}")) };
            state.progress.insert(Key::of(&ours), (theirs.detached(), report));
            ours
        });
        drop(state);
        if let Some(ours) = &ours {
            request.edit_meta(|meta| meta.update("progressToken", |_| ours.clone()));
        }
        request.id = id.into();
        Awaited { inbox: self, id, token: ours.as_ref().map(Key::of), answer }
    }

    /// Every request that is open, and each later one, fails.
    pub(super) fn close(&self) {
        self.closed.cancel();
        lock(&self.state).waiting.clear();
    }

    /// `latest` is the request that was written last, if nothing has been since.
    pub(super) fn receive(
        self: &Arc<Self>,
        read: Result<Message, Unreadable>,
        latest: Option<u64>,
    ) -> Option<Reply> {
        match read {
            Ok(Message::Request(request)) => return Some(self.reply(request)),
            Ok(Message::Notification(notification)) => self.notified(notification),
            Ok(Message::Response(response)) => {
                // A server that cannot parse a line cannot name it either.
                let is_unnamed =
                    !response.id.is_given() && response.error_code() == Some(PARSE_ERROR);
                self.answered(own_id(&response.id).or(latest.filter(|_| is_unnamed)), Ok(response));
            }
            Err(unreadable) => return self.reject(unreadable, Error::Malformed),
        }
        None
    }

    /// Takes the outline of a message that is past the bound.
    pub(super) fn receive_too_large(&self, outline: Json) -> Option<Reply> {
        self.reject(Message::outlined(outline), Error::TooLarge(MAX_MESSAGE))
    }

    fn reject(&self, Unreadable { id, is_answer }: Unreadable, cause: Error) -> Option<Reply> {
        dropped(format_args!("a message from `{}`: {cause}", self.name));
        match (id.is_absent(), is_answer) {
            (true, _) => {}
            (false, true) => self.answered(own_id(&id), Err(cause)),
            (false, false) => {
                let refusal = Response::error(INVALID_REQUEST, "gavel cannot read this request");
                return Some(Box::pin(ready(Some(refusal.write(id)))));
            }
        }
        None
    }

    fn answered(&self, id: Option<u64>, answer: Answer) {
        let waiter = id.and_then(|id| lock(&self.state).waiting.remove(&id));
        match waiter {
            Some(waiter) => drop(waiter.answer.send(answer)),
            None => dropped(format_args!("an answer from `{}` to no open request", self.name)),
        }
    }

    /// Room for a message that waits on the server's behalf. Having none is logged.
    pub(super) fn share(&self, bytes: usize) -> Option<Share> {
        let share = self.held.take(bytes + OVERHEAD, MAX_HELD);
        if share.is_none() {
            dropped(format_args!("a message of or for `{}`: too many are waiting", self.name));
        }
        share
    }

    fn reply(self: &Arc<Self>, request: Request) -> Reply {
        let (inbox, id) = (Arc::clone(self), request.id.clone());
        let Some(share) = self.share(request.frame().len()) else {
            let refusal = Response::failure("too many of this server's requests are open");
            return Box::pin(ready(Some(refusal.write(id))));
        };
        let open = self.theirs.open(&id, self.closed.child_token());
        Box::pin(async move {
            let _share = share;
            if request.method == "ping" {
                return Some(Response::ok(Json::EMPTY).write(id));
            }
            let (method, cancellation) = (quote(&request.method), &open.cancellation);
            let answer =
                cancellation.token.run_until_cancelled(inbox.listener.asked(request, cancellation));
            let answer = answer.await?.unwrap_or_else(|| {
                tracing::info!(
                    "refused the request {method} of `{}`: no client can be asked",
                    inbox.name
                );
                Response::error(METHOD_NOT_FOUND, "gavel cannot pass this request on to its client")
            });
            Some(answer.write(id))
        })
    }

    pub(super) fn notified(&self, mut notification: Request) {
        match &*notification.method {
            CANCELLED => return self.theirs.cancel(notification),
            ACKNOWLEDGED => {
                let (id, state) =
                    (own_id(&notification.meta().get(SUBSCRIPTION_ID)), lock(&self.state));
                let waiter = id.and_then(|id| state.waiting.get(&id)?.acknowledged.as_ref());
                return waiter.into_iter().for_each(|waiter| waiter.notify_one());
            }
            PROGRESS => {
                let key = Key::of(&notification.params.get("progressToken"));
                let route = lock(&self.state).progress.get(&key).cloned();
                if let Some((token, report)) = route {
                    notification.params = notification.params.update("progressToken", |_| token);
                    return report(notification);
                }
            }
            // Before the client hears of it, so that no call is judged by the old list.
            TOOLS_CHANGED => self.tools.forget(),
            _ => {}
        }
        notification.edit_meta(|meta| meta.without(SUBSCRIPTION_ID));
        self.listener.notified(notification);
    }
}
