//! The HTTP+SSE transport of 2024-11-05: one stream holds all that the server sends, and its first
//! event says where to post.

use std::{convert::Infallible, sync::Arc, time::Duration};

use reqwest::header::HeaderMap;
use tokio::{
    sync::{Semaphore, oneshot},
    time::timeout,
};

use super::{
    authorize::Sending,
    body::Place,
    exchange::{Exchanges, refusal},
};
use crate::{
    error::Error,
    json::Json,
    log::dropped,
    protocol::message::{Message, Request},
    upstream::{
        children::{Children, Life},
        endpoint::ServerUrl,
        inbox::{Inbox, Options, Reply},
    },
};

/// How long the server has to open its stream and name its endpoint.
const PATIENCE: Duration = Duration::from_secs(10);

/// Posts to the endpoint that the stream named. The session lasts as long as the stream.
pub(in crate::upstream) struct SseConnection(Exchanges);

type Opened = Result<Arc<SseConnection>, Error>;

impl SseConnection {
    pub(in crate::upstream) async fn open(
        server: ServerUrl,
        inbox: Arc<Inbox>,
        children: &Children,
    ) -> Result<(Arc<Self>, Life), Error> {
        let (stream, (opening, opened)) = (exchanges(server, inbox)?, oneshot::channel());
        let life = children.watch(async move |_, ending| {
            let mut opening = Some(opening);
            let reading = stream.inbox.closed.run_until_cancelled(read(&stream, &mut opening));
            if let Some(Err(cause)) = ending.run_until_cancelled(reading).await.flatten() {
                match opening {
                    Some(opening) => drop(opening.send(Err(cause))),
                    None => tracing::warn!("`{}`: {cause}", stream.inbox.name),
                }
            }
            stream.inbox.close();
        });
        let opened = timeout(PATIENCE, opened).await;
        let opened = opened.map_err(|_| Error::Silent(PATIENCE.as_secs()))?;
        Ok((opened.map_err(|_| Error::Stopped)??, life))
    }

    /// Returns only if the request is not accepted, since its answer comes on the stream.
    pub(in crate::upstream) async fn request(&self, request: &Request, options: &Options) -> Error {
        let error = match self.post(request, options).await {
            Ok(()) => return std::future::pending().await,
            Err(error) => error,
        };
        let inbox = &self.0.inbox;
        if matches!(error, Error::Unreachable(_) | Error::Status(404 | 410)) {
            tracing::warn!("`{}`: {error}", inbox.name);
            inbox.closed.cancel();
        }
        error
    }

    async fn post(&self, request: &Request, options: &Options) -> Result<(), Error> {
        let post = self.0.post(None, request.write(request.id.clone()), options.token.as_ref())?;
        let status = self.0.send(post, Sending::request(request, options)).await?.status();
        if status.is_success() { Ok(()) } else { Err(refusal(status.as_u16())) }
    }

    /// Sends what needs no answer.
    pub(in crate::upstream) async fn tell(&self, message: Json) -> Result<(), Error> {
        self.0.tell(None, message, HeaderMap::new()).await
    }

    async fn reply(self: Arc<Self>, reply: Reply) {
        let (inbox, Some(reply)) = (&self.0.inbox, reply.await) else { return };
        let Some(_share) = inbox.share(reply.len()) else { return };
        if let Err(error) = self.tell(reply).await {
            dropped(format_args!("an answer for `{}`: {error}", inbox.name));
        }
    }
}

fn exchanges(server: ServerUrl, inbox: Arc<Inbox>) -> Result<Exchanges, Error> {
    Ok(Exchanges {
        client: server.mcp_client()?,
        server,
        inbox,
        turns: Semaphore::new(1),
        call_tokens: Default::default(),
    })
}

/// Gives `opening` the connection, and then delivers the stream's messages until it ends.
async fn read(
    stream: &Exchanges,
    opening: &mut Option<oneshot::Sender<Opened>>,
) -> Result<Infallible, Error> {
    let mut place = Place::START;
    let response = stream.open_stream(None, &place, None).await?;
    let (base, mut events) = (response.url().clone(), stream.body(response));
    let named = events.event_of("endpoint", &mut place).await?.ok_or(Error::Malformed)?;
    let endpoint = str::from_utf8(named.bytes()).ok().and_then(|it| base.join(it).ok());
    let server = endpoint.and_then(|url| stream.server.at(&url)).ok_or(Error::ForeignEndpoint)?;
    let connection = Arc::new(SseConnection(exchanges(server, Arc::clone(&stream.inbox))?));
    if let Some(opening) = opening.take() {
        drop(opening.send(Ok(Arc::clone(&connection))));
    }
    while let Some(message) = events.event(&mut place).await? {
        if let Some(reply) = stream.inbox.receive(Message::read(stream.scrub(message)), None) {
            tokio::spawn(Arc::clone(&connection).reply(reply));
        }
        // Events that are buffered already would otherwise never let another task run.
        tokio::task::consume_budget().await;
    }
    Err(Error::SessionExpired)
}
