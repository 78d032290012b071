//! One server that has been greeted, in whichever era it speaks.

use std::{sync::Arc, time::Duration};

use mcp_calls::{Missing, reply::METHOD_NOT_FOUND};

use super::{
    connection::{Channel, Connection},
    handshake::shake_hands,
    inbox::{Answer, Options},
    link::{Launcher, Link},
    subscriptions::{Subscriptions, Watch},
};
use crate::{
    error::Error,
    json::Json,
    protocol::{
        greeting::Greeting,
        message::{Era, Request, Response},
        pages::Pages,
        server_info::ServerInfo,
        tool::{Tool, ToolList},
    },
};

const LIST_PATIENCE: Duration = Duration::from_secs(60);

/// How long the calls that share one listing wait for it, before each lists for itself.
const CALL_PATIENCE: Duration = Duration::from_secs(5);

/// Dropping it stops the server.
pub(crate) struct Upstream {
    link: Link,
    pub(crate) greeting: Greeting,
    pub(crate) server: ServerInfo,
    subscriptions: Arc<Subscriptions>,
    serial: u64,
}

impl Upstream {
    /// Greets the server on `link`, in the era `first` if it speaks that.
    pub(crate) async fn open(
        link: Link,
        launcher: &Launcher,
        greeting: Greeting,
        first: Era,
    ) -> Result<Self, Error> {
        let (link, server) = shake_hands(link, launcher, &greeting, first).await?;
        let withheld = greeting.withheld_from(server.era);
        if !withheld.is_empty() {
            tracing::warn!(
                "the client speaks MCP {} and the server {}, so the server is not offered: {}",
                greeting.version,
                server.version(),
                withheld.join(", "),
            );
        }
        let subscriptions = Subscriptions::start(&link.connection, &greeting, &server).await;
        static LAST: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
        let serial = LAST.fetch_add(1, std::sync::atomic::Ordering::Relaxed) + 1;
        Ok(Self { link, greeting, server, subscriptions, serial })
    }

    /// Tells this connection, and its present session, from every other. Their task ids may be the same.
    pub(crate) fn serial(&self) -> String {
        match &self.link.connection.channel {
            Channel::Http(http) => format!("{}-{}", self.serial, *http.renewals().borrow()),
            Channel::Stdio(_) | Channel::Sse(_) => self.serial.to_string(),
        }
    }

    pub(super) fn connection(&self) -> &Connection {
        &self.link.connection
    }

    pub(crate) fn has_stopped(&self) -> bool {
        self.link.connection.inbox.closed.is_cancelled()
    }

    pub(crate) async fn stopped(&self) {
        self.link.life.gone.cancelled().await;
    }

    pub(crate) async fn close(&self) {
        self.link.life.close().await;
    }

    /// Sends `request`, with its `_meta` fitted to the server's era.
    pub(crate) async fn request(&self, mut request: Request, options: &Options) -> Answer {
        request.edit_meta(|meta| self.greeting.fit(meta, self.server.era));
        let mut response: Response = self.link.connection.request(request, options).await?;
        response.era = Some(self.server.era);
        Ok(response)
    }

    pub(crate) fn notify(&self, notification: Request) {
        self.link.connection.notify(notification);
    }

    /// Has the server tell of changes to `uri` for as long as the result is kept.
    pub(crate) async fn watch(&self, uri: &str) -> Result<Watch, Error> {
        self.subscriptions.watch(uri).await
    }

    /// What the server listed when it last did, or else why it has not.
    pub(crate) fn latest_tools(&self) -> Result<Arc<ToolList>, Error> {
        self.link.connection.inbox.tools.latest()
    }

    /// The tool's definition as it is now.
    pub(crate) async fn find_tool(&self, name: &str) -> Result<Arc<Tool>, Missing> {
        let cache = &self.link.connection.inbox.tools;
        let current = || cache.current()?.get(name).cloned();
        if let Some(tool) = current() {
            return Ok(tool);
        }
        self.know_tools().await;
        if let Some(tool) = current() {
            return Ok(tool);
        }
        // Not every server announces changes.
        let list = self.list_tools().await.map_err(|_| Missing::ListFailed)?;
        list.get(name).cloned().ok_or(Missing::NotListed)
    }

    /// Lists the tools, unless that has been tried since they last changed.
    pub(crate) async fn know_tools(&self) {
        let cache = &self.link.connection.inbox.tools;
        let once = async {
            let _listing = cache.listing.lock().await;
            // A server that cannot list is not asked again before every call.
            if cache.begin_try() {
                let _ = self.list_tools().await;
            }
        };
        if tokio::time::timeout(CALL_PATIENCE, once).await.is_err() {
            tracing::warn!("`{}` was too slow for tools/list", self.link.connection.inbox.name);
        }
    }

    /// Asks the server for all its tools, and keeps them. A failure is logged.
    pub(crate) async fn list_tools(&self) -> Result<Arc<ToolList>, Error> {
        let inbox = &self.link.connection.inbox;
        let (edition, earlier) = (inbox.tools.edition(), self.latest_tools().ok());
        let all = async {
            let (mut list, mut pages) = (ToolList::default(), Pages::new("tools/list"));
            while let Some(request) = pages.next_request()? {
                let response = self.request(request, &Options::default()).await?;
                let has_none = !self.server.capabilities().get("tools").is_given();
                if has_none && response.error_code() == Some(METHOD_NOT_FOUND) {
                    break;
                }
                list.add(&pages.items(response)?, earlier.as_deref());
            }
            Ok(list)
        };
        let listed = tokio::time::timeout(LIST_PATIENCE, all).await;
        let listed = listed.unwrap_or(Err(Error::Silent(LIST_PATIENCE.as_secs())));
        inbox.tools.keep(&inbox.name, edition, listed).inspect(|it| inbox.contact.note_tools(it))
    }

    /// Reads a page that a client has asked for itself. The whole list is taken as news.
    pub(crate) async fn read_page(
        &self,
        is_first: bool,
        page: impl Future<Output = Response>,
    ) -> (Response, Option<Arc<ToolList>>) {
        let inbox = &self.link.connection.inbox;
        let edition = inbox.tools.edition();
        let response = page.await;
        let [tools, cursor] =
            response.result.as_ref().unwrap_or(&Json::ABSENT).get_all(["tools", "nextCursor"]);
        if !tools.is_array() {
            return (response, None);
        }
        let mut list = ToolList::default();
        list.add(&tools, self.latest_tools().ok().as_deref());
        if is_first && Pages::is_last(&cursor) {
            return (response, inbox.tools.keep(&inbox.name, edition, Ok(list)).ok());
        }
        if is_first {
            inbox.tools.forget();
        }
        inbox.tools.report(&inbox.name, &list);
        (response, Some(Arc::new(list)))
    }
}
