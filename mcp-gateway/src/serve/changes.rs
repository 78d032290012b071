//! Word of changed lists and resources, on its way from servers to whoever may hear it.

use std::sync::Arc;

use futures::future::{BoxFuture, ready};
use rmcp::{
    ErrorData, RoleClient,
    model::{
        ClientResult, ResourceUpdatedNotification, ResourceUpdatedNotificationParam,
        ServerNotification, ServerRequest,
    },
    service::RequestContext,
};
use tokio::sync::broadcast::{self, error::RecvError};

use super::names::Prefix;
use crate::{forward::Relay, upstream::Listener};

/// A client that falls further behind is told to list everything again.
const BACKLOG: usize = 256;

/// Holds nothing that a server wrote but the URI, which only its subscribers are sent.
#[derive(Clone, PartialEq)]
pub(super) enum Change {
    Tools,
    Prompts,
    Resources,
    AllLists,
    Resource(String),
}

impl Change {
    pub(super) fn notifications(self) -> Vec<ServerNotification> {
        let tools = || ServerNotification::ToolListChangedNotification(Default::default());
        let prompts = || ServerNotification::PromptListChangedNotification(Default::default());
        let resources = || ServerNotification::ResourceListChangedNotification(Default::default());
        match self {
            Self::Tools => vec![tools()],
            Self::Prompts => vec![prompts()],
            Self::Resources => vec![resources()],
            Self::AllLists => vec![tools(), prompts(), resources()],
            Self::Resource(uri) => {
                let params = ResourceUpdatedNotificationParam::new(uri);
                vec![ResourceUpdatedNotification::new(params).into()]
            }
        }
    }
}

/// Sending never waits for a client.
#[derive(Clone)]
pub(super) struct Changes(broadcast::Sender<Change>);

impl Changes {
    pub(super) fn new() -> Self {
        Self(broadcast::Sender::new(BACKLOG))
    }

    pub(super) fn all_lists(&self) {
        let _ = self.0.send(Change::AllLists);
    }

    /// What happens from now on, here and in a session's `own` servers.
    pub(super) fn feed(&self, own: &Self) -> Feed {
        Feed(self.0.subscribe(), own.0.subscribe())
    }
}

pub(super) struct Feed(broadcast::Receiver<Change>, broadcast::Receiver<Change>);

impl Feed {
    pub(super) async fn next(&mut self) -> Option<Change> {
        let next = tokio::select! {
            shared = self.0.recv() => shared,
            own = self.1.recv() => own,
        };
        match next {
            Ok(change) => Some(change),
            Err(RecvError::Lagged(_)) => Some(Change::AllLists),
            Err(RecvError::Closed) => None,
        }
    }
}

/// Sorts what a server sends unasked. Anything but a change reaches only a client that has the
/// server to itself.
pub(super) struct Sorter {
    pub(super) prefix: Prefix,
    pub(super) changes: Changes,
    pub(super) owner: Option<Arc<Relay>>,
}

impl Listener for Sorter {
    fn notified(self: Arc<Self>, notification: ServerNotification) -> BoxFuture<'static, ()> {
        let change = match (notification, &self.owner) {
            (ServerNotification::ToolListChangedNotification(_), _) => Some(Change::Tools),
            (ServerNotification::PromptListChangedNotification(_), _) => Some(Change::Prompts),
            (ServerNotification::ResourceListChangedNotification(_), _) => Some(Change::Resources),
            (ServerNotification::ResourceUpdatedNotification(mut updated), _) => {
                self.prefix.mark_uri(&mut updated.params.uri);
                Some(Change::Resource(updated.params.uri))
            }
            (_, None) => None,
            (other, Some(owner)) => return Arc::clone(owner).notified(other),
        };
        if let Some(change) = change {
            let _ = self.changes.0.send(change);
        }
        Box::pin(ready(()))
    }

    fn asked(
        &self,
        request: ServerRequest,
        context: RequestContext<RoleClient>,
    ) -> BoxFuture<'_, Option<Result<ClientResult, ErrorData>>> {
        Box::pin(async { self.owner.as_ref()?.asked(request, context).await })
    }
}
