//! Streamable HTTP for a caller who is known: sessions, and requests outside any.

use std::{sync::Arc, time::Duration};

use axum::{
    body::{Body, HttpBody},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header},
    response::{IntoResponse, Response},
};
use futures::{StreamExt, TryStreamExt, future::BoxFuture, stream};
use mcp_calls::reply::METHOD_NOT_FOUND;
use policy_guard::Caller;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::{
    connections::within_file_limit,
    events::{self, KEEP_ALIVE, Resumable},
    header_validation::{self, sole},
    refusal::Refusal,
    sessions::{HttpSession, HttpSessions},
    settings::HttpSettings,
};
use crate::{
    json::Json,
    protocol::{
        headers::{LAST_EVENT, SESSION},
        message::{
            HEADER_MISMATCH, MISSING_CAPABILITY, Message, Recheck, Request, UNSUPPORTED_VERSION,
        },
        tool::Tool,
    },
    sync::{Quota, Quotas, Share, is_anonymous},
    transport::{
        client::Client,
        dispatch::{self, Dispatcher, Handler, MAX_REQUEST_BYTES, REQUEST_OVERHEAD},
        lifecycle,
        outbox::{MAX_UNREAD, Outbox},
    },
};

const MAX_BODY: usize = 4 << 20;
const BODY_PATIENCE: Duration = Duration::from_secs(30);

const TOO_MANY_OPEN: Refusal = Refusal::TooMany("too many open requests: wait for some to end");

/// What is served.
pub(crate) trait Service: Send + Sync {
    /// For one session or, in the newer era, one request.
    fn handler(self: Arc<Self>) -> Arc<dyn Handler>;

    /// For checking headers against the body.
    fn tool(&self, name: &str) -> Option<Arc<Tool>>;

    fn is_observing(&self) -> bool;
}

pub(super) struct Exchanges {
    service: Arc<dyn Service>,
    sessions: Arc<HttpSessions>,
    stop: CancellationToken,
    open_requests: Quotas,
    request_bytes: Quotas,
    unread: Quotas,
}

/// One HTTP request, but for its body.
pub(super) struct Visit<'v> {
    pub(super) headers: &'v HeaderMap,
    pub(super) settings: &'v HttpSettings,
    pub(super) caller: Arc<Caller>,
    /// Ends a stream that only listens, which has no end of its own.
    pub(super) lapsed: BoxFuture<'static, ()>,
    pub(super) recheck: Recheck,
}

/// Finishes a request's outbox when its work ends, however that is.
struct Finish(Arc<Outbox>);

impl Drop for Finish {
    fn drop(&mut self) {
        self.0.finish();
    }
}

impl Exchanges {
    pub(super) fn new(service: Arc<dyn Service>, stop: CancellationToken) -> Self {
        let (open_requests, request_bytes, unread) = Default::default();
        Self {
            service,
            sessions: HttpSessions::start(),
            stop,
            open_requests,
            request_bytes,
            unread,
        }
    }

    pub(super) async fn serve(
        &self,
        method: &Method,
        visit: Visit<'_>,
        body: Body,
    ) -> Result<Response, Refusal> {
        let most = within_file_limit(visit.settings.max_connections)
            / if is_anonymous(&visit.caller) { 1 } else { 2 };
        let open = self.open_requests.of(&visit.caller.principal());
        let turn = || open.take(1, most.max(1)).ok_or(TOO_MANY_OPEN);
        match *method {
            Method::POST => self.post(visit, body, turn).await,
            Method::GET | Method::DELETE
                if header_validation::is_stateless(visit.headers, None)? =>
            {
                Err(Refusal::Method)
            }
            Method::GET => self.get(visit, turn()?),
            Method::DELETE => {
                self.session(&visit)?;
                self.sessions.close(sole(visit.headers, SESSION).unwrap_or_default());
                Ok(StatusCode::ACCEPTED.into_response())
            }
            _ => Err(Refusal::Method),
        }
    }

    fn session(&self, visit: &Visit<'_>) -> Result<Arc<HttpSession>, Refusal> {
        self.sessions.find(
            sole(visit.headers, SESSION).ok_or(Refusal::NoSession)?,
            &visit.caller.principal(),
        )
    }

