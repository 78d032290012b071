//! Keeps a session with the server, and tells a failed request from a lost session or server.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use mcp_calls::reply::{INVALID_PARAMS, METHOD_NOT_FOUND};
use reqwest::Method;
use tokio::{
    sync::{Semaphore, oneshot, watch},
    time::{Instant, sleep, timeout},
};
use tokio_util::task::TaskTracker;

use super::{
    body::Place,
    exchange::{Exchanges, Failure, UpstreamSession},
};
use crate::{
    error::Error,
    json::Json,
    protocol::{
        eras::RESOURCE_NOT_FOUND,
        message::{INITIALIZED, Request, Response, TOOLS_CHANGED},
    },
    sync::lock,
    upstream::{
        endpoint::ServerUrl,
        inbox::{Answer, Inbox, Options},
    },
};

/// How long a server has to show that it still knows the session.
const PROBE_PATIENCE: Duration = Duration::from_secs(5);

/// How long it has to open a new one.
const RENEWAL_PATIENCE: Duration = Duration::from_secs(20);

/// A session's stream that is slower to open is still listened to, but not waited for.
const STREAM_PATIENCE: Duration = Duration::from_secs(2);

/// How long the server has to hear that its session is over.
const FAREWELL: Duration = Duration::from_secs(1);

/// How long calls may hold up the replacement of a link that no longer hears of changes.
const DRAIN: Duration = Duration::from_secs(30);

/// A subscription that the server completes sooner than this was declined rather than lost.
const DECLINED: Duration = Duration::from_secs(1);

/// How many large messages are read at once.
const LARGE_AT_ONCE: usize = 2;

pub(in crate::upstream) struct HttpConnection {
    exchanges: Arc<Exchanges>,
    /// Set by the answer to `initialize`, so never for a stateless server.
    session: Mutex<Option<Arc<UpstreamSession>>>,
    /// Held while a session is replaced, so that all who miss it share one successor.
    renewing: tokio::sync::Mutex<()>,
    renewals: watch::Sender<u64>,
    /// The open requests that will end by themselves, unlike subscriptions.
    calls: TaskTracker,
}

/// What a failure says of the session.
#[derive(PartialEq)]
enum Diagnosis {
    Alive,
    /// It is gone, and the request may have run.
    Lost,
    /// It is gone, and the request was refused for that.
    Refused,
}

impl HttpConnection {
    /// Sends nothing yet.
    pub(in crate::upstream) fn new(
        server: ServerUrl,
        inbox: Arc<Inbox>,
    ) -> Result<Arc<Self>, Error> {
        let (client, turns) = (server.mcp_client()?, Semaphore::new(LARGE_AT_ONCE));
        let exchanges =
            Arc::new(Exchanges { client, server, inbox, turns, call_tokens: Default::default() });
        let (session, renewing, renewals, calls) = Default::default();
        Ok(Arc::new(Self { exchanges, session, renewing, renewals, calls }))
    }

    pub(in crate::upstream) fn has_session(&self) -> bool {
        self.session().is_some()
    }

    /// Counts the sessions that have replaced a lost one.
    pub(in crate::upstream) fn renewals(&self) -> watch::Receiver<u64> {
        self.renewals.subscribe()
    }

    fn session(&self) -> Option<Arc<UpstreamSession>> {
        lock(&self.session).clone()
    }

    pub(in crate::upstream) async fn request(
        self: &Arc<Self>,
        request: &Request,
        options: &Options,
    ) -> Answer {
        match &*request.method {
            "initialize" => {
                let (answer, session) = self.initialize(request).await?;
                *lock(&self.session) = session;
                Ok(answer)
            }
            // The handshake decides what a failure means.
            "server/discover" => self.send(None, request, options).await.or_else(outcome),
            "subscriptions/listen" => self.listen(request, options).await,
            _ => {
                let _call = self.calls.token();
                self.call(request, options).await
            }
        }
    }

    pub(in crate::upstream) async fn notify(
        self: &Arc<Self>,
        notification: &Request,
    ) -> Result<(), Error> {
        let session = self.session();
        self.exchanges.notify(session.as_ref(), notification).await?;
        if let Some(session) = session.filter(|_| notification.method == INITIALIZED) {
            self.follow(session).await;
        }
        Ok(())
    }

