//! JSON-RPC with one server, over any transport.

use std::sync::Arc;

use super::{
    activity::Activity,
    http::{HttpConnection, SseConnection},
    inbox::{Answer, Inbox, Options},
    stdio::Queue,
};
use crate::{
    error::Error,
    json::Json,
    log::dropped,
    protocol::{message::Request, requests::cancelling},
};

#[derive(Clone)]
pub(super) enum Channel {
    Stdio(Arc<Queue>),
    Http(Arc<HttpConnection>),
    Sse(Arc<SseConnection>),
}

/// Clones share the connection, and none keeps its server running.
#[derive(Clone)]
pub(super) struct Connection {
    pub(super) inbox: Arc<Inbox>,
    pub(super) channel: Channel,
    pub(super) activity: Arc<Activity>,
}

/// Dropped before the answer has come, it withdraws the request or else cancels it.
struct Unanswered<'c> {
    connection: &'c Connection,
    options: &'c Options,
    /// `None` once the server need not be told.
    id: Option<u64>,
    place: Option<u64>,
}

impl Connection {
    pub(super) fn new(inbox: Arc<Inbox>, channel: Channel) -> Self {
        Self { inbox, channel, activity: Arc::default() }
    }

    pub(super) async fn request(&self, mut request: Request, options: &Options) -> Answer {
        options.delivery.hold();
        if self.inbox.closed.is_cancelled() {
            return Err(Error::Stopped);
        }
        let mut awaited = self.inbox.open(&mut request, options);
        let _work = self.activity.begin(&request.method, awaited.id);
        // A server may take nothing else before `initialize`, not even a cancellation.
        let is_greeting = matches!(&*request.method, "initialize" | "server/discover");
        let id = (!is_greeting).then_some(awaited.id);
        let mut unanswered = Unanswered { connection: self, options, id, place: None };
        let answer = match &self.channel {
            Channel::Stdio(queue) => {
                let sending = Some((awaited.id, options.delivery.clone()));
                unanswered.place = Some(queue.push(request.write(request.id.clone()), sending)?);
                drop(request);
                awaited.answer().await
            }
            Channel::Http(http) => tokio::select! {
                biased;
                answer = Box::pin(http.request(&request, options)) => answer,
                answer = awaited.answer() => answer,
            },
            Channel::Sse(sse) => tokio::select! {
                biased;
                answer = awaited.answer() => answer.map_err(|error| match error {
                    Error::Stopped if !options.delivery.is_held() => {
                        Error::Cut("the stream ended".into())
                    }
                    other => other,
                }),
                error = Box::pin(sse.request(&request, options)) => Err(error),
            },
        };
        unanswered.id = None;
        answer.inspect(|_| {
            self.inbox.contact.note_answer();
            self.activity.note_answer();
        })
    }

    /// Returns once the server has the notification, or will get it before anything later.
    pub(super) async fn tell(&self, notification: Request) -> Result<(), Error> {
        match &self.channel {
            Channel::Stdio(queue) => queue.push(notification.write(Json::ABSENT), None).map(drop),
            Channel::Http(http) => http.notify(&notification).await,
            Channel::Sse(sse) => sse.tell(notification.write(Json::ABSENT)).await,
        }
    }

    /// Like [`tell`](Self::tell), for a sender that cannot wait.
    pub(super) fn notify(&self, notification: Request) {
        let name = Arc::clone(&self.inbox.name);
        match (&self.channel, tokio::runtime::Handle::try_current()) {
            (Channel::Stdio(queue), _) => queue.tell(notification.write(Json::ABSENT), &name),
            (_, Ok(runtime)) => {
                let Some(share) = self.inbox.share(notification.frame().len()) else { return };
                let this = self.clone();
                runtime.spawn(async move {
                    let _share = share;
                    if let Err(error) = this.tell(notification).await {
                        dropped(format_args!("a notification for `{name}`: {error}"));
                    }
                });
            }
            // The process is ending.
            (_, Err(_)) => {}
        }
    }
}

impl Drop for Unanswered<'_> {
    fn drop(&mut self) {
        let Self { connection, options, id, place } = self;
        let is_working = match &connection.channel {
            Channel::Stdio(queue) => place.is_some_and(|place| !queue.withdraw(place)),
            // Hanging up is how a stateless server is told.
            Channel::Http(http) => http.has_session(),
            Channel::Sse(_) => true,
        };
        if let Some(id) = id.filter(|_| is_working && !connection.inbox.closed.is_cancelled()) {
            connection.notify(cancelling(id, options.cancellation.as_deref()));
        }
    }
}
