//! Finds out that a server has stopped answering, though nothing has ended its connection.

use std::{sync::Arc, time::Duration};

use futures::FutureExt;
use tokio::time::{sleep, timeout};

use super::{
    greeted::Upstream,
    handshake::shake_hands,
    inbox::{NoopListener, Options},
    link::Launcher,
};
use crate::{
    error::Error,
    json::Json,
    protocol::{
        greeting::Greeting,
        message::{Era, Request},
    },
};

/// How long a server may give no answer before it is pinged.
const QUIET: Duration = Duration::from_secs(15);

/// How long it has for the ping, and again for the request that follows.
const PATIENCE: Duration = Duration::from_secs(10);

/// How often a server to which no connection is kept is greeted.
const VISIT_INTERVAL: Duration = Duration::from_secs(30);

impl Upstream {
    /// Pings the server when it is quiet. Returns once it has stopped, or stopped answering.
    pub(crate) async fn lost(&self) -> Error {
        loop {
            tokio::select! {
                biased;
                () = self.stopped() => return Error::Stopped,
                () = self.connection().activity.next_answer() => {}
                checked = self.check() => if let Err(cause) = checked {
                    return cause;
                },
            }
        }
    }

    /// A server may do one thing at a time, so it is not judged while an earlier request is open.
    async fn check(&self) -> Result<(), Error> {
        let activity = &self.connection().activity;
        sleep(QUIET).await;
        activity.present_work().await;
        let ping = if self.server.era == Era::Session { "ping" } else { "server/discover" };
        if let Ok(done @ (Ok(()) | Err(Error::Unreachable(_)))) =
            timeout(PATIENCE, self.probe(ping)).await
        {
            return done;
        }
        let work = activity.present_work().shared();
        let waiting = async {
            work.clone().await;
            self.wait_while_reading().await;
        };
        let checked = tokio::select! {
            biased;
            // Some servers ignore pings, but none ignores this.
            done = self.probe("tools/list") => done,
            () = waiting => Err(Error::Unresponsive),
        };
        // A proxy may turn requests away while its server is busy.
        if checked.is_err() {
            work.await;
        }
        checked
    }

    /// Any answer will do, an error too. Without a token nothing was sent, which proves nothing.
    async fn probe(&self, method: &str) -> Result<(), Error> {
        match self.request(Request::new(method, Json::EMPTY), &Options::default()).await {
            Ok(_) | Err(Error::Status(429) | Error::Credential(_)) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// An answer that lies unread, because our client is behind, is no fault of the server.
    async fn wait_while_reading(&self) {
        let listener = &self.connection().inbox.listener;
        loop {
            listener.ready().await;
            sleep(PATIENCE).await;
            if listener.ready().now_or_never().is_some() {
                return;
            }
        }
    }
}

impl Launcher {
    /// Greets the server now and then, unless it has answered a session. Returns once that fails.
    pub(super) async fn lost(&self, era: Era) -> Error {
        let visitor = Self {
            name: Arc::clone(&self.name),
            endpoint: self.endpoint.clone(),
            children: self.children.clone(),
            listener: Arc::new(NoopListener),
            contact: Arc::clone(&self.contact),
        };
        loop {
            let before = self.contact.latest().answered;
            sleep(VISIT_INTERVAL).await;
            if self.contact.latest().answered != before {
                continue;
            }
            let (greeting, patience) = (Greeting::own(), PATIENCE * 2);
            let visit = async { shake_hands(visitor.launch()?, &visitor, &greeting, era).await };
            match timeout(patience, Box::pin(visit)).await {
                Ok(Ok(_) | Err(Error::Status(429))) => {}
                Ok(Err(cause)) => return cause,
                Err(_) => return Error::Unresponsive,
            }
        }
    }
}