    pub(in crate::upstream) async fn end_session(&self) {
        let Some(session) = self.session() else { return };
        // No refresh: one that the end of the process cut short would lose the login.
        let token = self.exchanges.server.token_source().and_then(|it| it.sent.latest());
        if let (Some(_), Ok(delete)) =
            (&session.id, self.exchanges.http(Method::DELETE, Some(&session), token.as_ref()))
        {
            // A server that is not told lets the session expire.
            let _ = timeout(FAREWELL, delete.send()).await;
        }
    }

    async fn send(
        &self,
        session: Option<&Arc<UpstreamSession>>,
        request: &Request,
        options: &Options,
    ) -> Result<Response, Failure> {
        Ok(self.exchanges.exchange(session, request, options).await?.0)
    }

    async fn initialize(
        &self,
        request: &Request,
    ) -> Result<(Response, Option<Arc<UpstreamSession>>), Error> {
        let (answer, id) = match self.exchanges.exchange(None, request, &Options::default()).await {
            Ok(answered) => answered,
            Err(failure) => return Ok((outcome(failure)?, None)),
        };
        let version = answer.result.as_ref().ok().and_then(|it| it.get("protocolVersion").string());
        let (opener, ended) = (request.clone(), self.exchanges.inbox.closed.child_token());
        Ok((
            answer,
            version.map(|version| Arc::new(UpstreamSession { id, version, opener, ended })),
        ))
    }

    /// A request is sent a second time only if the first was refused for a session that is gone.
    async fn call(self: &Arc<Self>, request: &Request, options: &Options) -> Answer {
        let session = self.session();
        let failure = match self.send(session.as_ref(), request, options).await {
            Ok(answer) => return Ok(answer),
            Err(failure) => failure,
        };
        if matches!(failure.error, Error::Unreachable(_)) {
            return Err(self.lose(failure.error));
        }
        let Some(session) = session else { return outcome(failure) };
        // Some servers refuse pings, and those that tie a session to its user say 404 to another.
        let blames_session = failure.status == Some(404) || failure.mentions_session;
        if request.method == "ping" && !blames_session
            || options.token.is_some()
                && failure.status == Some(404)
                && self.answers_ping(&session).await
        {
            return outcome(failure);
        }
        match self.diagnose(&session, &failure).await {
            Diagnosis::Alive => outcome(failure),
            Diagnosis::Lost => {
                // Its own failure is logged, and the caller wants this request's.
                let _ = self.renew(&session).await;
                outcome(failure)
            }
            Diagnosis::Refused => {
                options.delivery.hold();
                self.renew(&session).await?;
                // A task's id may mean another's task in the new session.
                if request.method.starts_with("tasks/") {
                    return Err(Error::SessionExpired);
                }
                self.send(self.session().as_ref(), request, options).await.or_else(outcome)
            }
        }
    }

    async fn diagnose(&self, session: &Arc<UpstreamSession>, failure: &Failure) -> Diagnosis {
        let code = failure.answer.as_ref().and_then(|answer| answer.error_code());
        let is_about_request =
            matches!(code, Some(METHOD_NOT_FOUND | INVALID_PARAMS | RESOURCE_NOT_FOUND));
        // A tool that has run can give a 404 of its own.
        let may_have_run =
            !failure.mentions_session && failure.answer.as_ref().is_some_and(|it| it.id.is_given());
        let is_unknown = failure.status == Some(404) && session.id.is_some() && !is_about_request;
        match (failure.status, &failure.error) {
            // This is how the protocol has a server say it.
            _ if is_unknown && !may_have_run => Diagnosis::Refused,
            (Some(429), _) | (_, Error::Url(_) | Error::TooLarge(_)) => Diagnosis::Alive,
            (_, Error::Credential(_) | Error::ScopeNeeded) => Diagnosis::Alive,
            _ if self.answers_ping(session).await => Diagnosis::Alive,
            (Some(400 | 404), _) if failure.mentions_session => Diagnosis::Refused,
            _ => Diagnosis::Lost,
        }
    }

    /// A ping is safe to send, whatever became of the request that failed.
    async fn answers_ping(&self, session: &Arc<UpstreamSession>) -> bool {
        let mut ping = Request::new("ping", Json::ABSENT);
        ping.id = Json::from(&*format!("gavel-ping-{}", getrandom::u32().unwrap_or_default()));
        match timeout(PROBE_PATIENCE, self.send(Some(session), &ping, &Options::default())).await {
            Ok(Ok(_)) => true,
            Ok(Err(Failure { status, answer, mentions_session, .. })) => {
                let is_unknown = answer.is_some_and(|it| it.error_code() == Some(METHOD_NOT_FOUND));
                status == Some(429) || is_unknown && !mentions_session
            }
            Err(_) => false,
        }
    }

