//! Hears of changes in either era. A stateless server tells only of what is listened for.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use rmcp::{
    RoleClient, ServiceError,
    model::{
        RequestId, SubscriptionFilter, SubscriptionsListenRequest, SubscriptionsListenRequestParams,
    },
};
use tokio::sync::{Mutex, Notify};

use super::{Era, Pending, Route, Upstream};

/// A server that is slower to acknowledge is still listened to, but not waited for.
const PATIENCE: Duration = Duration::from_secs(2);

/// Who wants a resource's updates: one `subscriptions/listen` request, or else the whole session.
type Holder = Option<RequestId>;

/// The server is subscribed to once for each resource, however many want it.
#[derive(Default)]
pub(super) struct Subscriptions(Mutex<HashMap<String, Subscription>>);

struct Subscription {
    holders: HashSet<Holder>,
    /// A stateless server's open request.
    stream: Option<Pending<RoleClient>>,
}

impl Upstream {
    pub(super) async fn follow_list_changes(&self) {
        let lists = SubscriptionFilter::builder().tools_list_changed().prompts_list_changed();
        let lists = lists.resources_list_changed().build().supported_by(&self.server.capabilities);
        if self.era() == Era::Session || lists == SubscriptionFilter::new() {
            return;
        }
        let tools = Arc::clone(&self.link.tools);
        let stream = self.listen(lists).await;
        tokio::spawn(async move {
            if let Ok(mut stream) = stream {
                let _ = stream.answer().await;
            }
            tools.disable();
        });
    }

    #[expect(deprecated, reason = "servers of the older revisions use it")]
    pub(crate) async fn watch(&self, uri: &str, holder: Holder) -> Result<(), ServiceError> {
        use rmcp::model::{SubscribeRequest, SubscribeRequestParams};

        let mut all = self.subscriptions.0.lock().await;
        if let Some(subscription) = all.get_mut(uri) {
            subscription.holders.insert(holder);
            return Ok(());
        }
        let stream = if self.era() == Era::Session {
            self.request(SubscribeRequest::new(SubscribeRequestParams::new(uri))).await?;
            None
        } else {
            let resource = SubscriptionFilter::builder().resource_subscription(uri).build();
            Some(self.listen(resource).await?)
        };
        all.insert(uri.to_owned(), Subscription { holders: HashSet::from([holder]), stream });
        Ok(())
    }

    #[expect(deprecated, reason = "servers of the older revisions use it")]
    pub(crate) async fn unwatch(&self, uri: &str, holder: &Holder) {
        use rmcp::model::{UnsubscribeRequest, UnsubscribeRequestParams};

        let mut all = self.subscriptions.0.lock().await;
        let Some(subscription) = all.get_mut(uri) else { return };
        subscription.holders.remove(holder);
        if subscription.holders.is_empty()
            && all.remove(uri).is_some_and(|ended| ended.stream.is_none())
        {
            let _ = self.request(UnsubscribeRequest::new(UnsubscribeRequestParams::new(uri))).await;
        }
    }

    async fn listen(&self, what: SubscriptionFilter) -> Result<Pending<RoleClient>, ServiceError> {
        let acknowledged = Arc::new(Notify::new());
        let request = SubscriptionsListenRequest::new(SubscriptionsListenRequestParams::new(what));
        let route = Route::Acknowledgement(Arc::clone(&acknowledged));
        let mut stream = self.send(request.into(), Some(route)).await?;
        tokio::select! {
            _ = tokio::time::timeout(PATIENCE, acknowledged.notified()) => Ok(stream),
            ended = stream.answer() => Err(ended.err().unwrap_or(ServiceError::UnexpectedResponse)),
        }
    }
}
