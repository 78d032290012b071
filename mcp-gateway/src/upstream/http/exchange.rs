//! One HTTP request, and all that comes back for it.

use std::{sync::Arc, time::Duration};

use policy_guard::Token;
use reqwest::{
    Method, RequestBuilder,
    header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue},
};
use tokio::{
    sync::Semaphore,
    time::{sleep, timeout},
};
use tokio_util::sync::CancellationToken;

use super::{
    authorize::Sending,
    body::{Body, Place},
};
use crate::{
    error::Error,
    json::Json,
    log::dropped,
    protocol::{
        greeting::LATEST,
        headers,
        message::{Key, Message, Request, Response},
    },
    upstream::{
        endpoint::{ServerUrl, describe},
        inbox::{Inbox, Options},
        sent_tokens::SentTokens,
    },
};

/// How long a server has to accept a message that needs no answer.
const PATIENCE: Duration = Duration::from_secs(10);

/// How often in a row an answer's stream is taken up without bringing a new event.
const MAX_FRUITLESS: usize = 5;

/// What `initialize` opened.
pub(super) struct UpstreamSession {
    pub(super) id: Option<HeaderValue>,
    pub(super) version: String,
    /// The request that opened it, and opens its successor.
    pub(super) opener: Request,
    pub(super) ended: CancellationToken,
}

/// Why a POST gave no result.
pub(super) struct Failure {
    pub(super) error: Error,
    /// Of the POST itself, if it was refused.
    pub(super) status: Option<u16>,
    /// The server's own JSON-RPC error.
    pub(super) answer: Option<Response>,
    pub(super) mentions_session: bool,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, status: None, answer: None, mentions_session: false }
    }
}

/// Speaks to one server, in whichever session it is told.
pub(super) struct Exchanges {
    pub(super) client: reqwest::Client,
    pub(super) server: ServerUrl,
    pub(super) inbox: Arc<Inbox>,
    /// For reading large messages.
    pub(super) turns: Semaphore,
    pub(super) call_tokens: SentTokens,
}

type InSession<'s> = Option<&'s Arc<UpstreamSession>>;

impl Exchanges {
    /// Sends the request once. Returns its answer, and the session id that came with it.
    pub(super) async fn exchange(
        self: &Arc<Self>,
        session: InSession<'_>,
        request: &Request,
        options: &Options,
    ) -> Result<(Response, Option<HeaderValue>), Failure> {
        let _held = options.token.as_ref().map(|token| self.call_tokens.remember(token));
        let post = self.post(session, request.write(request.id.clone()), options.token.as_ref())?;
        let post = if session.is_some() { post } else { post.headers(described(request, options)) };
        let response = self.send(post, Sending::request(request, options)).await?;
        let (status, id) = (response.status(), response.headers().get(headers::SESSION).cloned());
        if status.is_success() && is_stream(&response) {
            return Ok((self.read_to_answer(session, response, request, options).await?, id));
        }
        let text = self.body(response).whole().await;
        let text = if status.is_success() { text? } else { text.unwrap_or_default() };
        let mentions_session = !status.is_success()
            && text.bytes().windows(7).take(4096).any(|word| word.eq_ignore_ascii_case(b"session"));
        // What answers a POST answers its request, whatever id it bears: a refusal often has none.
        let answer = match Message::read(self.scrub(text)) {
            Ok(Message::Response(answer)) => Some(answer),
            _ => None,
        };
        let is_ours = |it: &Response| it.result.is_ok() || Key::of(&it.id) == Key::of(&request.id);
        match answer {
            Some(answer) if status.is_success() && is_ours(&answer) => Ok((answer, id)),
            _ if status.is_success() => Err(Failure { answer, ..Error::Malformed.into() }),
            _ => {
                let status = status.as_u16();
                // The text of these may quote a credential.
                let answer = answer.filter(|it| it.result.is_err() && !matches!(status, 401 | 403));
                Err(Failure {
                    error: refusal(status),
                    status: Some(status),
                    answer,
                    mentions_session,
                })
            }
        }
    }

    /// Taking a stream up is a GET, so the request itself is never sent again.
    async fn read_to_answer(
        self: &Arc<Self>,
        session: InSession<'_>,
        mut response: reqwest::Response,
        request: &Request,
        options: &Options,
    ) -> Result<Response, Error> {
        let (mut place, mut fruitless) = (Place::START, 0);
        loop {
            let before = place.last_event.clone();
            if let Some(answer) =
                self.read(session, response, &mut place, Some(&request.id)).await?
            {
                return Ok(answer);
            }
            fruitless = if place.last_event == before { fruitless + 1 } else { 0 };
            if session.is_none() || place.last_event.is_none() || fruitless == MAX_FRUITLESS {
                return Err(Error::Cut("the stream ended".into()));
            }
            sleep(place.pause).await;
            let opened = self.open_stream(session, &place, options.token.as_ref()).await;
            response =
                opened.map_err(|cause| Error::Cut(format!("the stream ended, and {cause}")))?;
        }
    }

