//! What all the sessions of a gateway share.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

use policy_guard::Principal;
use tokio::time::{Instant, sleep};

use super::{
    client_session::ClientSession,
    plan::Plan,
    routes::{Routes, Surroundings},
};
use crate::{
    sync::lock,
    transport::{client::Context, http::Health, outbox::Outbox},
    upstream::children::Children,
};

/// How long a caller without a session keeps its own servers, as an idle session does.
const IDLE: Duration = Duration::from_secs(300);

pub(super) struct Gateway {
    routes: Mutex<Arc<Routes>>,
    pub(super) shared: Surroundings,
    /// The newer era has no sessions, so each principal counts as one.
    stateless: Mutex<HashMap<Principal, (Arc<ClientSession>, Instant)>>,
}

impl Gateway {
    /// `pace` is the outbox of the client on stdio.
    pub(super) fn start(plan: Plan, children: Children, pace: Option<Arc<Outbox>>) -> Arc<Self> {
        let shared = Surroundings { children, audience: Arc::default(), pace };
        let routes = Mutex::new(Arc::new(Routes::new(plan, None, &shared)));
        let gateway = Arc::new(Self { routes, shared, stateless: Mutex::default() });
        tokio::spawn(clear_idle(Arc::downgrade(&gateway)));
        gateway
    }

    pub(super) fn routes(&self) -> Arc<Routes> {
        Arc::clone(&lock(&self.routes))
    }

    pub(super) fn replace(&self, plan: Plan) {
        let earlier = self.routes();
        let next = Routes::new(plan, Some(&earlier), &self.shared);
        *lock(&self.routes) = Arc::new(next);
        earlier.generation.end();
        // A guard writes its inventory as it is dropped.
        tokio::task::spawn_blocking(move || drop(earlier));
    }

    pub(super) fn stateless_session(&self, context: &Context) -> Arc<ClientSession> {
        let (mut sessions, now) = (lock(&self.stateless), Instant::now());
        let new = || (ClientSession::new(context, &self.shared), now);
        let (session, used) = sessions.entry(context.caller.principal()).or_insert_with(new);
        *used = now;
        Arc::clone(session)
    }

    pub(super) fn health(&self) -> Health {
        let routes = self.routes();
        let upstreams = routes.all.iter().filter(|route| route.upstream().is_some());
        let upstreams = upstreams.map(|it| (it.server.name().to_owned(), it.health().is_ok()));
        Health { upstreams: upstreams.collect(), guard: routes.unrouted.guarded.guard.clone() }
    }
}

async fn clear_idle(gateway: Weak<Gateway>) {
    loop {
        sleep(IDLE / 10).await;
        let Some(gateway) = gateway.upgrade() else { return };
        lock(&gateway.stateless).retain(|_, (session, used)| {
            if Arc::strong_count(session) > 1 {
                *used = Instant::now();
            }
            used.elapsed() < IDLE
        });
    }
}
