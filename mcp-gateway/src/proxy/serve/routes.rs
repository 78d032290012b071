//! The servers behind the gateway, as one reading of the configuration has them.

use std::sync::{Arc, Mutex, Weak};

use futures::future::join_all;

use super::{
    checkup::Checkup,
    indexes::Indexes,
    names::{Prefix, split_name, split_ui, split_uri, tool_name_flaw},
    notifications::{Audience, NotificationRouter},
    plan::{Plan, Source, UpstreamPlan},
};
use crate::{
    error::Error,
    protocol::{greeting::Greeting, tool::ToolList},
    proxy::{generation::GenerationGuard, manifest::Manifest, relay::Relay, server::ProxiedServer},
    sync::{Quota, Quotas, lock},
    transport::outbox::Outbox,
    upstream::{
        children::Children,
        contact::Contact,
        link::Launcher,
        supervisor::{Job, Purpose, State, Supervisor},
    },
};

/// What every connection to a server is made with.
#[derive(Clone)]
pub(super) struct Surroundings {
    pub(super) children: Children,
    pub(super) audience: Arc<Audience>,
    /// That of the client on stdio.
    pub(super) pace: Option<Arc<Outbox>>,
}

/// A request sees only one.
pub(super) struct Routes {
    pub(super) all: Vec<ServerRoute>,
    pub(super) unrouted: Arc<ProxiedServer>,
    pub(super) discovery: bool,
    pub(super) search_model: Option<crate::search::Model>,
    pub(super) indexes: Indexes,
    pub(super) generation: GenerationGuard,
}

pub(super) struct ServerRoute {
    pub(super) server: Arc<ProxiedServer>,
    pub(super) prefix: Prefix,
    pub(super) target: Target,
}

pub(super) enum Target {
    Upstream(Arc<Connected>),
    Manifest(Manifest),
}

/// The part of a route that outlives a reload.
pub(super) struct Connected {
    pub(super) plan: UpstreamPlan,
    /// Of the shared connection, or of the probe of a server that each session starts for itself.
    pub(super) supervisor: Arc<Supervisor>,
    pub(super) sessions: Arc<Quota>,
    pub(super) sessions_of_each: Quotas,
    /// The servers that sessions have started for themselves.
    session_servers: Mutex<Vec<Weak<Supervisor>>>,
    pub(super) contact: Arc<Contact>,
    pub(super) checkup: Checkup,
}

impl Connected {
    pub(super) fn note_session_server(&self, supervisor: &Arc<Supervisor>) {
        let mut all = lock(&self.session_servers);
        all.retain(|it| it.strong_count() > 0);
        all.push(Arc::downgrade(supervisor));
    }

    pub(super) fn session_states(&self) -> Vec<State> {
        lock(&self.session_servers).iter().filter_map(|it| Some(it.upgrade()?.state())).collect()
    }
}

impl Surroundings {
    pub(super) fn launcher(
        &self,
        name: &str,
        prefix: &Prefix,
        plan: &UpstreamPlan,
        contact: &Arc<Contact>,
        owner: Option<Arc<Relay>>,
    ) -> Launcher {
        let (Self { children, audience, pace }, name) = (self.clone(), Arc::<str>::from(name));
        let listener = NotificationRouter {
            server: Arc::clone(&name),
            prefix: prefix.clone(),
            audience,
            owner,
            pace,
        };
        Launcher {
            name,
            endpoint: plan.endpoint.clone(),
            children,
            listener: Arc::new(listener),
            contact: Arc::clone(contact),
        }
    }
}

impl Routes {
    /// Starts the servers that `earlier` does not have as they are.
    pub(super) fn new(plan: Plan, earlier: Option<&Self>, surroundings: &Surroundings) -> Self {
        let Plan { servers, unrouted, discovery, search_model, .. } = plan;
        let route = |(server, source): (Arc<ProxiedServer>, Source)| {
            let earlier = earlier.and_then(|routes| routes.named(server.name()));
            let route = ServerRoute::new(server, source, earlier, surroundings);
            route.review(discovery);
            route
        };
        let (all, (indexes, generation)) =
            (servers.into_iter().map(route).collect(), Default::default());
        Self { all, unrouted, discovery, search_model, indexes, generation }
    }

    pub(super) fn named(&self, name: &str) -> Option<&ServerRoute> {
        self.all.iter().find(|route| route.server.name() == name)
    }

    /// The one server, if it keeps its own names.
    pub(super) fn unprefixed(&self) -> Option<&ServerRoute> {
        self.all.first().filter(|route| route.prefix.0.is_none())
    }

