//! The policy and the servers that the console shows.

use policy_guard::{Guard, Hints};
use rmcp::model::{ListToolsResult, Tool};
use serde::Deserialize;
use serde_json::Value;

use crate::{Pins, unmatched::action_of};

/// The policy and the servers, as they are now.
#[derive(Clone)]
pub struct Scene {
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
    pub(super) tool: Tool,
    /// How it differs from its pin.
    pub(super) difference: Option<&'static str>,
}

impl Listing {
    /// A server that is not started. `actions` are tools, by name or pattern, with their actions.
    ///
    /// # Errors
    /// When `catalog` is no `tools/list` result.
    pub fn from_catalog(
        name: &str,
        catalog: Option<&Value>,
        actions: &[(String, String)],
    ) -> serde_json::Result<Self> {
        let listed = catalog.map(ListToolsResult::deserialize).transpose()?.unwrap_or_default();
        Ok(Self::new(name, Standing::Unchecked, &listed.tools, actions, None))
    }

    pub(crate) fn new(
        name: &str,
        standing: Standing,
        tools: &[Tool],
        actions: &[(String, String)],
        pins: Option<&Pins>,
    ) -> Self {
        let offer = |tool: &Tool| Offer {
            action: action_of(actions, name, &tool.name),
            tool: tool.clone(),
            difference: pins.and_then(|pins| pins.difference(tool)),
        };
        Self { name: name.to_owned(), standing, tools: tools.iter().map(offer).collect() }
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
        self.tool.annotations.as_ref().and_then(|it| it.read_only_hint) == Some(true)
    }

    pub(super) fn hints(&self) -> Hints {
        let given = self.tool.annotations.clone().unwrap_or_default();
        Hints::new()
            .read_only(given.read_only_hint)
            .destructive(given.destructive_hint)
            .idempotent(given.idempotent_hint)
            .open_world(given.open_world_hint)
    }

    pub(super) fn description(&self) -> impl Iterator<Item = &str> {
        let lines = self.tool.description.iter().flat_map(|text| text.split('\n'));
        lines.filter(|line| !line.is_empty())
    }
}
