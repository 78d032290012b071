//! Reads event streams, and takes up those that a server of the session era breaks off.

use std::{sync::Arc, time::Duration};

use futures::StreamExt;
use policy_guard::Token;
use rmcp::{
    model::{GetExtensions, JsonRpcMessage, RequestId, ServerJsonRpcMessage, ServerNotification},
    service::InboundStreamOrigin,
    transport::{
        common::client_side_sse::BoxedSseResponse as Events,
        streamable_http_client::StreamableHttpClient,
    },
};
use tokio::{
    sync::oneshot,
    time::{sleep, timeout},
};

use super::{Connection, MAX_MESSAGE, failure::explain};
use crate::Error;

/// The wait before a stream is taken up, unless the server names another within these bounds.
const PAUSE: Duration = Duration::from_secs(1);
const MIN_PAUSE: Duration = Duration::from_millis(100);
const MAX_PAUSE: Duration = Duration::from_secs(30);

/// How often in a row an answer's stream is taken up without bringing a new event.
const MAX_FRUITLESS: usize = 5;

/// A session's stream that is slower to open is still listened to, but not waited for.
const PATIENCE: Duration = Duration::from_secs(2);

/// Where a stream has got to.
struct Place {
    origin: InboundStreamOrigin,
    last_event: Option<String>,
    pause: Duration,
}

impl Place {
    fn new(origin: InboundStreamOrigin) -> Self {
        Self { origin, last_event: None, pause: PAUSE }
    }
}

impl Connection {
    /// Taking a stream up is a GET, so the request itself is never sent again.
    pub(super) async fn read_to_answer(
        &self,
        mut events: Events,
        id: RequestId,
        token: Option<&Token>,
    ) -> Result<ServerJsonRpcMessage, Error> {
        let mut place = Place::new(InboundStreamOrigin::OutboundRequest(id));
        let mut fruitless = 0;
        loop {
            let before = place.last_event.clone();
            if let Some(answer) = self.read(&mut events, &mut place).await? {
                return Ok(answer);
            }
            fruitless = if place.last_event == before { fruitless + 1 } else { 0 };
            if self.session.get().is_none()
                || place.last_event.is_none()
                || fruitless == MAX_FRUITLESS
            {
                return Err(Error::Cut("the stream ended".into()));
            }
            sleep(place.pause).await;
            events = self.open_stream(&place, token).await?;
        }
    }

    /// Listens to what the server sends outside any request, if it offers a stream for that.
    pub(super) async fn follow_session(self: &Arc<Self>) {
        let (connection, (opening, opened)) = (Arc::clone(self), oneshot::channel::<()>());
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(async move {
            let place = Place::new(InboundStreamOrigin::Unassociated);
            // A server without one should say 405, but many say 400 or 404.
            let Ok(events) = connection.open_stream(&place, None).await else { return };
            drop(opening);
            match connection.follow(events, place).await {
                lost @ (Error::Unreachable(_) | Error::SessionExpired) => connection.lose(&lost),
                _ => connection.retire(),
            }
        }));
        let _ = timeout(PATIENCE, opened).await;
    }

    async fn follow(&self, mut events: Events, mut place: Place) -> Error {
        loop {
            match self.read(&mut events, &mut place).await {
                Ok(Some(_answer_to_nothing)) => continue,
                Ok(None) => sleep(place.pause).await,
                Err(error) => return error,
            }
            events = match self.open_stream(&place, None).await {
                Ok(events) => events,
                Err(error) => return error,
            };
            // The server cannot replay what was missed, and calls are judged by the tool list.
            if place.last_event.is_none() {
                let changed = ServerNotification::ToolListChangedNotification(Default::default());
                self.deliver(JsonRpcMessage::notification(changed)).await;
            }
        }
    }

    /// Delivers requests and notifications up to an answer, or else to the stream's end.
    async fn read(
        &self,
        events: &mut Events,
        place: &mut Place,
    ) -> Result<Option<ServerJsonRpcMessage>, Error> {
        while let Some(event) = events.next().await {
            let event = match event {
                Ok(event) => event,
                // rmcp keeps the type of this error to itself.
                Err(error) if error.to_string().contains("exceeded the maximum size") => {
                    return Err(Error::TooLarge(MAX_MESSAGE));
                }
                Err(_) => break,
            };
            if let Some(id) = event.id {
                place.last_event = Some(id).filter(|id| !id.is_empty());
            }
            if let Some(retry) = event.retry {
                place.pause = Duration::from_millis(retry).clamp(MIN_PAUSE, MAX_PAUSE);
            }
            let is_message = matches!(event.event.as_deref(), None | Some("" | "message"));
            let data = event.data.filter(|_| is_message).unwrap_or_default();
            match serde_json::from_str::<ServerJsonRpcMessage>(&data) {
                Ok(JsonRpcMessage::Request(mut asked)) => {
                    asked.request.extensions_mut().insert(place.origin.clone());
                    self.deliver(JsonRpcMessage::Request(asked)).await;
                }
                Ok(told @ JsonRpcMessage::Notification(_)) => self.deliver(told).await,
                Ok(answer) => return Ok(Some(answer)),
                // Events that only mark a place have no data. Junk is skipped, as on stdio.
                Err(_) => {}
            }
        }
        Ok(None)
    }

    async fn open_stream(&self, place: &Place, token: Option<&Token>) -> Result<Events, Error> {
        let events = self.client.get_stream_with_max_sse_event_size(
            self.server.expose(),
            self.session_id(),
            place.last_event.clone(),
            None,
            self.headers(token)?,
            MAX_MESSAGE,
        );
        events.await.map_err(explain)
    }
}