    /// Replaces the session, unless that has been done. If it cannot be, the server is lost.
    async fn renew(self: &Arc<Self>, lost: &Arc<UpstreamSession>) -> Result<(), Error> {
        let _renewing = self.renewing.lock().await;
        let inbox = &self.exchanges.inbox;
        if !self.session().is_some_and(|current| Arc::ptr_eq(&current, lost)) {
            return Ok(());
        }
        let open = async {
            let (answer, session) = self.initialize(&lost.opener).await?;
            answer.result.map_err(Error::Refused)?;
            let session = session.ok_or(Error::Malformed)?;
            self.exchanges.notify(Some(&session), &Request::new(INITIALIZED, Json::ABSENT)).await?;
            Ok(session)
        };
        let opened = timeout(RENEWAL_PATIENCE, open).await;
        let opened = opened.unwrap_or(Err(Error::Silent(RENEWAL_PATIENCE.as_secs())));
        let session = opened.map_err(|error| self.lose(error))?;
        tracing::warn!("`{}` had lost its session, so it has a new one", inbox.name);
        lost.ended.cancel();
        *lock(&self.session) = Some(Arc::clone(&session));
        self.renewals.send_modify(|count| *count += 1);
        inbox.tools.forget();
        inbox.listener.restarted();
        self.follow(session).await;
        Ok(())
    }

    /// The end of a subscription is the only sign that a stateless server has restarted.
    async fn listen(self: &Arc<Self>, request: &Request, options: &Options) -> Answer {
        let since = Instant::now();
        let answer = self.send(None, request, options).await.or_else(outcome);
        match answer {
            Err(error @ Error::Unreachable(_)) => return Err(self.lose(error)),
            Err(Error::Cut(_) | Error::TooLarge(_)) => self.retire(),
            Ok(_) if since.elapsed() > DECLINED => self.retire(),
            _ => {}
        }
        answer
    }

    /// Listens to what the server sends outside any request, if it offers a stream for that.
    fn follow(
        self: &Arc<Self>,
        session: Arc<UpstreamSession>,
    ) -> futures::future::BoxFuture<'static, ()> {
        let (this, (opening, opened)) = (Arc::clone(self), oneshot::channel::<()>());
        tokio::spawn(async move {
            let reading = async {
                // A server without one should say 405, but many say 400 or 404.
                let stream =
                    this.exchanges.open_stream(Some(&session), &Place::START, None).await.ok()?;
                drop(opening);
                Some(this.read_on(&session, stream).await)
            };
            match session.ended.run_until_cancelled(reading).await.flatten() {
                None => {}
                Some(error @ Error::Unreachable(_)) => drop(this.lose(error)),
                Some(Error::Status(400 | 404)) => drop(this.renew(&session).await),
                Some(_) => this.retire(),
            }
        });
        Box::pin(async { drop(timeout(STREAM_PATIENCE, opened).await) })
    }

    async fn read_on(
        &self,
        session: &Arc<UpstreamSession>,
        mut stream: reqwest::Response,
    ) -> Error {
        let (exchanges, mut place) = (&self.exchanges, Place::START);
        loop {
            if let Err(error) = exchanges.read(Some(session), stream, &mut place, None).await {
                return error;
            }
            sleep(place.pause).await;
            stream = match exchanges.open_stream(Some(session), &place, None).await {
                Ok(stream) => stream,
                Err(error) => return error,
            };
            // The server cannot replay what was missed, and calls are judged by the tool list.
            if place.last_event.is_none() {
                exchanges.inbox.notified(Request::new(TOOLS_CHANGED, Json::ABSENT));
            }
        }
    }

    fn lose(&self, cause: Error) -> Error {
        let inbox = &self.exchanges.inbox;
        if !inbox.closed.is_cancelled() {
            tracing::warn!("`{}`: {cause}", inbox.name);
            inbox.closed.cancel();
        }
        cause
    }

    /// Closes the link once its calls are done.
    fn retire(&self) {
        let (calls, inbox) = (self.calls.clone(), Arc::clone(&self.exchanges.inbox));
        tokio::spawn(async move {
            calls.close();
            let _ = timeout(DRAIN, calls.wait()).await;
            inbox.closed.cancel();
        });
    }
}

/// The server's own error, if it gave one.
fn outcome(failure: Failure) -> Answer {
    failure.answer.ok_or(failure.error)
}
