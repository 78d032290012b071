//! Tells another service of new approvals, signed as Standard Webhooks has it.

use std::{
    fmt, io,
    sync::{Mutex, mpsc},
    thread,
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, Mac};
use serde_json::json;
use sha2::Sha256;

use super::slack;
use crate::{Approval, Channel, Clock, clock::rfc3339, http::Target, ids};

const QUEUE: usize = 1_000;
const PAUSES: [Duration; 3] =
    [Duration::from_millis(250), Duration::from_secs(2), Duration::from_secs(10)];
const PATIENCE_AT_EXIT: Duration = Duration::from_secs(3);

/// An endpoint that is told of each new approval on a channel; see [`Channel::webhook`].
///
/// It posts from a thread of its own, so no call waits for it or fails with it. When dropped, it
/// waits up to 3 seconds for what is still queued.
pub struct Webhook {
    queue: Option<mpsc::SyncSender<Message>>,
    /// Disconnects when the thread ends.
    ended: Mutex<mpsc::Receiver<()>>,
    format: Format,
}

enum Format {
    Json,
    /// With the console's origin, if there is one.
    Slack(Option<String>),
}

/// Why a [`Webhook`] could not be made. It quotes neither the URL nor the secret.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WebhookError {
    /// The URL is malformed, holds credentials, or would be sent to in the clear.
    #[error("a webhook's URL must be https, or http on loopback, with no user or password")]
    Url,
    /// The secret is unusable.
    #[error("a webhook's secret must not be empty, and must be base64 if it starts with `whsec_`")]
    Secret,
    /// Its thread could not be started.
    #[error("cannot start a webhook: {0}")]
    Thread(#[source] io::Error),
}

struct Message {
    approval: String,
    body: String,
}

struct Endpoint {
    target: Target,
    /// `None` for a chat service, whose URL is the secret.
    mac: Option<Hmac<Sha256>>,
}

impl Webhook {
    /// A `secret` is `whsec_` and the key in base64, or else the key itself.
    ///
    /// # Errors
    /// When the URL or the secret is unusable.
    pub fn new(url: &str, secret: &str) -> Result<Self, WebhookError> {
        Self::rotating(url, secret, || None)
    }

    /// The same, but asks `latest` for the secret before each message. `None` keeps the last one.
    ///
    /// # Errors
    /// As for [`new`](Self::new).
    pub fn rotating(
        url: &str,
        secret: &str,
        latest: impl Fn() -> Option<String> + Send + 'static,
    ) -> Result<Self, WebhookError> {
        Self::start(Endpoint::new(url, Some(secret))?, Format::Json, latest)
    }

    /// Posts a readable message to a Slack incoming webhook, or to a service that takes the same.
    /// With the origin of a `console`, the message links to the approval's page there.
    ///
    /// # Errors
    /// When the URL is unusable.
    pub fn slack(url: &str, console: Option<&str>) -> Result<Self, WebhookError> {
        Self::start(Endpoint::new(url, None)?, Format::Slack(console.map(Into::into)), || None)
    }

    fn start(
        mut endpoint: Endpoint,
        format: Format,
        latest: impl Fn() -> Option<String> + Send + 'static,
    ) -> Result<Self, WebhookError> {
        let (queue, queued) = mpsc::sync_channel(QUEUE);
        let (running, ended) = mpsc::channel();
        let post = move || {
            for message in queued {
                match latest().as_deref().map(signer) {
                    Some(Ok(mac)) => endpoint.mac = Some(mac),
                    Some(Err(error)) => tracing::error!("the last secret is used: {error}"),
                    None => {}
                }
                endpoint.deliver(&message);
            }
            drop(running);
        };
        let thread = thread::Builder::new().name("gavel-webhook".into());
        thread.spawn(post).map_err(WebhookError::Thread)?;
        Ok(Self { queue: Some(queue), ended: ended.into(), format })
    }

