//! What servers send unasked, on its way to whoever may hear it.

use std::sync::{Arc, Weak};

use futures::future::BoxFuture;
use policy_eval::quote;

use super::names::Prefix;
use crate::{
    json::Json,
    log::dropped,
    protocol::{
        message::{RESOURCE_UPDATED, Request, Response},
        requests::Cancellation,
        server_info::LISTS,
    },
    proxy::relay::Relay,
    sync::Registry,
    transport::outbox::Outbox,
    upstream::inbox::Listener,
};

pub(super) trait Subscriber: Send + Sync {
    /// A list or a resource has changed.
    fn changed(&self, change: &Request);

    /// Any server may have come, gone or been replaced.
    fn all_changed(self: Arc<Self>);
}

/// The clients that may hear of some servers' changes. Telling them never waits.
#[derive(Default)]
pub(super) struct Audience(pub(super) Registry<Weak<dyn Subscriber>>);

impl Audience {
    pub(super) fn all_lists(&self) {
        self.0.all().iter().filter_map(Weak::upgrade).for_each(Subscriber::all_changed);
    }

    fn tell(&self, change: &Request) {
        self.0.all().iter().filter_map(Weak::upgrade).for_each(|it| it.changed(change));
    }
}

/// Anything but a change reaches only a client that has the server to itself.
pub(super) struct NotificationRouter {
    pub(super) server: Arc<str>,
    pub(super) prefix: Prefix,
    pub(super) audience: Arc<Audience>,
    pub(super) owner: Option<Arc<Relay>>,
    /// That of the client on stdio, which is the only one and so sets the pace.
    pub(super) pace: Option<Arc<Outbox>>,
}

impl Listener for NotificationRouter {
    fn notified(&self, mut notification: Request) {
        let method = &*notification.method;
        if LISTS.iter().any(|(.., change)| *change == method) {
            // Everybody hears it, so it holds nothing that the server wrote.
            self.audience.tell(&Request::new(method, Json::ABSENT));
        } else if method == RESOURCE_UPDATED {
            notification.params = self.prefix.mark_uri(&notification.params, "uri");
            self.audience.tell(&notification);
        } else if let Some(owner) = &self.owner {
            owner.notified(notification);
        } else {
            let (method, server) = (quote(method), &self.server);
            dropped(format_args!(
                "the notification {method} from `{server}`, which all clients share"
            ));
        }
    }

    fn asked<'l>(
        &'l self,
        request: Request,
        cancellation: &'l Arc<Cancellation>,
    ) -> BoxFuture<'l, Option<Response>> {
        Box::pin(async { self.owner.as_ref()?.asked(request, cancellation).await })
    }

    fn restarted(&self) {
        self.audience.all_lists();
    }

    fn ready(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            if let Some(outbox) = &self.pace {
                outbox.room().await;
            }
        })
    }
}
