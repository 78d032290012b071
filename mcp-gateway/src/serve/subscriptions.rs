//! Tells a client of changed lists, and of the resources that it was cleared to follow.

use std::sync::Arc;

use rmcp::{
    ErrorData, Peer, RoleServer,
    model::{ServerCapabilities, ServerNotification},
    service::SubscriptionContext,
};

use super::{Router, follower::Follower, seat::Seat};
use crate::forward::list_changes;

impl Router {
    pub(super) fn follower(&self, seat: &Arc<Seat>) -> Follower {
        let (gateway, seat) = (Arc::clone(&self.gateway), Arc::clone(seat));
        Follower { gateway, seat, followed: Arc::clone(&self.followed) }
    }

    /// Serves a client of the newer era, for as long as its request stays open.
    pub(super) async fn stream(&self, subscription: &SubscriptionContext) -> Result<(), ErrorData> {
        let (context, sink) = (subscription.request_context(), subscription.sink());
        let follower = Follower { followed: Arc::default(), ..self.follower(self.seat(context)?) };
        let (mut feed, renewing) = (follower.feed(), follower.renew(follower.feed()));
        for uri in sink.accepted().resource_subscriptions.iter().flatten() {
            follower.follow(uri, context).await?;
        }
        let telling = async {
            while let Some(change) = follower.next(&mut feed).await {
                for notification in change.notifications() {
                    // The sink refuses what its request did not ask for.
                    let _ = sink.send(notification).await;
                }
            }
        };
        tokio::join!(telling, renewing);
        Ok(())
    }

    /// Serves a client of the older era, which was `offered` these, until this router is dropped.
    pub(super) fn keep_informed(
        &self,
        client: Peer<RoleServer>,
        seat: &Arc<Seat>,
        offered: &ServerCapabilities,
    ) {
        let (follower, lists) = (self.follower(seat), list_changes(offered));
        let (mut feed, reloads) = (follower.feed(), follower.feed());
        let is_expected = move |it: &ServerNotification| {
            matches!(it, ServerNotification::ResourceUpdatedNotification(_))
                || lists.iter().any(|list| list.method() == it.method())
        };
        tokio::spawn(self.dropped.token().clone().run_until_cancelled_owned(async move {
            let telling = async {
                follower.seat.ready.wait().await;
                while let Some(change) = follower.next(&mut feed).await {
                    for notification in change.notifications().into_iter().filter(&is_expected) {
                        let _ = client.send_notification(notification).await;
                    }
                }
            };
            tokio::join!(telling, follower.renew(reloads));
        }));
    }
}
