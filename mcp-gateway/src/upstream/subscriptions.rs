//! Hears of changes in either era. A stateless server tells only of what is listened for.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::Duration,
};

use serde_json::json;
use tokio::{
    sync::{Mutex, Notify},
    time::timeout,
};
use tokio_util::task::AbortOnDropHandle;

use super::{
    connection::{Channel, Connection},
    inbox::{Answer, Options},
};
use crate::{
    error::Error,
    json::Json,
    protocol::{
        greeting::Greeting,
        message::{Era, Request},
        server_info::{LISTS, ServerInfo},
    },
};

/// A server that is slower to acknowledge is still listened to, but not waited for.
const ACKNOWLEDGEMENT_PATIENCE: Duration = Duration::from_secs(2);

const PATIENCE: Duration = Duration::from_secs(30);

/// A stateless server's open `subscriptions/listen`. Dropping it cancels that.
type Stream = AbortOnDropHandle<Answer>;

/// The server is subscribed to once for each resource, however many want it.
pub(super) struct Subscriptions {
    connection: Connection,
    greeting: Greeting,
    era: Era,
    /// With how many want each.
    resources: Mutex<HashMap<String, (usize, Option<Stream>)>>,
}

/// One wish to hear of a resource.
pub(crate) struct Watch {
    subscriptions: Weak<Subscriptions>,
    uri: String,
}

impl Subscriptions {
    /// Follows the server's lists.
    pub(super) async fn start(
        connection: &Connection,
        greeting: &Greeting,
        server: &ServerInfo,
    ) -> Arc<Self> {
        let (connection, greeting, era) = (connection.clone(), greeting.clone(), server.era);
        let this = Arc::new(Self { connection, greeting, era, resources: Mutex::default() });
        let changing = LISTS
            .iter()
            .filter(|(list, ..)| server.capabilities().get(list).get("listChanged").is_true());
        let filter = Json::object(changing.map(|(_, key, _)| (Json::from(*key), Json::TRUE)));
        if era == Era::Stateless && filter != Json::EMPTY {
            let (stream, inbox) = (this.listen(filter).await, Arc::clone(&this.connection.inbox));
            tokio::spawn(async move {
                if let Ok(stream) = stream {
                    let _ = stream.await;
                }
                inbox.tools.disable();
            });
        }
        if let Channel::Http(http) = &this.connection.channel {
            let (mut renewals, this) = (http.renewals(), Arc::downgrade(&this));
            tokio::spawn(async move {
                while let (Ok(()), Some(this)) = (renewals.changed().await, this.upgrade()) {
                    this.subscribe_again().await;
                }
            });
        }
        this
    }

    pub(super) async fn watch(self: &Arc<Self>, uri: &str) -> Result<Watch, Error> {
        let mut all = self.resources.lock().await;
        if let Some((wishes, _)) = all.get_mut(uri) {
            *wishes += 1;
        } else if self.era == Era::Session {
            self.send("resources/subscribe", uri).await?;
            all.insert(uri.to_owned(), (1, None));
        } else {
            let stream = self.listen(json!({ "resourceSubscriptions": [uri] }).into()).await?;
            all.insert(uri.to_owned(), (1, Some(stream)));
        }
        Ok(Watch { subscriptions: Arc::downgrade(self), uri: uri.to_owned() })
    }

    async fn unwatch(&self, uri: &str) {
        let mut all = self.resources.lock().await;
        let Some((wishes, _)) = all.get_mut(uri) else { return };
        *wishes -= 1;
        if *wishes == 0 && all.remove(uri).is_some_and(|(_, stream)| stream.is_none()) {
            // At worst the server goes on sending updates that nobody hears.
            let _ = self.send("resources/unsubscribe", uri).await;
        }
    }

    /// A new session knows nothing of the last one's subscriptions.
    async fn subscribe_again(&self) {
        for uri in self.resources.lock().await.keys() {
            if let Err(error) = self.send("resources/subscribe", uri).await {
                tracing::warn!(
                    "a subscription to `{}` is lost: {error}",
                    self.connection.inbox.name
                );
            }
        }
    }

    async fn send(&self, method: &str, uri: &str) -> Result<(), Error> {
        let (request, options) = (Request::new(method, json!({ "uri": uri })), Options::default());
        let answer = timeout(PATIENCE, self.connection.request(request, &options)).await;
        answer
            .map_err(|_| Error::Silent(PATIENCE.as_secs()))??
            .result
            .map(drop)
            .map_err(Error::Refused)
    }

    async fn listen(&self, filter: Json) -> Result<Stream, Error> {
        let mut request =
            Request::new("subscriptions/listen", Json::EMPTY.with("notifications", filter));
        request.edit_meta(|meta| self.greeting.fit(meta, Era::Stateless));
        let (connection, acknowledged) = (self.connection.clone(), Arc::new(Notify::new()));
        let options =
            Options { acknowledged: Some(Arc::clone(&acknowledged)), ..Options::default() };
        let mut stream =
            Stream::new(tokio::spawn(async move { connection.request(request, &options).await }));
        tokio::select! {
            _ = timeout(ACKNOWLEDGEMENT_PATIENCE, acknowledged.notified()) => Ok(stream),
            ended = &mut stream => {
                let result = ended.map_err(|_| Error::Stopped)??.result;
                Err(result.map_or_else(Error::Refused, |_| Error::Malformed))
            }
        }
    }
}

impl Watch {
    /// False once its server has stopped.
    pub(crate) fn is_live(&self) -> bool {
        self.subscriptions.upgrade().is_some_and(|it| !it.connection.inbox.closed.is_cancelled())
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if let (Some(subscriptions), Ok(runtime)) =
            (self.subscriptions.upgrade(), tokio::runtime::Handle::try_current())
        {
            let uri = std::mem::take(&mut self.uri);
            runtime.spawn(async move { subscriptions.unwatch(&uri).await });
        }
    }
}
