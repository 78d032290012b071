//! Starts a server or connects to it, before any greeting.

use std::sync::Arc;

use super::{
    children::{Child, Children, Life},
    connection::{Channel, Connection},
    contact::Contact,
    endpoint::{Endpoint, ServerUrl},
    http::{HttpConnection, SseConnection},
    inbox::{Inbox, Listener},
    stdio::{self, Queue},
};
use crate::error::Error;

pub(crate) use super::stdio::LAST_WORDS;

/// Starts one server, or connects to it, as often as needed.
pub(crate) struct Launcher {
    /// For logs.
    pub(crate) name: Arc<str>,
    pub(crate) endpoint: Endpoint,
    pub(crate) children: Children,
    pub(crate) listener: Arc<dyn Listener>,
    pub(crate) contact: Arc<Contact>,
}

/// Dropping it stops the server.
pub(crate) struct Link {
    pub(super) connection: Connection,
    pub(super) life: Life,
}

impl Launcher {
    pub(crate) fn launch(&self) -> Result<Link, Error> {
        let url = match &self.endpoint {
            Endpoint::Command(command) => return Ok(self.attach(self.children.spawn(command)?)),
            Endpoint::Http(url) => url,
        };
        let inbox = self.inbox();
        let http = HttpConnection::new(url.clone(), Arc::clone(&inbox))?;
        let connection = Connection::new(Arc::clone(&inbox), Channel::Http(Arc::clone(&http)));
        let life = self.children.watch(async move |_, ending| {
            ending.run_until_cancelled(inbox.closed.cancelled()).await;
            inbox.close();
            http.end_session().await;
        });
        Ok(Link { connection, life })
    }

    /// Connects by the older HTTP+SSE transport.
    pub(super) async fn open_sse(&self, url: &ServerUrl) -> Result<Link, Error> {
        let inbox = self.inbox();
        let (sse, life) =
            SseConnection::open(url.clone(), Arc::clone(&inbox), &self.children).await?;
        Ok(Link { connection: Connection::new(inbox, Channel::Sse(sse)), life })
    }

    /// Takes over a process that is running already.
    pub(crate) fn attach(&self, Child { output, input, life }: Child) -> Link {
        let (inbox, queue) = (self.inbox(), Arc::<Queue>::default());
        let signals = (life.ending.clone(), life.gone.clone());
        tokio::spawn(stdio::run((output, input), signals, Arc::clone(&queue), Arc::clone(&inbox)));
        Link { connection: Connection::new(inbox, Channel::Stdio(queue)), life }
    }

    fn inbox(&self) -> Arc<Inbox> {
        Inbox::new(Arc::clone(&self.name), Arc::clone(&self.listener), Arc::clone(&self.contact))
    }
}
