//! What the gateway is to serve, and how it hears of a change.

use std::{net::SocketAddr, sync::Arc};

use policy_guard::{Caller, Store};
use tokio::sync::mpsc;

use crate::{
    console::ConsoleSettings,
    proxy::{manifest::Manifest, server::ProxiedServer},
    transport::http::HttpSettings,
    upstream::endpoint::Endpoint,
};

/// What the gateway is to serve.
pub struct Plan {
    /// The servers, in the order of their lists. [`name_flaw`](crate::name_flaw) passes each name.
    pub servers: Vec<(Arc<ProxiedServer>, Source)>,
    /// Refuses and records what names no server.
    pub unrouted: Arc<ProxiedServer>,
    /// Whether clients see tools to search, inspect and invoke with, in place of the servers'.
    pub discovery: bool,
    /// What a search asks when words alone are not enough.
    pub search_model: Option<crate::search::Model>,
    /// Who is calling on stdio.
    pub local_caller: Option<Caller>,
    /// Without it, the client is on stdio.
    pub http: Option<HttpSettings>,
    /// The web console, on a listener of its own. A reload cannot start or stop it.
    pub console: Option<ConsoleSettings>,
    /// Where the metrics are served. A reload cannot change it.
    pub metrics: Option<SocketAddr>,
    /// The store that the health checks try.
    pub store: Option<Store>,
}

/// What runs a server's requests.
pub enum Source {
    /// An MCP server.
    Upstream(UpstreamPlan),
    /// Commands and HTTP requests.
    Manifest(Manifest),
}

/// How an MCP server is connected. A reload keeps the connection while this stays equal.
#[derive(Clone, PartialEq)]
pub struct UpstreamPlan {
    /// Where it is.
    pub endpoint: Endpoint,
    /// How many sessions may each have their own; `None` when all share one.
    pub per_session: Option<SessionLimits>,
    /// Whether its names are prefixed. If not, it must be the only server.
    pub is_prefixed: bool,
}

/// How many sessions may each have a server to themselves.
#[derive(Clone, Copy, PartialEq)]
pub struct SessionLimits {
    /// For all callers together.
    pub in_all: usize,
    /// For one who is authenticated.
    pub for_each: usize,
}

pub(super) enum Update {
    Plan(Box<Plan>),
    Policy,
}

/// Tells a running gateway of changes, from any thread.
#[derive(Clone)]
pub struct Remote(mpsc::UnboundedSender<Update>);

/// The gateway's end of a [`Remote`].
pub struct Updates(pub(super) mpsc::UnboundedReceiver<Update>);

impl Remote {
    /// Both ends.
    pub fn new() -> (Self, Updates) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self(sender), Updates(receiver))
    }

    /// Serves `plan` from now on, on the same address.
    pub fn replace(&self, plan: Plan) {
        let _ = self.0.send(Update::Plan(Box::new(plan)));
    }

    /// What to call after each reload of the policy.
    pub fn announcer(&self) -> impl Fn() + Send + use<> {
        let gateway = self.0.clone();
        move || drop(gateway.send(Update::Policy))
    }
}
