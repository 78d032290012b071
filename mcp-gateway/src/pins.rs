//! A server's tools as they were reviewed.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Mutex,
};

use rmcp::model::{ListToolsResult, Tool};
use serde::Deserialize;
use serde_json::Value;

use crate::lock;

/// Keeps a server that invents names from filling the log.
const MAX_REPORTED: usize = 1_000;

/// A server's tools as they were reviewed. One that differs from them is withheld.
pub struct Pins {
    server: String,
    tools: HashMap<String, Tool>,
    only_reports: bool,
    reported: Mutex<BTreeMap<String, &'static str>>,
}

impl Pins {
    /// Reads what `gavel tools` printed. With `only_reports`, nothing is withheld.
    ///
    /// # Errors
    /// When `catalog` is no `tools/list` result.
    pub fn new(server: &str, catalog: &Value, only_reports: bool) -> serde_json::Result<Self> {
        let tools = ListToolsResult::deserialize(catalog)?.tools;
        let tools = tools.into_iter().rev().map(|tool| (tool.name.to_string(), tool)).collect();
        Ok(Self { server: server.to_owned(), tools, only_reports, reported: Mutex::default() })
    }

    /// How `tool` differs from its pin, as a clause.
    pub fn difference(&self, tool: &Tool) -> Option<&'static str> {
        let Some(pin) = self.tools.get(&*tool.name) else {
            return Some("it is not in the catalog");
        };
        let parts = [
            (pin.description == tool.description, "its description has changed"),
            (pin.title == tool.title, "its title has changed"),
            (pin.input_schema == tool.input_schema, "its input schema has changed"),
            (pin.output_schema == tool.output_schema, "its output schema has changed"),
            (pin.annotations == tool.annotations, "its hints have changed"),
        ];
        parts.into_iter().find(|(is_same, _)| !is_same).map(|(_, difference)| difference)
    }

    /// Whether `tool` may be listed and called. A difference is logged once.
    pub(crate) fn admits(&self, tool: &Tool) -> bool {
        let Some(difference) = self.difference(tool) else {
            lock(&self.reported).remove(&*tool.name);
            return true;
        };
        let mut reported = lock(&self.reported);
        if reported.len() < MAX_REPORTED
            && reported.insert(tool.name.to_string(), difference) != Some(difference)
        {
            let fate = if self.only_reports { "would be withheld" } else { "is withheld" };
            tracing::warn!("the tool `{}.{}` {fate}: {difference}", self.server, tool.name);
        }
        self.only_reports
    }
}
