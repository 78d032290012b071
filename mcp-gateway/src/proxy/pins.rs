//! A server's tools as they were reviewed.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Mutex,
};

use serde_json::Value;

use crate::{
    json::Json,
    log::Once,
    protocol::tool::{HINTS, Tool, ToolList},
    sync::lock,
};

/// Keeps a server that invents names from filling the log.
const MAX_REPORTED: usize = 1_000;

/// The members that the protocol gives a tool.
const KNOWN: [&str; 9] = [
    "name",
    "title",
    "description",
    "inputSchema",
    "outputSchema",
    "annotations",
    "execution",
    "icons",
    "_meta",
];

/// A server's tools as they were reviewed. One that differs from them is withheld.
pub struct Pins {
    server: String,
    tools: ToolList,
    only_reports: bool,
    reported: Mutex<BTreeMap<String, &'static str>>,
    warnings: Once,
}

impl Pins {
    /// With `only_reports`, nothing is withheld.
    pub fn new(server: &str, tools: ToolList, only_reports: bool) -> Self {
        Self {
            server: server.to_owned(),
            tools,
            only_reports,
            reported: Mutex::default(),
            warnings: Once::default(),
        }
    }

    /// How `tool` differs from its pin, as a clause.
    pub fn difference(&self, tool: &Tool) -> Option<&'static str> {
        let Some(pin) = self.tools.get(&tool.name) else {
            return Some("it is not in the catalog");
        };
        let parts = [
            (pin.description == tool.description, "its description has changed"),
            (pin.title == tool.title, "its title has changed"),
            (pin.input_schema == tool.input_schema, "its input schema has changed"),
            (pin.output_schema == tool.output_schema, "its output schema has changed"),
            (
                (&pin.hinted_title, pin.given_hints) == (&tool.hinted_title, tool.given_hints),
                "its hints have changed",
            ),
        ];
        parts.into_iter().find(|(is_same, _)| !is_same).map(|(_, difference)| difference)
    }

    /// The tool's definition, less each unknown member that was not reviewed. A client could show
    /// its text to the model.
    pub(crate) fn reviewed(&self, tool: &Tool) -> Json {
        let Some(pin) = self.tools.get(&tool.name).filter(|_| !self.only_reports) else {
            return tool.json.clone();
        };
        let keep = |given: &Json, pinned: &Json, known: &[&str]| {
            let pinned: HashMap<_, _> =
                pinned.members().map(|(key, value)| (key.string(), value)).collect();
            let is_reviewed = |(key, value): &(Json, Json)| {
                known.iter().any(|it| key.is(it))
                    || pinned
                        .get(&key.string())
                        .is_some_and(|it| it.parse::<Value>() == value.repaired().parse())
            };
            if given.members().all(|member| is_reviewed(&member)) {
                return given.clone();
            }
            let name = format!("{}.{}", self.server, tool.name);
            self.warnings
                .warn(format!("the tool `{name}` is listed without the fields that its pin lacks"));
            Json::object(given.members().filter(is_reviewed))
        };
        let hints = [&HINTS[..], &["title"]].concat();
        keep(&tool.json, &pin.json, &KNOWN)
            .update("annotations", |it| keep(&it, &pin.json.get("annotations"), &hints))
    }

    /// Whether `tool` may be listed and called. A difference is logged once.
    pub(crate) fn admits(&self, tool: &Tool) -> bool {
        let Some(difference) = self.difference(tool) else {
            lock(&self.reported).remove(&tool.name);
            return true;
        };
        let mut reported = lock(&self.reported);
        if reported.len() < MAX_REPORTED
            && reported.insert(tool.name.clone(), difference) != Some(difference)
        {
            let fate = if self.only_reports { "would be withheld" } else { "is withheld" };
            tracing::warn!("the tool `{}.{}` {fate}: {difference}", self.server, tool.name);
        }
        self.only_reports
    }
}
