//! Tells a client of changed lists, and of the resources that it was cleared to follow.

#![expect(deprecated, reason = "clients of the older revisions subscribe this way")]

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use rmcp::{
    ErrorData, Peer, RoleServer, ServerHandler,
    model::{ServerCapabilities, ServerNotification, SubscribeRequestParams},
    service::SubscriptionContext,
};

use super::{
    Router,
    changes::Change,
    dispatch::refuse,
    keeper::{Following, Keeper},
    names::split_uri,
    seat::Seat,
};
use crate::{Context, forward::list_changes, lock};

/// For one session, or one `subscriptions/listen`.
const MAX_FOLLOWED: usize = 1_000;

/// By the URI that the client knows.
pub(super) type Followed = Arc<Mutex<HashMap<String, Following>>>;

impl Router {
    pub(super) async fn follow(
        &self,
        uri: &str,
        followed: &Followed,
        context: &Context,
    ) -> Result<(), ErrorData> {
        let routes = self.gateway.routes();
        let found = routes.find(uri, split_uri);
        let Some((route, own, upstream)) =
            found.and_then(|(it, own)| Some((it, own, it.upstream()?)))
        else {
            return Err(refuse(&routes, "resources/subscribe", context).await);
        };
        if lock(followed).len() >= MAX_FOLLOWED {
            let message = format!("gavel: a client follows at most {MAX_FOLLOWED} resources");
            return Err(ErrorData::invalid_request(message, None));
        }
        let keeper = self.line(route, upstream, context)?.keeper;
        let subscriber = Subscriber { keeper, uri: uri.to_owned(), followed: Arc::clone(followed) };
        let guarded = route.binding.wrap(subscriber);
        guarded.subscribe(SubscribeRequestParams::new(own), context.clone()).await
    }

    /// Serves a client of the newer era, for as long as its request stays open.
    pub(super) async fn stream(&self, subscription: &SubscriptionContext) -> Result<(), ErrorData> {
        let (context, sink) = (subscription.request_context(), subscription.sink());
        let seat = self.seat(context)?;
        let (mut feed, followed) = (self.gateway.changes.feed(&seat.changes), Followed::default());
        for uri in sink.accepted().resource_subscriptions.iter().flatten() {
            self.follow(uri, &followed, context).await?;
        }
        while let Some(change) = feed.next().await {
            for notification in change.notifications() {
                // The sink refuses what its request did not ask for.
                let _ = sink.send(notification).await;
            }
        }
        Ok(())
    }

    /// Serves a client of the older era, which was `offered` these, until this router is dropped.
    pub(super) fn keep_informed(
        &self,
        client: Peer<RoleServer>,
        seat: &Seat,
        offered: &ServerCapabilities,
    ) {
        let (mut feed, ready) = (self.gateway.changes.feed(&seat.changes), Arc::clone(&seat.ready));
        let (followed, lists) = (Arc::clone(&self.followed), list_changes(offered));
        let is_expected =
            move |it: &ServerNotification| lists.iter().any(|list| list.method() == it.method());
        tokio::spawn(self.dropped.token().clone().run_until_cancelled_owned(async move {
            ready.wait().await;
            while let Some(change) = feed.next().await {
                let is_followed =
                    matches!(&change, Change::Resource(uri) if lock(&followed).contains_key(uri));
                for notification in change.notifications() {
                    if is_followed || is_expected(&notification) {
                        let _ = client.send_notification(notification).await;
                    }
                }
            }
        }));
    }
}

/// Runs a subscription that the binding has cleared.
struct Subscriber {
    keeper: Arc<Keeper>,
    uri: String,
    followed: Followed,
}

impl ServerHandler for Subscriber {
    async fn subscribe(&self, own: SubscribeRequestParams, _: Context) -> Result<(), ErrorData> {
        let following = self.keeper.follow(&own.uri).await?;
        lock(&self.followed).insert(self.uri.clone(), following);
        Ok(())
    }
}