    fn get(&self, visit: Visit<'_>, turn: Share) -> Result<Response, Refusal> {
        require_accepted(visit.headers, &["text/event-stream"])?;
        let session = self.session(&visit)?;
        let place = sole(visit.headers, LAST_EVENT).map(Resumable::place);
        let events = match place
            .map(|place| place.and_then(|(stream, event)| Some((session.stream(stream)?, event))))
        {
            None => Arc::clone(&session.standalone).events(None).left_stream(),
            Some(Some((stream, event))) => stream.events(Some(event)).left_stream(),
            // An error would have some clients try again for ever.
            Some(None) => stream::empty().right_stream(),
        };
        Ok(events::response(events.take_until(visit.lapsed), turn))
    }

    async fn post(
        &self,
        visit: Visit<'_>,
        body: Body,
        turn: impl Fn() -> Result<Share, Refusal>,
    ) -> Result<Response, Refusal> {
        let principal = visit.caller.principal();
        let read = timeout(BODY_PATIENCE, read(body, self.request_bytes.of(&principal))).await;
        let (text, bytes) = read.map_err(|_| Refusal::TooSlow)??;
        require_accepted(visit.headers, &["application/json", "text/event-stream"])?;
        if !media_types(visit.headers, header::CONTENT_TYPE)
            .any(|it| it.eq_ignore_ascii_case("application/json"))
        {
            return Err(Refusal::NotJson);
        }
        let message = dispatch::read(&text, self.service.is_observing()).map_err(|unreadable| {
            if let (true, Ok(session)) = (unreadable.is_answer, self.session(&visit)) {
                session.dispatcher.unreadable_answer(&unreadable.id, "it is not JSON-RPC");
            }
            Refusal::message(unreadable.id, dispatch::rejection(&text))
        })?;
        drop(text);
        let sent = match &message {
            Message::Request(it) | Message::Notification(it) => Some(it),
            Message::Response(_) => None,
        };
        let is_stateless =
            header_validation::is_stateless(visit.headers, sent.filter(|it| !it.id.is_absent()))?;
        header_validation::check(visit.headers, sent, |name| self.service.tool(name))?;
        match message {
            Message::Request(mut request) => {
                request.traceparent =
                    header_validation::sole(visit.headers, "traceparent").map(str::to_owned);
                request.waiting.recheck = Some(Arc::clone(&visit.recheck));
                let unread = self.unread.of(&principal);
                if unread.used() > MAX_UNREAD / 2 {
                    return Err(Refusal::TooMany("too many unread answers: read them first"));
                }
                let held = (bytes, Arc::new(turn()?));
                return match is_stateless {
                    true => self.alone(visit, request, unread, held).await,
                    false => self.in_session(visit, request, unread, held),
                };
            }
            // Outside a session there is nothing that it could be about.
            Message::Notification(_) if is_stateless => {
                crate::log::dropped(format_args!("a notification that is in no session"));
            }
            Message::Notification(notification) => {
                self.session(&visit)?.dispatcher.notification(notification)
            }
            Message::Response(response) => self.session(&visit)?.dispatcher.response(response),
        }
        Ok(StatusCode::ACCEPTED.into_response())
    }

    fn dispatcher(&self, outbox: Arc<Outbox>) -> Dispatcher {
        let client = Client::new(outbox, self.stop.child_token());
        Dispatcher::new(client, Arc::clone(&self.service).handler(), self.service.is_observing())
    }

    /// A call goes on when its stream breaks, since the client can take that up.
    fn in_session(
        &self,
        visit: Visit<'_>,
        request: Request,
        unread: Arc<Quota>,
        held: Held,
    ) -> Result<Response, Refusal> {
        let outbox = || Outbox::new(Arc::clone(&unread), !self.service.is_observing());
        let (id, session) = if lifecycle::opens_session(&request)
            && !visit.headers.contains_key(SESSION)
        {
            let (owner, most) =
                (visit.caller.principal(), visit.settings.max_sessions_per_principal);
            let (id, session) = self.sessions.open(owner, most, || self.dispatcher(outbox()))?;
            (HeaderValue::try_from(id).ok(), session)
        } else {
            (None, self.session(&visit)?)
        };
        let stream = session.new_stream(outbox());
        let (outbox, turn) = (Arc::clone(&stream.outbox), Arc::clone(&held.1));
        let mut response = events::response(stream.events(None), turn);
        id.map(|id| response.headers_mut().insert(SESSION, id));
        session.dispatcher.request(
            request,
            visit.caller,
            Arc::clone(&outbox),
            (held, Finish(outbox)),
        );
        Ok(response)
    }

