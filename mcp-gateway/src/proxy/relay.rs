//! The way back: what a server sends unasked, on its way to the one client that it serves.

use std::sync::{Arc, Mutex};

use futures::future::BoxFuture;
use policy_eval::quote;
use policy_guard::Deadline;

use super::listen::ChangeStream;
use crate::{
    json::Json,
    log::dropped,
    protocol::{
        greeting::LOG_LEVEL,
        message::{Era, Key, PROGRESS, RESOURCE_UPDATED, Request, Response},
        requests::Cancellation,
        server_info::LISTS,
    },
    sync::{Registered, Registry, lock},
    transport::{
        client::{Client, Context},
        outbox::Outbox,
    },
    upstream::{
        Upstream,
        inbox::{Listener, Options},
    },
};

const LOG: &str = "notifications/message";

pub(super) struct Relay {
    client: Arc<Client>,
    /// Whether a task's status is passed on. It can hold a result that the guard has not screened.
    tells_of_tasks: bool,
    /// A stateless client's open `subscriptions/listen` requests.
    pub(super) streams: Registry<Arc<ChangeStream>>,
    /// The progress tokens of the server's open requests.
    tokens: Registry<Key>,
    log_level: Mutex<Json>,
    /// The client's requests that the server is working on.
    in_flight: Registry<Visit>,
}

/// An older server does not say which request its own messages are about. Over HTTP they need
/// one's stream, and so take the latest.
#[derive(Clone)]
pub(super) struct Visit {
    outbox: Arc<Outbox>,
    deadline: Deadline,
    wants_log: bool,
}

impl Relay {
    pub(super) fn new(client: Arc<Client>, is_observing: bool) -> Arc<Self> {
        let (streams, tokens, log_level, in_flight) = Default::default();
        Arc::new(Self {
            client,
            tells_of_tasks: is_observing,
            streams,
            tokens,
            log_level,
            in_flight,
        })
    }

    pub(super) fn enter(
        &self,
        request: &Request,
        context: &Context,
        deadline: Deadline,
    ) -> Registered<Visit> {
        let wants_log =
            context.greeting.era == Era::Stateless && request.meta().get(LOG_LEVEL).is_given();
        self.in_flight.add(Visit { outbox: Arc::clone(&context.outbox), deadline, wants_log })
    }

    pub(super) fn set_log_level(&self, level: &Json) {
        *lock(&self.log_level) = level.detached();
    }

    /// One era sets the log level for the session, and the other in each request.
    pub(super) async fn carry_log_level(&self, upstream: &Upstream, request: &mut Request) {
        if upstream.greeting.era == upstream.server.era {
            return;
        }
        let (known, given) = (lock(&self.log_level).clone(), request.meta().get(LOG_LEVEL));
        match upstream.server.era {
            Era::Stateless if !given.is_given() && known.is_given() => {
                request.edit_meta(|meta| meta.with(LOG_LEVEL, known))
            }
            Era::Session if given.is_given() && given != known => {
                self.set_log_level(&given);
                if upstream.server.capabilities().get("logging").is_given() {
                    let request =
                        Request::new("logging/setLevel", Json::EMPTY.with("level", given));
                    // If the server has failed, the request that follows says so.
                    let _ = upstream.request(request, &Options::default()).await;
                }
            }
            _ => {}
        }
    }

    /// Passes a client's notification on, if it is for this server. Says whether it was.
    pub(super) fn pass_on(&self, upstream: &Upstream, notification: &Request) -> bool {
        let is_wanted = match &*notification.method {
            PROGRESS => {
                self.tokens.all().contains(&Key::of(&notification.params.get("progressToken")))
            }
            "notifications/roots/list_changed" => upstream.greeting.era == upstream.server.era,
            _ => true,
        };
        if is_wanted {
            upstream.notify(notification.clone());
        }
        is_wanted
    }

    fn latest(&self, fits: impl Fn(&Visit) -> bool) -> Option<Arc<Outbox>> {
        self.in_flight.last(fits).map(|visit| visit.outbox)
    }

    async fn ask(&self, request: Request, cancellation: &Cancellation) -> Option<Response> {
        self.client.has_session().then_some(())?;
        self.client.hung_up.run_until_cancelled(self.client.ready.wait()).await?;
        let token = Some(request.meta().get("progressToken")).filter(Json::is_given);
        let _token = token.map(|token| self.tokens.add(Key::of(&token)));
        // A person fills in a form, and may well be shown a request for sampling.
        let visits = self.in_flight.all().into_iter().filter(|_| request.method != "roots/list");
        let _paused: Vec<_> = visits.map(|visit| visit.deadline.pause()).collect();
        let outbox = self.latest(|_| true).unwrap_or_else(|| Arc::clone(&self.client.outbox));
        let answer = self.client.ask(&request, &outbox, Some(cancellation)).await;
        Some(answer.unwrap_or_else(|| Response::failure("the client did not answer")))
    }
}

impl Listener for Relay {
    fn notified(&self, notification: Request) {
        let (method, own) = (&*notification.method, &self.client.outbox);
        let is_change =
            method == RESOURCE_UPDATED || LISTS.iter().any(|(.., change)| *change == method);
        let outbox = match self.client.has_session() {
            _ if method.starts_with("notifications/tasks") && !self.tells_of_tasks => {
                return dropped(format_args!("a task's status, which no safeguard has screened"));
            }
            true if own.is_read() || is_change => Some(Arc::clone(own)),
            false if is_change => {
                let mut streams = self.streams.all();
                streams.retain(|stream| stream.wants(&notification));
                if !streams.is_empty() {
                    return streams.iter().for_each(|stream| stream.send(notification.clone()));
                }
                None
            }
            false if method == LOG => self.latest(|visit| visit.wants_log),
            _ => self.latest(|_| true).or_else(|| Some(Arc::clone(own))),
        };
        match outbox {
            Some(outbox) => outbox.notify(&notification),
            None => dropped(format_args!(
                "the notification {}: the client has not asked for it",
                quote(method)
            )),
        }
    }

    fn asked<'l>(
        &'l self,
        request: Request,
        cancellation: &'l Arc<Cancellation>,
    ) -> BoxFuture<'l, Option<Response>> {
        Box::pin(self.ask(request, cancellation))
    }

    fn ready(&self) -> BoxFuture<'_, ()> {
        Box::pin(self.client.outbox.room())
    }
}
