//! The resources that one client follows, kept in step with the policy and the configuration.

#![expect(deprecated, reason = "the binding decides a subscription of either era this way")]

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock, Weak},
};

use policy_guard::Invocation;
use rmcp::{
    ErrorData, ServerHandler,
    model::{ErrorCode, SubscribeRequestParams},
};

use super::{
    changes::{Change, Feed},
    dispatch::refuse,
    gateway::Gateway,
    keeper::{Following, Keeper},
    names::split_uri,
    route::{Connected, Route, Routes},
    seat::Seat,
};
use crate::{Context, lock};

/// For one session, or one `subscriptions/listen`.
const MAX_FOLLOWED: usize = 1_000;

/// By the URI that the client knows.
pub(super) type Followed = Arc<Mutex<HashMap<String, Subscription>>>;

pub(super) struct Subscription {
    /// Of the request that asked for it, which says who that was.
    context: Context,
    upstream: Weak<Connected>,
    _following: Following,
}

impl Subscription {
    fn is_to(&self, upstream: &Arc<Connected>) -> bool {
        self.upstream.as_ptr() == Arc::as_ptr(upstream)
    }
}

pub(super) struct Follower {
    pub(super) gateway: Arc<Gateway>,
    pub(super) seat: Arc<Seat>,
    pub(super) followed: Followed,
}

impl Follower {
    pub(super) fn feed(&self) -> Feed {
        self.gateway.changes.feed(&self.seat.changes)
    }

    pub(super) async fn follow(&self, uri: &str, context: &Context) -> Result<(), ErrorData> {
        require_room(&lock(&self.followed), uri)?;
        let subscription = self.subscribe(uri, context).await?;
        let mut followed = lock(&self.followed);
        // Others may have been made meanwhile.
        require_room(&followed, uri)?;
        followed.insert(uri.to_owned(), subscription);
        Ok(())
    }

    /// The next change that this client may hear of.
    pub(super) async fn next(&self, feed: &mut Feed) -> Option<Change> {
        loop {
            match feed.next().await? {
                Change::Resource(uri) if !self.may_hear_of(&uri) => {}
                change => return Some(change),
            }
        }
    }

    /// Subscribes anew wherever a reload has replaced the server, for as long as `feed` lasts.
    pub(super) async fn renew(&self, mut feed: Feed) {
        while let Some(change) = feed.next().await {
            if change != Change::AllLists {
                continue;
            }
            for (uri, context) in self.outdated() {
                let renewed = self.subscribe(&uri, &context).await;
                let mut followed = lock(&self.followed);
                match renewed {
                    Ok(new) => drop(followed.entry(uri).and_modify(|old| *old = new)),
                    // The server is down, and its start will bring another try.
                    Err(error) if error.code == ErrorCode::INTERNAL_ERROR => {}
                    Err(_) => drop(followed.remove(&uri)),
                }
            }
        }
    }

    fn outdated(&self) -> Vec<(String, Context)> {
        let (routes, followed) = (self.gateway.routes(), lock(&self.followed));
        let outdated = followed.iter().filter(|(uri, subscription)| {
            find(&routes, uri).is_some_and(|(_, _, upstream)| !subscription.is_to(upstream))
        });
        outdated.map(|(uri, subscription)| (uri.clone(), subscription.context.clone())).collect()
    }

    /// A subscription was cleared once, and the policy may have changed since.
    fn may_hear_of(&self, uri: &str) -> bool {
        let (routes, followed) = (self.gateway.routes(), lock(&self.followed));
        let Some((held, (route, own, upstream))) = followed.get(uri).zip(find(&routes, uri)) else {
            return false;
        };
        let read = Invocation::new(format!("{}.resources/read", route.name));
        let read = read.scope("read").resource(own);
        let caller = routes.caller(&held.context).filter(|_| held.is_to(upstream));
        caller.is_some_and(|caller| routes.guard.could_run(&read.caller(caller)))
    }

    async fn subscribe(&self, uri: &str, context: &Context) -> Result<Subscription, ErrorData> {
        let routes = self.gateway.routes();
        let Some((route, own, upstream)) = find(&routes, uri) else {
            return Err(refuse(&routes, "resources/subscribe", context).await);
        };
        let (keeper, cleared) = (self.seat.line(route, upstream)?.keeper, Arc::default());
        let guarded = route.binding.wrap(Subscriber { keeper, cleared: Arc::clone(&cleared) });
        guarded.subscribe(SubscribeRequestParams::new(own), context.clone()).await?;
        drop(guarded);
        let following = Arc::into_inner(cleared).and_then(OnceLock::into_inner);
        Ok(Subscription {
            context: context.clone(),
            upstream: Arc::downgrade(upstream),
            _following: following.ok_or(crate::Error::Stopped)?,
        })
    }
}

fn require_room(followed: &HashMap<String, Subscription>, uri: &str) -> Result<(), ErrorData> {
    if followed.len() < MAX_FOLLOWED || followed.contains_key(uri) {
        return Ok(());
    }
    let message = format!("gavel: a client follows at most {MAX_FOLLOWED} resources");
    Err(ErrorData::invalid_request(message, None))
}

/// The route that has this resource, its own URI for it, and its server.
fn find<'r>(routes: &'r Routes, uri: &'r str) -> Option<(&'r Route, &'r str, &'r Arc<Connected>)> {
    let (route, own) = routes.find(uri, split_uri)?;
    Some((route, own, route.upstream()?))
}

/// Runs a subscription that the binding has cleared.
struct Subscriber {
    keeper: Arc<Keeper>,
    cleared: Arc<OnceLock<Following>>,
}

impl ServerHandler for Subscriber {
    async fn subscribe(&self, own: SubscribeRequestParams, _: Context) -> Result<(), ErrorData> {
        let _ = self.cleared.set(self.keeper.follow(&own.uri).await?);
        Ok(())
    }
}
