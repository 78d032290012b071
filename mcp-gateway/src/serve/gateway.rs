//! What all the sessions of a gateway share.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
    time::Duration,
};

use policy_guard::Principal;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::{Plan, changes::Changes, route::Routes, seat::Seat};
use crate::{http::Health, lock, upstream::Children};

/// How long a caller without a session keeps its own servers, as rmcp keeps an idle session.
const IDLE: Duration = Duration::from_secs(300);

pub(super) struct Gateway {
    routes: Mutex<Arc<Routes>>,
    pub(super) children: Children,
    pub(super) changes: Changes,
    /// No more requests will come, so streams that only wait should end.
    pub(super) closing: CancellationToken,
    /// The newer era has no sessions, so over HTTP each principal counts as one.
    seats: Mutex<HashMap<Principal, (Arc<Seat>, Instant)>>,
}

impl Gateway {
    pub(super) fn start(plan: Plan, children: Children, closing: CancellationToken) -> Arc<Self> {
        let changes = Changes::new();
        let routes = Mutex::new(Arc::new(Routes::new(plan, None, &children, &changes)));
        let gateway =
            Arc::new(Self { routes, children, changes, closing, seats: Mutex::default() });
        tokio::spawn(clear_idle_seats(Arc::downgrade(&gateway)));
        gateway
    }

    pub(super) fn routes(&self) -> Arc<Routes> {
        Arc::clone(&lock(&self.routes))
    }

    pub(super) fn replace(&self, plan: Plan) {
        let earlier = self.routes();
        let next = Routes::new(plan, Some(&earlier), &self.children, &self.changes);
        *lock(&self.routes) = Arc::new(next);
        earlier.all.iter().for_each(|route| route.term.end());
        // A guard writes its inventory as it is dropped.
        tokio::task::spawn_blocking(move || drop(earlier));
    }

    pub(super) fn seat_of(&self, principal: Principal, new: impl FnOnce() -> Seat) -> Arc<Seat> {
        let mut seats = lock(&self.seats);
        let now = Instant::now();
        let (seat, used) = seats.entry(principal).or_insert_with(|| (Arc::new(new()), now));
        *used = now;
        Arc::clone(seat)
    }

    pub(super) fn health(&self) -> Health {
        let routes = self.routes();
        let upstreams = || routes.all.iter().filter(|route| route.upstream().is_some());
        let up = upstreams().filter(|route| route.health().is_ok()).count();
        Health { upstreams: upstreams().count(), up }
    }
}

async fn clear_idle_seats(gateway: Weak<Gateway>) {
    loop {
        sleep(IDLE / 10).await;
        let Some(gateway) = gateway.upgrade() else { return };
        lock(&gateway.seats).retain(|_, (seat, used)| {
            if Arc::strong_count(seat) > 1 {
                *used = Instant::now();
            }
            used.elapsed() < IDLE
        });
    }
}
