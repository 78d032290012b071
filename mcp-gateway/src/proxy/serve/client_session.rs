//! One session's place at the gateway, with the servers that it has to itself.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use super::{
    notifications::Audience,
    routes::{Connected, Routes, ServerRoute, Surroundings, Target},
};
use crate::{
    error::Error,
    protocol::message::Request,
    proxy::{backend::Backend, forward::Forwarder, guarded::Proxy, relay::Relay},
    sync::{is_anonymous, lock},
    transport::client::Context,
    upstream::supervisor::{Job, Purpose, Supervisor},
};

/// How long a server has for a request that no safeguard times.
const PATIENCE: Duration = Duration::from_secs(30);

pub(super) struct ClientSession {
    /// Of the request that opened it.
    opener: Context,
    /// Its audience is for what its own servers announce.
    surroundings: Surroundings,
    own: Mutex<HashMap<String, UpstreamHandle>>,
}

/// A session's way to one server.
#[derive(Clone)]
pub(super) struct UpstreamHandle {
    pub(super) supervisor: Arc<Supervisor>,
    /// `None` when the server is shared.
    relay: Option<Arc<Relay>>,
}

impl ClientSession {
    pub(super) fn new(opener: &Context, shared: &Surroundings) -> Arc<Self> {
        let surroundings = Surroundings { audience: Arc::default(), ..shared.clone() };
        Arc::new(Self { opener: opener.clone(), surroundings, own: Mutex::default() })
    }

    pub(super) fn audience(&self) -> &Audience {
        &self.surroundings.audience
    }

    /// Passes a notification to each server of its own that it is for. Says whether there was one.
    pub(super) fn notify_own(&self, notification: &Request) -> bool {
        let own: Vec<_> = lock(&self.own).values().cloned().collect();
        let passed = own.iter().filter(|handle| {
            let running = handle.relay.as_ref().zip(handle.supervisor.state().upstream().ok());
            running.is_some_and(|(relay, upstream)| relay.pass_on(&upstream, notification))
        });
        passed.count() > 0
    }

    /// Starts the server, if each session has its own and this one has none yet.
    pub(super) fn handle(
        &self,
        route: &ServerRoute,
        upstream: &Connected,
    ) -> Result<UpstreamHandle, Error> {
        let Some(limits) = upstream.plan.per_session else {
            return Ok(UpstreamHandle {
                supervisor: Arc::clone(&upstream.supervisor),
                relay: None,
            });
        };
        let (mut own, name) = (lock(&self.own), route.server.name());
        // A reload ends the servers that it changes, and their successors' names are the same.
        own.retain(|_, handle| !handle.supervisor.stop_token().is_cancelled());
        if let Some(handle) = own.get(name) {
            return Ok(handle.clone());
        }
        let Context { caller, client, greeting, .. } = &self.opener;
        let most = if is_anonymous(caller) { usize::MAX } else { limits.for_each };
        let shares = || {
            let any =
                upstream.sessions.take(1, limits.in_all).ok_or(Error::Crowded(limits.in_all))?;
            Ok([
                any,
                upstream
                    .sessions_of_each
                    .of(&caller.principal())
                    .take(1, most)
                    .ok_or(Error::CrowdedByCaller(most))?,
            ])
        };
        let shares = shares().inspect_err(|error: &Error| {
            tracing::warn!("`{name}` is not started for a session: {error}")
        })?;
        let relay = Some(Relay::new(Arc::clone(client), route.server.guarded.is_observing()));
        let job = Job {
            launcher: self.surroundings.launcher(
                name,
                &route.prefix,
                &upstream.plan,
                &upstream.contact,
                relay.clone(),
            ),
            greeting: (**greeting).clone(),
            purpose: Purpose::Session(shares),
        };
        let supervisor =
            Arc::new(Supervisor::start(job, upstream.supervisor.stop_token().child_token()));
        upstream.note_session_server(&supervisor);
        Ok(own
            .entry(name.to_owned())
            .insert_entry(UpstreamHandle { supervisor, relay })
            .get()
            .clone())
    }

    /// The way to a route's server, which is waited for if it is starting. Without a route, the
    /// request is refused and recorded.
    pub(super) async fn proxy<'p>(
        &self,
        routes: &'p Routes,
        route: Option<&'p ServerRoute>,
        context: &'p Context,
    ) -> Proxy<'p> {
        let backend = match route.map(|route| (route, &route.target)) {
            None => Backend::Nothing,
            Some((_, Target::Manifest(manifest))) => Backend::Manifest(manifest.clone()),
            Some((route, Target::Upstream(upstream))) => {
                self.forwarder(route, upstream).await.map_or_else(Backend::Down, Backend::Upstream)
            }
        };
        let server = route.map_or(&routes.unrouted, |route| &route.server);
        Proxy { server, backend, context, generation: &routes.generation, patience: Some(PATIENCE) }
    }

    async fn forwarder(
        &self,
        route: &ServerRoute,
        upstream: &Connected,
    ) -> Result<Forwarder, Error> {
        let UpstreamHandle { supervisor, relay } = self.handle(route, upstream)?;
        let upstream = supervisor.awaited().await.upstream()?;
        // Another session's server, or this one after a restart, may use the same task ids.
        let task_prefix = route.prefix.name(&format!("{}_", upstream.serial()));
        Ok(Forwarder { upstream, relay, task_prefix })
    }
}
