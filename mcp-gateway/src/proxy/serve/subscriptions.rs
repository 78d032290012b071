//! The lists and resources that one client follows, kept in step with the policy and the servers.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock, Weak},
};

use mcp_calls::reply::INTERNAL_ERROR;
use policy_guard::Caller;

use super::{
    client_session::ClientSession, gateway::Gateway, names::NO_SERVER, notifications::Subscriber,
    routes::Connected,
};
use crate::{
    protocol::message::{RESOURCE_UPDATED, Request, Response},
    proxy::listen::{ChangeStream, MAX_FOLLOWED, too_many},
    sync::{Registered, lock},
    transport::client::Client,
    upstream::Watch,
};

pub(super) struct ResourceSubscriptions {
    gateway: Arc<Gateway>,
    session: Arc<ClientSession>,
    pub(super) stream: ChangeStream,
    /// By the URI that the client knows.
    followed: Mutex<HashMap<String, Subscription>>,
    /// A session's client, which hears nothing before its handshake is over.
    client: Option<Arc<Client>>,
    heard: OnceLock<[Registered<Weak<dyn Subscriber>>; 2]>,
    renewing: tokio::sync::Mutex<()>,
}

struct Subscription {
    caller: Arc<Caller>,
    upstream: Weak<Connected>,
    watch: Watch,
}

impl ResourceSubscriptions {
    pub(super) fn new(
        gateway: &Arc<Gateway>,
        session: &Arc<ClientSession>,
        stream: ChangeStream,
        client: Option<Arc<Client>>,
    ) -> Arc<Self> {
        let (gateway, session, (followed, heard, renewing)) =
            (Arc::clone(gateway), Arc::clone(session), Default::default());
        Arc::new(Self { gateway, session, stream, followed, client, heard, renewing })
    }

    /// From now on the client is told, for as long as this is kept.
    pub(super) fn open(self: &Arc<Self>) {
        let this: Weak<dyn Subscriber> = Arc::<Self>::downgrade(self);
        let audiences = [&*self.gateway.shared.audience, self.session.audience()];
        self.heard.get_or_init(|| audiences.map(|audience| audience.0.add(this.clone())));
    }

    pub(super) async fn follow(&self, uri: &str, caller: &Arc<Caller>) -> Result<(), Response> {
        let has_room = |all: &HashMap<_, _>| all.len() < MAX_FOLLOWED || all.contains_key(uri);
        has_room(&lock(&self.followed)).then_some(()).ok_or_else(too_many)?;
        let subscription = self.subscribe(uri, caller, None).await?;
        let mut followed = lock(&self.followed);
        // Others may have been made meanwhile.
        has_room(&followed)
            .then(|| drop(followed.insert(uri.to_owned(), subscription)))
            .ok_or_else(too_many)
    }

    pub(super) fn unfollow(&self, uri: &str) {
        lock(&self.followed).remove(uri);
    }

    /// The guard decides, unless it has for this very server: `cleared`.
    async fn subscribe(
        &self,
        uri: &str,
        caller: &Arc<Caller>,
        cleared: Option<Weak<Connected>>,
    ) -> Result<Subscription, Response> {
        let routes = self.gateway.routes();
        let found =
            routes.find_uri(uri).and_then(|(route, own)| Some((route, own, route.upstream()?)));
        let Some((route, own, connected)) = found else {
            return Err(routes.unrouted.refuse(caller, "resources/subscribe", NO_SERVER).await);
        };
        let upstream =
            self.session.handle(route, connected)?.supervisor.awaited().await.upstream()?;
        let watch = match cleared.filter(|cleared| cleared.as_ptr() == Arc::as_ptr(connected)) {
            Some(_) => upstream.watch(&own).await?,
            None => route.server.watch(caller, &upstream, &own).await?,
        };
        Ok(Subscription { caller: Arc::clone(caller), upstream: Arc::downgrade(connected), watch })
    }

    /// The subscriptions whose server has restarted, or was replaced by a reload.
    fn outdated(&self) -> Vec<(String, Arc<Caller>, Weak<Connected>)> {
        let (routes, followed) = (self.gateway.routes(), lock(&self.followed));
        let outdated = followed.iter().filter(|(uri, held)| {
            let now = routes.find_uri(uri).and_then(|(route, _)| route.upstream());
            now.is_some_and(|now| {
                held.upstream.as_ptr() != Arc::as_ptr(now) || !held.watch.is_live()
            })
        });
        outdated
            .map(|(uri, held)| (uri.clone(), Arc::clone(&held.caller), held.upstream.clone()))
            .collect()
    }

    async fn renew(&self) {
        for (uri, caller, upstream) in self.outdated() {
            let renewed = self.subscribe(&uri, &caller, Some(upstream)).await;
            let mut followed = lock(&self.followed);
            match renewed {
                Ok(new) => drop(followed.entry(uri).and_modify(|old| *old = new)),
                // The server is down, and its start will bring another try.
                Err(error) if error.error_code() == Some(INTERNAL_ERROR) => {}
                Err(_) => {
                    tracing::warn!(
                        "a subscription has ended: it was refused when it was made again"
                    );
                    followed.remove(&uri);
                }
            }
        }
    }

    /// A subscription was cleared once, and the policy may have changed since.
    fn may_hear_of(&self, uri: &str) -> Option<()> {
        let (caller, upstream) = lock(&self.followed)
            .get(uri)
            .map(|it| (Arc::clone(&it.caller), it.upstream.clone()))?;
        let routes = self.gateway.routes();
        let (route, own) = routes.find_uri(uri)?;
        let calls = route.server.calls(&caller);
        (upstream.as_ptr() == Arc::as_ptr(route.upstream()?)
            && calls.guard().could_run(&calls.resource(&own)))
        .then_some(())
    }

    fn is_ready(&self) -> bool {
        self.client.as_ref().is_none_or(|client| client.ready.initialized())
    }
}

impl Subscriber for ResourceSubscriptions {
    fn changed(&self, change: &Request) {
        let is_wanted = match &*change.method {
            RESOURCE_UPDATED => {
                change.params.get("uri").as_str().and_then(|uri| self.may_hear_of(&uri)).is_some()
            }
            _ => self.is_ready() && self.stream.wants(change),
        };
        if is_wanted {
            self.stream.send(change.clone());
        }
    }

    fn all_changed(self: Arc<Self>) {
        if self.is_ready() {
            self.stream.send_all_lists();
        }
        if !lock(&self.followed).is_empty() {
            tokio::spawn(async move {
                let _one_at_a_time = self.renewing.lock().await;
                self.renew().await;
            });
        }
    }
}