    /// The arguments and the resource stay in the store: the receiver may be a chat room.
    fn announce(&self, channel: &str, approval: &Approval) {
        let body = match &self.format {
            Format::Slack(console) => slack::message(channel, approval, console.as_deref()),
            Format::Json => json!({
                "type": "approval.requested",
                "timestamp": rfc3339(approval.record.created),
                "data": {
                    "id": approval.id(),
                    "channel": channel,
                    "action": approval.action(),
                    "user": approval.user(),
                    "tenant": approval.tenant(),
                    "reason": approval.reason(),
                    "expiresAt": rfc3339(approval.record.expires),
                },
            }),
        };
        let message = Message { approval: approval.id().into(), body: body.to_string() };
        if self.queue.as_ref().is_none_or(|queue| queue.try_send(message).is_err()) {
            tracing::warn!(approval = %approval.id(), "a webhook was dropped: its queue is full");
        }
    }
}

impl Channel {
    /// Posts each new approval to `webhook`, without its arguments.
    pub fn webhook(self, webhook: Webhook) -> Self {
        let name = self.terms.name.clone();
        self.notify(move |approval, _| webhook.announce(&name, approval))
    }
}

impl Drop for Webhook {
    fn drop(&mut self) {
        self.queue = None;
        let ended = self.ended.get_mut().map(|ended| ended.recv_timeout(PATIENCE_AT_EXIT));
        if matches!(ended, Ok(Err(mpsc::RecvTimeoutError::Timeout))) {
            tracing::warn!("a webhook is still undelivered, and is not waited for");
        }
    }
}

/// Shows nothing: a URL can be as secret as the key.
impl fmt::Debug for Webhook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Webhook").finish_non_exhaustive()
    }
}

fn signer(secret: &str) -> Result<Hmac<Sha256>, WebhookError> {
    let key = match secret.strip_prefix("whsec_") {
        Some(encoded) => BASE64_STANDARD.decode(encoded).ok(),
        None => Some(secret.into()),
    };
    let mac = key.filter(|key| !key.is_empty()).and_then(|key| Hmac::new_from_slice(&key).ok());
    mac.ok_or(WebhookError::Secret)
}

impl Endpoint {
    fn new(url: &str, secret: Option<&str>) -> Result<Self, WebhookError> {
        let target = Target::new(url).ok_or(WebhookError::Url)?;
        Ok(Self { target, mac: secret.map(signer).transpose()? })
    }

    fn deliver(&self, Message { approval, body }: &Message) {
        let (id, mut pauses) = (format!("msg_{}", ids::fresh()), PAUSES.into_iter());
        loop {
            let (cause, may_pass) = match self.post(&id, body) {
                Ok(200..300) => return,
                Ok(status) => (format!("status {status}"), matches!(status, 408 | 429 | 500..)),
                Err(error) => (error.to_string(), true),
            };
            let Some(pause) = pauses.next().filter(|_| may_pass) else {
                return tracing::warn!(%approval, "a webhook was not delivered: {cause}");
            };
            thread::sleep(pause);
        }
    }

    fn post(&self, id: &str, body: &str) -> Result<u16, ureq::Error> {
        let seconds = Clock::system().now() / 1000;
        let mut request = self.target.post().content_type("application/json");
        if let Some(signature) = self.sign(id, seconds, body) {
            request = request
                .header("webhook-id", id)
                .header("webhook-timestamp", seconds)
                .header("webhook-signature", signature);
        }
        Ok(request.send(body)?.status().as_u16())
    }

    fn sign(&self, id: &str, seconds: u64, body: &str) -> Option<String> {
        let mac = self.mac.clone()?.chain_update(format!("{id}.{seconds}.{body}"));
        Some(format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_https_leaves_the_machine() {
        for url in
            ["https://a.example/x", "http://127.0.0.1:1", "http://[::1]/", "http://localhost"]
        {
            assert!(Endpoint::new(url, None).is_ok(), "{url}");
        }
        for url in
            ["http://a.example", "http://localhost.example", "https://u:p@a.example", "a", ""]
        {
            assert!(matches!(Endpoint::new(url, None), Err(WebhookError::Url)), "{url}");
        }
    }

    #[test]
    fn a_secret_is_a_key_or_its_base64() {
        let sign = |secret| {
            Endpoint::new("http://localhost", Some(secret)).map(|it| it.sign("m", 1, "{}"))
        };
        assert_eq!(sign("whsec_a2V5").unwrap(), sign("key").unwrap());
        for secret in ["", "whsec_", "whsec_!"] {
            assert!(matches!(sign(secret), Err(WebhookError::Secret)));
        }
    }
}
