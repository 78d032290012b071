//! Tells a request that failed from a server that is lost. Only the latter ends others' calls.

use std::{sync::Arc, time::Duration};

use rmcp::{
    model::{ClientRequest, JsonRpcMessage, JsonRpcRequest, PingRequest, RequestId},
    transport::streamable_http_client::StreamableHttpError,
};
use tokio::time::timeout;

use super::{Connection, MAX_MESSAGE};
use crate::{Error, upstream::describe};

/// How long a server has to show that it still knows the session.
const PROBE_PATIENCE: Duration = Duration::from_secs(5);

/// How long calls may hold up the replacement of a link that no longer hears of changes.
const DRAIN: Duration = Duration::from_secs(30);

const TOO_MANY_REQUESTS: u16 = 429;

impl Connection {
    pub(super) async fn fail(&self, id: RequestId, error: Error) -> Result<(), Error> {
        let is_lost = match error {
            Error::Unreachable(_) | Error::SessionExpired => true,
            Error::Url(_) | Error::TooLarge(_) | Error::Status(TOO_MANY_REQUESTS) => false,
            _ => self.has_lost_session(&id).await,
        };
        if !is_lost {
            return Err(error);
        }
        // As an answer, so that the caller has the cause before the link closes.
        self.deliver(JsonRpcMessage::error(error.clone().into(), Some(id))).await;
        self.lose(&error);
        Ok(())
    }

    /// Asks with a ping, which is safe to send whatever became of the request that failed.
    pub(super) async fn has_lost_session(&self, failed: &RequestId) -> bool {
        if self.session.get().is_none() {
            return false;
        }
        let id = RequestId::String(format!("gavel-after-{failed}").into());
        let ping = JsonRpcRequest::new(id.clone(), ClientRequest::from(PingRequest::default()));
        match timeout(PROBE_PATIENCE, self.exchange(ping)).await {
            Ok(Ok((JsonRpcMessage::Error(refusal), _))) => refusal.id != Some(id),
            Ok(Ok(_) | Err(Error::Status(TOO_MANY_REQUESTS))) => false,
            Ok(Err(_)) | Err(_) => true,
        }
    }

    pub(super) fn lose(&self, cause: &Error) {
        if !self.closed.is_cancelled() {
            tracing::warn!("{cause}");
            self.closed.cancel();
        }
    }

    /// Closes the link once its calls are done.
    pub(super) fn retire(self: &Arc<Self>) {
        let connection = Arc::clone(self);
        tokio::spawn(async move {
            connection.calls.close();
            let _ = timeout(DRAIN, connection.calls.wait()).await;
            connection.closed.cancel();
        });
    }
}

/// rmcp's errors quote the URL and the server's text. Ours quote neither.
pub(super) fn explain(error: StreamableHttpError<reqwest::Error>) -> Error {
    match error {
        StreamableHttpError::Client(error) => match error.status() {
            Some(status) => Error::Status(status.as_u16()),
            None if error.is_connect() => Error::Unreachable(describe(&error)),
            None => Error::Cut(describe(&error)),
        },
        StreamableHttpError::SessionExpired => Error::SessionExpired,
        StreamableHttpError::ResponseBodyTooLarge { .. } => Error::TooLarge(MAX_MESSAGE),
        StreamableHttpError::HttpStatus(error) => Error::Status(error.status),
        StreamableHttpError::AuthRequired(_) => Error::Status(401),
        StreamableHttpError::InsufficientScope(_) => Error::Status(403),
        StreamableHttpError::ServerDoesNotSupportSse => Error::Status(405),
        StreamableHttpError::UnexpectedServerResponse(text) => {
            let status = text.strip_prefix("HTTP ").and_then(|rest| rest.get(..3)?.parse().ok());
            status.map_or(Error::Malformed, Error::Status)
        }
        _ => Error::Malformed,
    }
}
