//! The policy and the servers that the console shows.

use std::sync::Arc;

use mcp_calls::Actions;
use policy_guard::{Guard, Hints};

use crate::protocol::tool::{Tool, ToolList};

/// The policy and the servers, as they are now.
#[derive(Clone)]
pub struct ConsoleSnapshot {
    /// Holds the policy. The console runs nothing through it.
    pub guard: Guard,
    /// The servers, in the order to show them.
    pub servers: Vec<Listing>,
    /// Whether this is a running gateway's, and not only what files say.
    pub is_live: bool,
}

/// One server and its tools.
#[derive(Clone)]
pub struct Listing {
    pub(super) name: String,
    pub(super) standing: Standing,
    pub(super) tools: Vec<Offer>,
}

#[derive(Clone)]
pub(crate) enum Standing {
    Up,
    Starting,
    Down(String),
    /// A manifest, which has no connection.
    OnDemand,
    Unchecked,
}

#[derive(Clone)]
pub(super) struct Offer {
    pub(super) action: String,
    pub(super) tool: Arc<Tool>,
    /// How it differs from its pin.
    pub(super) difference: Option<&'static str>,
}

impl Listing {
    /// A server that is not started.
    pub fn from_catalog(actions: &Actions, catalog: &ToolList) -> Self {
        Self::new(actions, Standing::Unchecked, catalog, |_| None)
    }

    pub(crate) fn new(
        actions: &Actions,
        standing: Standing,
        list: &ToolList,
        difference: impl Fn(&Tool) -> Option<&'static str>,
    ) -> Self {
        let offer = |tool: &Arc<Tool>| Offer {
            action: actions.of(&tool.name),
            tool: Arc::clone(tool),
            difference: difference(tool),
        };
        Self {
            name: actions.server().to_owned(),
            standing,
            tools: list.tools().iter().map(offer).collect(),
        }
    }
}

impl Standing {
    /// A word, and the verdict whose colour fits it.
    pub(super) fn badge(&self) -> (&'static str, &'static str) {
        match self {
            Self::Up => ("up", "allow"),
            Self::Starting => ("starting", "ask"),
            Self::Down(_) => ("down", "deny"),
            Self::OnDemand => ("runs on each call", "read-only"),
            Self::Unchecked => ("health unknown", ""),
        }
    }
}

impl Offer {
    pub(super) fn is_read_only(&self) -> bool {
        self.tool.is_read_only()
    }

    pub(super) fn hints(&self) -> Hints {
        self.tool.hints()
    }

    pub(super) fn description(&self) -> impl Iterator<Item = &str> {
        let lines = self.tool.description.iter().flat_map(|text| text.split('\n'));
        lines.filter(|line| !line.is_empty())
    }
}
