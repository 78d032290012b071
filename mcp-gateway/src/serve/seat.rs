//! One session's place at the gateway, with the servers that it has to itself.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use rmcp::{Peer, RoleServer};
use tokio::sync::SetOnce;

use super::{
    changes::{Changes, Sorter},
    keeper::{Job, Keeper, PATIENCE, Purpose, State},
    route::{Connected, Route},
};
use crate::{
    Error,
    forward::{Forwarder, Relay},
    lock,
    upstream::{Children, Greeting, Launcher},
};

pub(super) struct Seat {
    greeting: Greeting,
    client: Peer<RoleServer>,
    children: Children,
    /// Set once the client's handshake is over, and it may be sent things.
    pub(super) ready: Arc<SetOnce<()>>,
    /// What its own servers announce.
    pub(super) changes: Changes,
    own: Mutex<HashMap<String, Line>>,
}

/// A session's way to one server.
#[derive(Clone)]
pub(super) struct Line {
    pub(super) keeper: Arc<Keeper>,
    /// `None` when the server is shared.
    relay: Option<Arc<Relay>>,
}

impl Seat {
    pub(super) fn new(greeting: Greeting, client: Peer<RoleServer>, children: Children) -> Self {
        let (ready, own) = Default::default();
        Self { greeting, client, children, ready, changes: Changes::new(), own }
    }

    /// The line to a server of its own that is running already.
    pub(super) fn open_line(&self, server: &str) -> Option<Line> {
        lock(&self.own).get(server).filter(|line| line.is_current()).cloned()
    }

    /// Starts the server, if each session has its own and this one has none yet.
    pub(super) fn line(&self, route: &Route, upstream: &Connected) -> Result<Line, Error> {
        let Some(most) = upstream.plan.per_session else { return Ok(Line::shared(upstream)) };
        let mut own = lock(&self.own);
        // A reload ends the servers that it changes, and their successors' names are the same.
        own.retain(|_, line| line.is_current());
        if let Some(line) = own.get(&route.name) {
            return Ok(line.clone());
        }
        let free = Arc::clone(&upstream.free_sessions);
        let Ok(permit) = free.try_acquire_owned() else {
            tracing::warn!(
                "`{}` is not started for a session: `max_sessions` is {most}",
                route.name
            );
            return Err(Error::Crowded(most));
        };
        let (client, era) = (self.client.clone(), self.greeting.era());
        let relay = Some(Arc::new(Relay::to(client, era, Arc::clone(&self.ready))));
        let (prefix, changes) = (route.prefix.clone(), self.changes.clone());
        let sorter = Arc::new(Sorter { prefix, changes: changes.clone(), owner: relay.clone() });
        let job = Job {
            name: route.name.clone(),
            launcher: Launcher::new(upstream.plan.endpoint.clone(), self.children.clone(), sorter),
            greeting: self.greeting.clone(),
            purpose: Purpose::Session(permit),
            changes,
        };
        let keeper = Keeper::start(job, upstream.keeper.stop_token().child_token());
        let line = Line { keeper: Arc::new(keeper), relay };
        own.insert(route.name.clone(), line.clone());
        Ok(line)
    }
}

impl Line {
    pub(super) fn shared(upstream: &Connected) -> Self {
        Self { keeper: Arc::clone(&upstream.keeper), relay: None }
    }

    fn is_current(&self) -> bool {
        !self.keeper.stop_token().is_cancelled()
    }

    /// The handler to put behind the route's binding.
    pub(super) fn forwarder(&self, route: &Route, state: &State) -> Forwarder {
        // Another session's server, or this one after a restart, may use the same task ids.
        let serial = format!("{}_", state.serial);
        Forwarder {
            pins: route.pins.clone(),
            task_prefix: route.prefix.name(&serial),
            patience: Some(PATIENCE),
            ..Forwarder::new(state.upstream(), self.relay.clone())
        }
    }
}
