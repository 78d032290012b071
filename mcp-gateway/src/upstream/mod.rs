//! One connection to one server, in whichever era it speaks.

mod endpoint;
mod greeting;
mod handshake;
mod http;
mod link;
mod pending;
mod process;
mod subscriptions;
mod tap;
mod tools;

use rmcp::{
    RoleClient, ServiceError,
    model::{
        ClientNotification, ClientRequest, GetExtensions, GetMeta, ServerConfig, ServerPeerInfo,
        ServerResult,
    },
};
use serde::de::DeserializeOwned;

pub(crate) use self::{
    endpoint::describe,
    greeting::{Era, Greeting},
    link::{Children, Deaf, Launcher, Link, Listener},
    pending::Pending,
    process::Process,
    tap::Route,
};
pub use endpoint::{Endpoint, ServerUrl, UrlError};
pub use process::ServerCommand;

use self::subscriptions::Subscriptions;
use crate::Error;

/// A server that has been greeted. Dropping it stops the server.
pub(crate) struct Upstream {
    link: Link,
    greeting: Greeting,
    server: ServerPeerInfo,
    subscriptions: Subscriptions,
}

impl Upstream {
    /// Greets the server on `link`, in the era of `greeting` if the server speaks it.
    pub(crate) async fn open(
        link: Link,
        launcher: &Launcher,
        greeting: Greeting,
    ) -> Result<Self, Error> {
        let (link, server) = handshake::shake_hands(link, launcher, &greeting).await?;
        let upstream = Self { link, greeting, server, subscriptions: Subscriptions::default() };
        let withheld = upstream.greeting.withheld_from(upstream.era());
        if !withheld.is_empty() {
            tracing::warn!(
                "the client speaks MCP {} and the server {}, so the server is not offered: {}",
                upstream.greeting.version(),
                upstream.server.protocol_version,
                withheld.join(", "),
            );
        }
        upstream.follow_list_changes().await;
        Ok(upstream)
    }

    pub(crate) fn server(&self) -> &ServerPeerInfo {
        &self.server
    }

    /// The server's own name, instructions and capabilities, as its client is told them.
    pub(crate) fn info(&self) -> ServerConfig {
        let server = self.server.clone();
        let name = server.server_info.unwrap_or_else(Greeting::gavel);
        let mut info = ServerConfig::new(server.capabilities).with_server_info(name);
        // rmcp drops the fields that the tasks of 2025-11-25 need.
        info.capabilities.extra.remove("tasks");
        (info.instructions, info.meta) = (server.instructions, server.meta);
        info
    }

    pub(crate) fn era(&self) -> Era {
        Era::of(&self.server.protocol_version)
    }

    /// The era of the client for which this connection was opened.
    pub(crate) fn client_era(&self) -> Era {
        self.greeting.era()
    }

    pub(crate) fn has_stopped(&self) -> bool {
        self.link.peer.is_transport_closed()
    }

    pub(crate) async fn stopped(&self) {
        self.link.gone.cancelled().await;
    }

    pub(crate) async fn close(&self) {
        self.link.close().await;
    }

    /// Sends `request`, with its `_meta` fitted to the server's era.
    pub(crate) async fn send(
        &self,
        mut request: ClientRequest,
        route: Option<Route>,
    ) -> Result<Pending<RoleClient>, ServiceError> {
        self.greeting.fit(request.get_meta_mut(), &self.server.protocol_version);
        if let Some(route) = route {
            request.extensions_mut().insert(route);
        }
        Pending::send(&self.link.peer, request).await
    }

    /// A request of the gateway's own.
    pub(crate) async fn request(
        &self,
        request: impl Into<ClientRequest>,
    ) -> Result<ServerResult, ServiceError> {
        self.send(request.into(), None).await?.answer().await
    }

    /// A notification has no one to tell of a failure; the next request will.
    pub(crate) async fn notify(&self, notification: ClientNotification) {
        let _ = self.link.peer.send_notification(notification).await;
    }
}

/// rmcp guesses a result's type from its shape. This reads it as what was asked for.
pub(crate) fn read_as<T: DeserializeOwned>(result: ServerResult) -> Result<T, Error> {
    serde_json::to_value(result).and_then(serde_json::from_value).map_err(|_| Error::Malformed)
}
