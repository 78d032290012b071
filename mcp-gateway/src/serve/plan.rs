//! What the gateway is to serve, and how it hears of a change.

use std::sync::Arc;

use axum::http::request::Parts;
use mcp_binding::{Binding, Caller, Guard};
use rmcp::{RoleServer, service::RequestContext};
use tokio::sync::mpsc;

use crate::{ConsoleSettings, Endpoint, HttpSettings, Manifest, Pins};

/// What the gateway is to serve.
pub struct Plan {
    /// The guard behind every binding.
    pub guard: Guard,
    /// The servers, in the order of their lists.
    pub servers: Vec<Server>,
    /// Refuses and records what names no server.
    pub unrouted: Binding,
    /// Whether clients see tools to search, inspect and invoke with, in place of the servers'.
    pub discovery: bool,
    /// Who is calling on stdio.
    pub local_caller: Option<Caller>,
    /// Without it, the client is on stdio.
    pub http: Option<HttpSettings>,
    /// The web console, on a listener of its own. A reload cannot start or stop it.
    pub console: Option<ConsoleSettings>,
}

/// One server behind the gateway.
pub struct Server {
    /// Its name in actions, for which [`name_flaw`](super::name_flaw) finds nothing.
    pub name: String,
    /// Decides each of its requests.
    pub binding: Binding,
    /// Tools, by name or pattern, that the binding decides as another action.
    pub actions: Vec<(String, String)>,
    /// What runs them.
    pub source: Source,
}

/// What runs a server's requests.
#[expect(clippy::large_enum_variant, reason = "there is one for each configured server")]
pub enum Source {
    /// An MCP server, with the catalog that it is pinned to.
    Upstream(UpstreamPlan, Option<Pins>),
    /// Commands and HTTP requests.
    Manifest(Manifest),
}

/// How an MCP server is connected. A reload keeps the connection while this stays equal.
#[derive(Clone, PartialEq)]
pub struct UpstreamPlan {
    /// Where it is.
    pub endpoint: Endpoint,
    /// How many sessions may each have their own; `None` when all share one.
    pub per_session: Option<usize>,
    /// Whether its names are prefixed. If not, it must be the only server.
    pub is_prefixed: bool,
}

/// Who sent a request over HTTP, for a binding's identity function.
///
/// # Errors
/// When the request did not come through the gateway's authentication.
pub fn caller_of(context: &RequestContext<RoleServer>) -> Result<Caller, &'static str> {
    let parts = context.extensions.get::<Parts>();
    let caller = parts.and_then(|parts| parts.extensions.get::<Arc<Caller>>());
    caller.map(|caller| Caller::clone(caller)).ok_or("the request was not authenticated")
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
