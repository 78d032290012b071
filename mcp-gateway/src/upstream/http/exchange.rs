//! One POST, and what comes back for it.

use std::{sync::Arc, time::Duration};

use policy_guard::Token;
use rmcp::{
    model::{
        ClientJsonRpcMessage, ClientNotification, ClientRequest, GetExtensions, InitializeResult,
        JsonRpcMessage, JsonRpcRequest, RequestId, ServerJsonRpcMessage, ServerResult,
    },
    transport::streamable_http_client::{
        StreamableHttpClient, StreamableHttpPostResponse as Reply, StreamableHttpResponseLimits,
    },
};
use tokio::time::{Instant, timeout};

use super::{Connection, MAX_MESSAGE, Session, failure::explain};
use crate::{Error, lock, upstream::read_as};

/// How long a server has to accept a message that needs no answer.
const PATIENCE: Duration = Duration::from_secs(10);

/// A subscription that the server completes sooner than this was declined rather than lost.
const DECLINED: Duration = Duration::from_secs(1);

impl Connection {
    /// Sends the request once, and delivers all that the server sends for it.
    pub(super) async fn request(
        self: &Arc<Self>,
        request: JsonRpcRequest<ClientRequest>,
    ) -> Result<(), Error> {
        let id = request.id.clone();
        match request.request {
            // The handshake decides what a failure means.
            ClientRequest::InitializeRequest(_) => self.initialize(request).await,
            ClientRequest::DiscoverRequest(_) => {
                let (answer, _) = self.exchange(request).await?;
                self.answer(id, answer).await;
                Ok(())
            }
            ClientRequest::SubscriptionsListenRequest(_) => self.listen(request).await,
            _ => {
                let _call = self.calls.token();
                match self.exchange(request).await {
                    Ok((answer, _)) => self.conclude(id, answer).await,
                    Err(error) => return self.fail(id, error).await,
                }
                Ok(())
            }
        }
    }

    async fn initialize(&self, request: JsonRpcRequest<ClientRequest>) -> Result<(), Error> {
        let id = request.id.clone();
        let (answer, session) = self.exchange(request).await?;
        if let JsonRpcMessage::Response(response) = &answer {
            let InitializeResult { protocol_version, .. } = read_as(response.result.clone())?;
            let session = Session { id: session.map(Into::into), version: protocol_version };
            let _ = self.session.set(session);
        }
        self.answer(id, answer).await;
        Ok(())
    }

    /// The end of a subscription is the only sign that a stateless server has restarted.
    async fn listen(self: &Arc<Self>, request: JsonRpcRequest<ClientRequest>) -> Result<(), Error> {
        let (id, since) = (request.id.clone(), Instant::now());
        match self.exchange(request).await {
            Ok((answer, _)) => {
                self.answer(id, answer).await;
                if since.elapsed() > DECLINED {
                    self.retire();
                }
                Ok(())
            }
            Err(error) => {
                if matches!(error, Error::Cut(_) | Error::TooLarge(_)) {
                    self.retire();
                }
                self.fail(id, error).await
            }
        }
    }

    async fn conclude(&self, id: RequestId, answer: ServerJsonRpcMessage) {
        // Many servers refuse a session that they do not know with 400 and such an error.
        let is_suspect = matches!(&answer, JsonRpcMessage::Error(it) if it.id != Some(id.clone()));
        let is_lost = is_suspect && self.has_lost_session(&id).await;
        self.answer(id, answer).await;
        if is_lost {
            self.lose(&Error::SessionExpired);
        }
    }

    /// What answers a POST answers its request, whatever id it bears: a refusal often has none.
    pub(super) async fn answer(&self, id: RequestId, mut answer: ServerJsonRpcMessage) {
        match &mut answer {
            JsonRpcMessage::Response(response) => {
                if let ServerResult::ListToolsResult(page) = &response.result {
                    lock(&self.mirrored).learn(&page.tools);
                }
                response.id = id;
            }
            JsonRpcMessage::Error(error) => error.id = Some(id),
            _ => {}
        }
        self.deliver(answer).await;
    }

    /// The answer, and the session id that came with it.
    pub(super) async fn exchange(
        &self,
        mut request: JsonRpcRequest<ClientRequest>,
    ) -> Result<(ServerJsonRpcMessage, Option<String>), Error> {
        let (id, token) = (request.id.clone(), request.request.extensions_mut().remove::<Token>());
        match self.post(JsonRpcMessage::Request(request), token.as_ref()).await? {
            Reply::Json(it @ (JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_)), session) => {
                Ok((it, session))
            }
            Reply::Sse(events, session) => {
                Ok((self.read_to_answer(events, id, token.as_ref()).await?, session))
            }
            _ => Err(Error::Malformed),
        }
    }

    /// Sends a notification, or our answer to the server's request.
    pub(super) async fn tell(self: &Arc<Self>, message: ClientJsonRpcMessage) -> Result<(), Error> {
        let opens_session = matches!(&message, JsonRpcMessage::Notification(sent)
            if matches!(sent.notification, ClientNotification::InitializedNotification(_)));
        let reply = timeout(PATIENCE, self.post(message, None)).await;
        reply.map_err(|_| Error::Silent(PATIENCE.as_secs()))??;
        if opens_session {
            self.follow_session().await;
        }
        Ok(())
    }

    async fn post(
        &self,
        message: ClientJsonRpcMessage,
        token: Option<&Token>,
    ) -> Result<Reply, Error> {
        let mut headers = self.headers(token)?;
        if self.session.get().is_none() {
            lock(&self.mirrored).describe(&message, &mut headers);
        }
        let mut limits = StreamableHttpResponseLimits::default();
        (limits.max_json_response_size, limits.max_sse_event_size) = (MAX_MESSAGE, MAX_MESSAGE);
        let (url, session) = (self.server.expose(), self.session_id());
        let client = &self.client;
        let reply =
            client.post_message_with_response_limits(url, message, session, None, headers, limits);
        reply.await.map_err(explain)
    }
}
