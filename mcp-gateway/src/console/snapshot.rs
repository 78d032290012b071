//! The policy and the servers that the console shows.

use std::{sync::Arc, time::SystemTime};

use policy_guard::Guard;

use crate::{
    protocol::tool::{Tool, ToolList},
    proxy::server::ProxiedServer,
};

/// The policy and the servers, as they are now.
#[derive(Clone)]
pub struct ConsoleSnapshot {
    /// Holds the policy. The console runs nothing through it.
    pub guard: Guard,
    /// Gives the servers, in the order to show them. A gateway asks each one, so this blocks.
    pub servers: Arc<dyn Fn() -> Vec<Listing> + Send + Sync>,
    /// Whether this is a running gateway's, and not only what files say.
    pub is_live: bool,
}

/// One server and its tools.
#[derive(Clone)]
pub struct Listing {
    pub(super) server: Arc<ProxiedServer>,
    pub(super) standing: Standing,
    pub(super) last_contact: Option<SystemTime>,
    pub(super) tools: Vec<Offer>,
}

#[derive(Clone)]
pub(crate) enum Standing {
    /// It has just answered.
    Up,
    Starting,
    /// The gateway still offers its tools.
    Failing(String),
    Down(String),
    /// A program that each session starts for itself, and how many have it running.
    PerSession(usize),
    /// A manifest, which has no connection.
    OnDemand,
    Unchecked,
}

#[derive(Clone)]
pub(super) struct Offer {
    pub(super) action: String,
    /// What clients call it. `None` if another tool was given its name.
    pub(super) name: Option<String>,
    pub(super) tool: Arc<Tool>,
    /// How it differs from its pin.
    pub(super) difference: Option<&'static str>,
}

impl ConsoleSnapshot {
    /// Whether every call runs. A console by itself takes the guards to enforce.
    pub(super) fn is_observing(&self) -> bool {
        self.is_live && self.guard.mode() == policy_guard::Mode::Observe
    }
}

impl Listing {
    /// A server that is not started.
    pub fn from_catalog(server: &Arc<ProxiedServer>, catalog: &ToolList) -> Self {
        let prefixed = |name: &str| format!("{}__{name}", server.name());
        Self::new(server, Standing::Unchecked, None, catalog.tools(), prefixed)
    }

    pub(crate) fn new(
        server: &Arc<ProxiedServer>,
        standing: Standing,
        last_contact: Option<SystemTime>,
        tools: &[Arc<Tool>],
        prefixed: impl Fn(&str) -> String,
    ) -> Self {
        let offer = |tool: &Arc<Tool>| Offer {
            action: server.guarded.actions.of(&tool.name),
            name: server.shown_name(&tool.name).map(&prefixed),
            tool: Arc::clone(tool),
            difference: server.pin_difference(tool),
        };
        let tools = tools.iter().map(offer).collect();
        Self { server: Arc::clone(server), standing, last_contact, tools }
    }

    pub(super) fn name(&self) -> &str {
        self.server.name()
    }

    pub(super) fn withheld(&self) -> usize {
        self.tools.iter().filter(|it| it.difference.is_some() || it.name.is_none()).count()
    }
}

impl Standing {
    /// A word, and the verdict whose colour fits it.
    pub(super) fn badge(&self) -> (&'static str, &'static str) {
        match self {
            Self::Up => ("up", "allow"),
            Self::Starting => ("starting", "ask"),
            Self::Failing(_) => ("failing", "deny"),
            Self::Down(_) => ("down", "deny"),
            Self::PerSession(0) => ("not running", ""),
            Self::PerSession(_) => ("started", "read-only"),
            Self::OnDemand => ("runs on each call", "read-only"),
            Self::Unchecked => ("health unknown", ""),
        }
    }

    pub(super) fn detail(&self) -> Option<String> {
        match self {
            Self::Failing(cause) | Self::Down(cause) => Some(cause.clone()),
            Self::PerSession(count) => {
                Some(format!("Each session starts its own. Running now: {count}."))
            }
            _ => None,
        }
    }

    /// Whether the gateway leaves its tools out of lists and searches.
    pub(super) fn is_unavailable(&self) -> bool {
        matches!(self, Self::Starting | Self::Down(_))
    }
}

impl Offer {
    pub(super) fn is_read_only(&self) -> bool {
        self.tool.is_read_only()
    }

    pub(super) fn description(&self) -> impl Iterator<Item = &str> {
        let lines = self.tool.description.iter().flat_map(|text| text.split('\n'));
        lines.filter(|line| !line.is_empty())
    }
}