    /// Hanging up cancels the request. Some errors have a status, so the first message is waited for.
    async fn alone(
        &self,
        visit: Visit<'_>,
        request: Request,
        unread: Arc<Quota>,
        held: Held,
    ) -> Result<Response, Refusal> {
        let status_of = |code| match code {
            Some(METHOD_NOT_FOUND) => Some(StatusCode::NOT_FOUND),
            Some(HEADER_MISMATCH | MISSING_CAPABILITY | UNSUPPORTED_VERSION) => {
                Some(StatusCode::BAD_REQUEST)
            }
            _ => None,
        };
        if let Err(refusal) = lifecycle::greeting(&request, None) {
            let status = status_of(refusal.error_code()).unwrap_or(StatusCode::BAD_REQUEST);
            return Err(Refusal::Message(status, refusal.write(request.id)));
        }
        let (outbox, only_listens) = (
            Outbox::new(unread, !self.service.is_observing()),
            request.method == "subscriptions/listen",
        );
        let (dispatcher, reader, turn) =
            (self.dispatcher(Arc::clone(&outbox)), outbox.reader(), Arc::clone(&held.1));
        let hung_up = dispatcher.closed.clone().drop_guard();
        dispatcher.request(request, visit.caller, Arc::clone(&outbox), (held, Finish(outbox)));
        let first = timeout(KEEP_ALIVE, reader.next()).await.unwrap_or_default();
        if let Some(answer) = first.as_ref().map(|first| Json::new(first.text.clone()))
            && let Some(status) = status_of(answer.get("error").get("code").parse())
        {
            return Err(Refusal::Message(status, answer));
        }
        let end = if only_listens { visit.lapsed } else { Box::pin(std::future::pending()) };
        Ok(events::response(events::once(first, reader).take_until(end), (turn, hung_up)))
    }
}

/// A request's shares of its caller's bytes and of its caller's open requests.
type Held = (Vec<Share>, Arc<Share>);

async fn read(body: Body, quota: Arc<Quota>) -> Result<(Json, Vec<Share>), Refusal> {
    let declared = usize::try_from(body.size_hint().lower()).ok().filter(|size| *size <= MAX_BODY);
    let declared = declared.ok_or(Refusal::TooLarge)?;
    // A small message is always read: it may be the answer or the cancellation that makes room.
    let take = |size| quota.take(size, MAX_REQUEST_BYTES).ok_or(TOO_MANY_OPEN);
    let (mut room, mut shares) = (declared.max(REQUEST_OVERHEAD), Vec::new());
    shares.extend((declared > REQUEST_OVERHEAD).then(|| take(declared)).transpose()?);
    let (mut chunks, mut text) = (body.into_data_stream(), Vec::with_capacity(declared));
    while let Some(chunk) = chunks.try_next().await.map_err(|_| Refusal::TooSlow)? {
        if text.len() + chunk.len() > MAX_BODY {
            return Err(Refusal::TooLarge);
        }
        while text.len() + chunk.len() > room {
            shares.push(take(room)?);
            room *= 2;
        }
        text.extend_from_slice(&chunk);
    }
    Ok((Json::new(text), shares))
}

fn media_types(headers: &HeaderMap, name: header::HeaderName) -> impl Iterator<Item = &str> {
    let lists = headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
    lists.flat_map(|list| list.split(',')).filter_map(|item| item.split(';').next()).map(str::trim)
}

fn require_accepted(headers: &HeaderMap, kinds: &[&str]) -> Result<(), Refusal> {
    let is_accepted =
        |kind: &&str| media_types(headers, header::ACCEPT).any(|it| it.eq_ignore_ascii_case(kind));
    if kinds.iter().all(is_accepted) { Ok(()) } else { Err(Refusal::NotAcceptable) }
}