    /// The route that a tool's, a prompt's or a task's name leads to, and the name without its prefix.
    pub(super) fn find_name<'n>(&self, name: &'n str) -> Option<(&ServerRoute, &'n str)> {
        match self.unprefixed() {
            Some(only) => Some((only, name)),
            None => split_name(name).and_then(|(server, own)| Some((self.named(server)?, own))),
        }
    }

    /// The route that a URI leads to, and the server's own URI.
    pub(super) fn find_uri(&self, uri: &str) -> Option<(&ServerRoute, String)> {
        if let Some(only) = self.unprefixed() {
            return Some((only, uri.to_owned()));
        }
        if let Some((server, own)) =
            split_uri(uri).map(|(server, own)| (server, own.to_owned())).or_else(|| split_ui(uri))
        {
            return Some((self.named(server)?, own));
        }
        let mut owners = self.ui_owners(uri);
        owners.next().filter(|_| owners.next().is_none()).map(|route| (route, uri.to_owned()))
    }

    /// The servers that have a tool which names this `ui://` resource.
    pub(super) fn ui_owners(&self, uri: &str) -> impl Iterator<Item = &ServerRoute> {
        let names_it = move |list: Arc<ToolList>| {
            list.tools().iter().any(|tool| tool.ui.iter().any(|it| it == uri))
        };
        self.all.iter().filter(move |route| route.latest_tools().is_some_and(names_it))
    }

    pub(super) async fn settled(&self) {
        let upstreams = self.all.iter().filter_map(ServerRoute::upstream);
        join_all(upstreams.map(|upstream| upstream.supervisor.settled())).await;
    }
}

impl ServerRoute {
    fn new(
        server: Arc<ProxiedServer>,
        source: Source,
        earlier: Option<&Self>,
        surroundings: &Surroundings,
    ) -> Self {
        let is_prefixed = !matches!(&source, Source::Upstream(plan) if !plan.is_prefixed);
        let prefix = Prefix(is_prefixed.then(|| server.name().into()));
        let connect = |plan: UpstreamPlan| {
            let contact = Arc::default();
            let job = Job {
                launcher: surroundings.launcher(server.name(), &prefix, &plan, &contact, None),
                greeting: Greeting::own(),
                purpose: plan.per_session.map_or(Purpose::Shared, |_| Purpose::Probe),
            };
            let supervisor = Arc::new(Supervisor::start(job, surroundings.children.stop_token()));
            Arc::new(Connected {
                plan,
                supervisor,
                sessions: Arc::default(),
                sessions_of_each: Quotas::default(),
                session_servers: Mutex::default(),
                contact,
                checkup: Checkup::default(),
            })
        };
        let target = match source {
            Source::Manifest(manifest) => Target::Manifest(manifest),
            Source::Upstream(plan) => {
                let kept = earlier.and_then(Self::upstream).filter(|it| it.plan == plan).cloned();
                Target::Upstream(kept.unwrap_or_else(|| connect(plan)))
            }
        };
        Self { server, prefix, target }
    }

    pub(super) fn upstream(&self) -> Option<&Arc<Connected>> {
        if let Target::Upstream(upstream) = &self.target { Some(upstream) } else { None }
    }

    /// A server that has never given a tool list is of no use, though it runs.
    pub(super) fn health(&self) -> Result<(), Error> {
        let Some(state) = self.upstream().map(|it| it.supervisor.state()) else { return Ok(()) };
        state.upstream()?.latest_tools().map(drop)
    }

    /// What the server last listed, pinned or not.
    pub(super) fn latest_tools(&self) -> Option<Arc<ToolList>> {
        match &self.target {
            Target::Manifest(manifest) => Some(manifest.tools()),
            Target::Upstream(upstream) => upstream.supervisor.state().latest?.latest_tools().ok(),
        }
    }

    /// Once the server has listed its tools, logs what is wrong with them.
    fn review(&self, is_discovered: bool) {
        let (server, prefix, known) =
            (Arc::clone(&self.server), self.prefix.clone(), self.latest_tools());
        let connection = self.upstream().map(|upstream| upstream.supervisor.first_connection());
        tokio::spawn(async move {
            let list = match known {
                Some(list) => list,
                None => connection?.await?.latest_tools().ok()?,
            };
            server.review(&list);
            // With discovery, a model is given these names only as text.
            (!is_discovered).then(|| warn_of_names(&server, &prefix, &list))
        });
    }
}

pub(super) fn warn_of_names(server: &ProxiedServer, prefix: &Prefix, list: &ToolList) {
    for tool in list.tools() {
        if let Some(flaw) =
            server.shown_name(&tool.name).and_then(|name| tool_name_flaw(prefix.0.as_deref(), name))
        {
            let key = server.guarded.actions.own(&tool.name);
            server
                .warnings
                .warn(format!("{flaw}: give it another with `name` under [tools.{key:?}]"));
        }
    }
}