    /// Delivers what a stream holds, up to the answer to the request `id` or else to its end.
    pub(super) async fn read(
        self: &Arc<Self>,
        session: InSession<'_>,
        response: reqwest::Response,
        place: &mut Place,
        id: Option<&Json>,
    ) -> Result<Option<Response>, Error> {
        let is_ours = |theirs: &Json| {
            id.is_some_and(|id| !theirs.is_given() || Key::of(id) == Key::of(theirs))
        };
        let mut events = self.body(response);
        while let Some(message) = events.event(place).await? {
            let reply = match Message::read(self.scrub(message)) {
                Ok(Message::Response(answer)) if is_ours(&answer.id) => return Ok(Some(answer)),
                Err(it) if it.is_answer && it.id.is_given() && is_ours(&it.id) => {
                    return Err(Error::Malformed);
                }
                other => self.inbox.receive(other, None),
            };
            if let Some(reply) = reply {
                let (this, session) = (Arc::clone(self), session.cloned());
                tokio::spawn(async move {
                    let Some(reply) = reply.await else { return };
                    let Some(_share) = this.inbox.share(reply.len()) else { return };
                    if let Err(error) = this.tell(session.as_ref(), reply, HeaderMap::new()).await {
                        dropped(format_args!("an answer for `{}`: {error}", this.inbox.name));
                    }
                });
            }
        }
        Ok(None)
    }

    pub(super) async fn open_stream(
        &self,
        session: InSession<'_>,
        place: &Place,
        token: Option<&Token>,
    ) -> Result<reqwest::Response, Error> {
        let get = self.http(Method::GET, session, token)?.header(ACCEPT, "text/event-stream");
        let get = place.last_event.iter().fold(get, |get, id| get.header(headers::LAST_EVENT, id));
        let response = self.send(get, Sending::repeatable(token)).await?;
        match response.status() {
            status if !status.is_success() => Err(refusal(status.as_u16())),
            _ if is_stream(&response) => Ok(response),
            _ => Err(Error::Malformed),
        }
    }

    pub(super) async fn notify(
        &self,
        session: InSession<'_>,
        notification: &Request,
    ) -> Result<(), Error> {
        let headers = session
            .map_or_else(|| described(notification, &Options::default()), |_| HeaderMap::new());
        self.tell(session, notification.write(Json::ABSENT), headers).await
    }

    pub(super) async fn tell(
        &self,
        session: InSession<'_>,
        message: Json,
        headers: HeaderMap,
    ) -> Result<(), Error> {
        let post = self.post(session, message, None)?.headers(headers);
        let response = timeout(PATIENCE, self.send(post, Sending::repeatable(None))).await;
        let status = response.map_err(|_| Error::Silent(PATIENCE.as_secs()))??.status();
        if status.is_success() { Ok(()) } else { Err(refusal(status.as_u16())) }
    }

    pub(super) fn post(
        &self,
        session: InSession<'_>,
        message: Json,
        token: Option<&Token>,
    ) -> Result<RequestBuilder, Error> {
        let post = self.http(Method::POST, session, token)?.body(message.bytes().clone());
        Ok(post
            .header(CONTENT_TYPE, "application/json")
            .header(ACCEPT, "application/json, text/event-stream"))
    }

    pub(super) fn http(
        &self,
        method: Method,
        session: InSession<'_>,
        token: Option<&Token>,
    ) -> Result<RequestBuilder, Error> {
        token.inspect(|token| drop(self.call_tokens.remember(token)));
        let mut headers: HeaderMap = self.server.headers(token)?.into_iter().collect();
        if let Some(session) = session {
            set(&mut headers, headers::VERSION, &session.version);
            session.id.clone().map(|id| headers.insert(headers::SESSION, id));
        }
        Ok(self.client.request(method, &*self.server.expose()).headers(headers))
    }

    pub(super) fn body(&self, response: reqwest::Response) -> Body<'_> {
        Body::new(response, &*self.inbox.listener, &self.turns)
    }
}

/// reqwest's errors quote the URL. Ours do not.
pub(super) async fn send(request: RequestBuilder) -> Result<reqwest::Response, Error> {
    request.send().await.map_err(|error| {
        if error.is_connect() {
            Error::Unreachable(describe(&error))
        } else {
            Error::Cut(describe(&error))
        }
    })
}

pub(super) fn refusal(status: u16) -> Error {
    if (300..400).contains(&status) { Error::Redirected(status) } else { Error::Status(status) }
}

pub(super) fn is_stream(response: &reqwest::Response) -> bool {
    let kind =
        response.headers().get(CONTENT_TYPE).map(|kind| kind.as_bytes().to_ascii_lowercase());
    kind.is_some_and(|kind| kind.starts_with(b"text/event-stream"))
}

/// The headers of a message outside any session.
fn described(request: &Request, options: &Options) -> HeaderMap {
    let mut all = HeaderMap::new();
    if request.method != "initialize" {
        set(&mut all, headers::VERSION, LATEST);
        set(&mut all, headers::METHOD, &request.method);
        headers::name(request).inspect(|name| set(&mut all, headers::NAME, name));
    }
    if let Some(tool) = &options.tool {
        for (header, argument) in
            headers::params(&tool.input_schema, &request.params.get("arguments"))
        {
            headers::spelling(&argument).inspect(|text| set(&mut all, &header, text));
        }
    }
    all
}

fn set(all: &mut HeaderMap, name: &str, text: &str) {
    if let (Ok(name), Ok(value)) =
        (HeaderName::try_from(name), HeaderValue::try_from(headers::encode(text)))
    {
        all.insert(name, value);
    }
}
