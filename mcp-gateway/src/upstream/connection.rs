//! JSON-RPC with one server, over either transport.

use std::sync::Arc;

use super::{
    http::HttpConnection,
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
}

/// Clones share the connection, and none keeps its server running.
#[derive(Clone)]
pub(super) struct Connection {
    pub(super) inbox: Arc<Inbox>,
    pub(super) channel: Channel,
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
    pub(super) async fn request(&self, mut request: Request, options: &Options) -> Answer {
        options.delivery.hold();
        if self.inbox.closed.is_cancelled() {
            return Err(Error::Stopped);
        }
        let mut awaited = self.inbox.open(&mut request, options);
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
        };
        unanswered.id = None;
        answer.inspect(|_| self.inbox.contact.note_answer())
    }

    /// Returns once the server has the notification, or will get it before anything later.
    pub(super) async fn tell(&self, notification: Request) -> Result<(), Error> {
        match &self.channel {
            Channel::Stdio(queue) => queue.push(notification.write(Json::ABSENT), None).map(drop),
            Channel::Http(http) => http.notify(&notification).await,
        }
    }

    /// Like [`tell`](Self::tell), for a sender that cannot wait.
    pub(super) fn notify(&self, notification: Request) {
        let name = Arc::clone(&self.inbox.name);
        match (&self.channel, tokio::runtime::Handle::try_current()) {
            (Channel::Stdio(queue), _) => queue.tell(notification.write(Json::ABSENT), &name),
            (Channel::Http(http), Ok(runtime)) => {
                let Some(share) = self.inbox.share(notification.frame().len()) else { return };
                let http = Arc::clone(http);
                runtime.spawn(async move {
                    let _share = share;
                    if let Err(error) = http.notify(&notification).await {
                        dropped(format_args!("a notification for `{name}`: {error}"));
                    }
                });
            }
            // The process is ending.
            (Channel::Http(_), Err(_)) => {}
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
        };
        if let Some(id) = id.filter(|_| is_working && !connection.inbox.closed.is_cancelled()) {
            connection.notify(cancelling(id, options.cancellation.as_deref()));
        }
    }
}
