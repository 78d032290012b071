//! Streamable HTTP to a server of either era, on rmcp's single requests and bounded readers.
//!
//! rmcp's own transport expects its own handshake, has one token for all requests, and sends a
//! request again after a session expires. This one sends each message once, and closes instead.

mod exchange;
mod failure;
mod headers;
mod streams;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock},
    time::Duration,
};

use futures::{FutureExt, future::ready};
use rmcp::{
    RoleClient,
    model::{
        ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, ProtocolVersion, RequestId,
        ServerJsonRpcMessage,
    },
    transport::{Transport, streamable_http_client::StreamableHttpClient},
};
use tokio::{sync::mpsc, time::timeout};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use self::headers::Mirrored;
use super::ServerUrl;
use crate::{Error, lock};

/// The bound on a JSON body and on one event, as on a line from a stdio server.
const MAX_MESSAGE: usize = 16 << 20;

/// Messages read ahead of the client. Past that, the server has to wait.
const BACKLOG: usize = 16;

/// How long the server has to hear that its session is over.
const FAREWELL: Duration = Duration::from_secs(1);

pub(super) struct Http {
    connection: Arc<Connection>,
    inbox: mpsc::Receiver<ServerJsonRpcMessage>,
}

struct Connection {
    client: reqwest::Client,
    server: ServerUrl,
    /// Set by the answer to `initialize`, so never for a stateless server.
    session: OnceLock<Session>,
    mirrored: Mutex<Mirrored>,
    /// Ends each open request.
    open: Mutex<HashMap<RequestId, CancellationToken>>,
    /// The open requests that will end by themselves, unlike subscriptions.
    calls: TaskTracker,
    inbox: mpsc::Sender<ServerJsonRpcMessage>,
    closed: CancellationToken,
}

struct Session {
    id: Option<Arc<str>>,
    version: ProtocolVersion,
}

impl Http {
    /// Sends nothing yet. `closed` ends every request, and is cancelled when the server is lost.
    pub(super) fn new(server: ServerUrl, closed: CancellationToken) -> Result<Self, Error> {
        let (sender, inbox) = mpsc::channel(BACKLOG);
        let connection = Connection {
            client: server.client()?,
            server,
            session: OnceLock::new(),
            mirrored: Mutex::default(),
            open: Mutex::default(),
            calls: TaskTracker::new(),
            inbox: sender,
            closed,
        };
        Ok(Self { connection: Arc::new(connection), inbox })
    }
}

impl Connection {
    fn session_id(&self) -> Option<Arc<str>> {
        self.session.get()?.id.clone()
    }

    async fn deliver(&self, message: ServerJsonRpcMessage) {
        // It fails only once the link is closed.
        let _ = self.inbox.send(message).await;
    }
}

impl Transport<RoleClient> for Http {
    type Error = Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Error>> + Send + 'static {
        let connection = Arc::clone(&self.connection);
        if let JsonRpcMessage::Request(request) = message {
            // Noted before any task runs, so that a cancellation cannot overtake its request.
            let (id, ended) = (request.id.clone(), connection.closed.child_token());
            lock(&connection.open).insert(id.clone(), ended.clone());
            return async move {
                let outcome = ended.run_until_cancelled(connection.request(request)).await;
                lock(&connection.open).remove(&id);
                outcome.unwrap_or(Ok(()))
            }
            .boxed();
        }
        if let JsonRpcMessage::Notification(sent) = &message
            && let ClientNotification::CancelledNotification(cancelled) = &sent.notification
        {
            let id = cancelled.params.request_id.as_ref();
            if let Some(ended) = id.and_then(|id| lock(&connection.open).remove(id)) {
                ended.cancel();
            }
            // Hanging up is how a stateless server is told.
            if connection.session.get().is_none() {
                return ready(Ok(())).boxed();
            }
        }
        Box::pin(async move {
            let told = connection.closed.run_until_cancelled(connection.tell(message)).await;
            told.unwrap_or(Err(Error::Stopped))
        })
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        tokio::select! {
            biased;
            message = self.inbox.recv() => message,
            () = self.connection.closed.cancelled() => None,
        }
    }

    async fn close(&mut self) -> Result<(), Error> {
        let connection = &self.connection;
        connection.closed.cancel();
        if let Some(id) = connection.session_id() {
            let (url, headers) = (connection.server.expose(), connection.headers(None)?);
            let farewell = connection.client.delete_session(url, id, None, headers);
            let _ = timeout(FAREWELL, farewell).await;
        }
        Ok(())
    }
}
