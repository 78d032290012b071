//! The servers behind the gateway, each with its binding.

use std::sync::Arc;

use futures::future::join_all;
use mcp_binding::{Binding, Caller, Guard, Mode};
use rmcp::model::Tool;
use tokio::sync::Semaphore;

use super::{
    Plan, Server, Source, UpstreamPlan, caller_of,
    changes::{Changes, Sorter},
    discovery::Indexes,
    keeper::{Job, Keeper, Purpose},
    names::Prefix,
    term::Term,
};
use crate::{
    Context, Error, Manifest, Pins,
    unmatched::warn_of_unmatched,
    upstream::{Children, Greeting, Launcher},
};

/// One edition of the configuration. A request sees only one.
pub(super) struct Routes {
    pub(super) guard: Guard,
    pub(super) all: Vec<Route>,
    pub(super) unrouted: Binding,
    pub(super) local_caller: Option<Caller>,
    pub(super) discovery: bool,
    pub(super) indexes: Indexes,
}

pub(super) struct Route {
    pub(super) name: String,
    pub(super) prefix: Prefix,
    pub(super) binding: Binding,
    pub(super) actions: Vec<(String, String)>,
    pub(super) pins: Option<Arc<Pins>>,
    pub(super) target: Target,
    pub(super) term: Term,
}

pub(super) enum Target {
    Upstream(Arc<Connected>),
    Manifest(Manifest),
}

/// The part of a route that outlives a reload.
pub(super) struct Connected {
    pub(super) plan: UpstreamPlan,
    /// The shared connection, or the probe of a server that each session starts for itself.
    pub(super) keeper: Arc<Keeper>,
    pub(super) free_sessions: Arc<Semaphore>,
}

impl Routes {
    /// Starts the servers that `earlier` does not have as they are.
    pub(super) fn new(
        plan: Plan,
        earlier: Option<&Self>,
        children: &Children,
        changes: &Changes,
    ) -> Self {
        let Plan { guard, servers, unrouted, local_caller, discovery, .. } = plan;
        let route = |server: Server| {
            let earlier = earlier.and_then(|routes| routes.named(&server.name));
            let route = Route::new(server, earlier, children, changes);
            route.review(&guard);
            route
        };
        let (all, indexes) = (servers.into_iter().map(route).collect(), Indexes::default());
        Self { all, guard, unrouted, local_caller, discovery, indexes }
    }

    pub(super) fn named(&self, name: &str) -> Option<&Route> {
        self.all.iter().find(|route| route.name == name)
    }

    /// The one server, if it keeps its own names.
    pub(super) fn unprefixed(&self) -> Option<&Route> {
        self.all.first().filter(|route| route.prefix.0.is_none())
    }

    /// The route that a prefixed name leads to, and the server's own name for the same thing.
    pub(super) fn find<'n>(
        &self,
        name: &'n str,
        split: fn(&str) -> Option<(&str, &str)>,
    ) -> Option<(&Route, &'n str)> {
        match self.unprefixed() {
            Some(only) => Some((only, name)),
            None => split(name).and_then(|(server, own)| Some((self.named(server)?, own))),
        }
    }

    pub(super) fn caller(&self, context: &Context) -> Option<Caller> {
        self.local_caller.clone().or_else(|| caller_of(context).ok())
    }

    pub(super) async fn settled(&self) {
        let upstreams = self.all.iter().filter_map(Route::upstream);
        join_all(upstreams.map(|upstream| upstream.keeper.settled())).await;
    }
}

impl Route {
    fn new(server: Server, earlier: Option<&Self>, children: &Children, changes: &Changes) -> Self {
        let Server { name, binding, actions, source } = server;
        let is_prefixed = !matches!(&source, Source::Upstream(plan, _) if !plan.is_prefixed);
        let prefix = Prefix(is_prefixed.then(|| name.as_str().into()));
        let connect = |plan: UpstreamPlan| {
            let sorter = Sorter { prefix: prefix.clone(), changes: changes.clone(), owner: None };
            let job = Job {
                name: name.clone(),
                launcher: Launcher::new(plan.endpoint.clone(), children.clone(), Arc::new(sorter)),
                greeting: Greeting::own(),
                purpose: plan.per_session.map_or(Purpose::Shared, |_| Purpose::Probe),
                changes: changes.clone(),
            };
            let sessions = plan.per_session.unwrap_or(0).min(Semaphore::MAX_PERMITS);
            let keeper = Arc::new(Keeper::start(job, children.stop_token()));
            Arc::new(Connected { plan, keeper, free_sessions: Semaphore::new(sessions).into() })
        };
        let (target, pins) = match source {
            Source::Manifest(manifest) => (Target::Manifest(manifest), None),
            Source::Upstream(plan, pins) => {
                let kept = earlier.and_then(Self::upstream).filter(|it| it.plan == plan).cloned();
                (Target::Upstream(kept.unwrap_or_else(|| connect(plan))), pins.map(Arc::new))
            }
        };
        Self { name, prefix, binding, actions, pins, target, term: Term::default() }
    }

    pub(super) fn upstream(&self) -> Option<&Arc<Connected>> {
        if let Target::Upstream(upstream) = &self.target { Some(upstream) } else { None }
    }

    pub(super) fn health(&self) -> Result<(), Error> {
        self.upstream().map_or(Ok(()), |upstream| upstream.keeper.state().health)
    }

    /// What the server last listed, pinned or not.
    pub(super) fn latest_tools(&self) -> Option<Arc<[Tool]>> {
        match &self.target {
            Target::Manifest(manifest) => Some(manifest.tools().into()),
            Target::Upstream(upstream) => upstream.keeper.state().latest?.latest_tools(),
        }
    }

    /// Once the server has listed its tools, logs those off their pins and rules that match none.
    fn review(&self, guard: &Guard) {
        let policy = (guard.mode() != Mode::Observe).then(|| guard.policy());
        let (name, actions, pins) = (self.name.clone(), self.actions.clone(), self.pins.clone());
        let connection = self.upstream().map(|upstream| upstream.keeper.first_connection());
        let known = self.latest_tools();
        tokio::spawn(async move {
            let tools = match known {
                Some(tools) => tools,
                None => connection?.await?.latest_tools()?,
            };
            if let Some(pins) = pins {
                for tool in tools.iter() {
                    pins.admits(tool);
                }
            }
            policy.map(|policy| warn_of_unmatched(&policy, &actions, &name, &tools))
        });
    }
}
