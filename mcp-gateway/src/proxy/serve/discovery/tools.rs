//! The three tools' definitions and arguments.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{json::Json, protocol::tool::ToolList, search::MAX_QUERY_CHARS};

const DEFAULT_RESULTS: usize = 5;
const MAX_RESULTS: usize = 25;

#[derive(Clone, Copy)]
pub(in crate::proxy::serve) enum OwnTool {
    Search,
    Inspect,
    Invoke,
}

impl OwnTool {
    const ALL: [Self; 3] = [Self::Search, Self::Inspect, Self::Invoke];

    pub(in crate::proxy::serve) fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|tool| tool.name() == name)
    }

    /// No server may be called `gavel`.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Search => "gavel__search",
            Self::Inspect => "gavel__inspect",
            Self::Invoke => "gavel__invoke",
        }
    }

    pub(in crate::proxy::serve) fn list() -> &'static ToolList {
        static LIST: LazyLock<ToolList> = LazyLock::new(|| {
            let catalog = json!({ "tools": OwnTool::ALL.map(OwnTool::definition) });
            ToolList::from_catalog(&catalog).unwrap_or_default()
        });
        &LIST
    }

    fn definition(self) -> Value {
        let name = json!({ "type": "string", "description": "A name that gavel__search gave" });
        let (description, required, properties) = match self {
            Self::Search => (
                "Finds the tools that you may use for a task. Many more are available than are \
                 listed, so start here. The best fit comes first and its alternatives follow; no \
                 results means that none fits those words. Then use gavel__inspect.",
                "query",
                json!({
                    "query": {
                        "type": "string",
                        "maxLength": MAX_QUERY_CHARS,
                        "description": "The action and what it acts on, in a few English words, \
                                        without names or other values",
                    },
                    "limit": {
                        "type": "integer",
                        "minimum": 1,
                        "maximum": MAX_RESULTS,
                        "default": DEFAULT_RESULTS,
                    },
                }),
            ),
            Self::Inspect => (
                "Gives a tool's full description and the schema of its arguments. Read them \
                 before you call it with gavel__invoke.",
                "name",
                json!({ "name": name }),
            ),
            Self::Invoke => (
                "Calls a tool that gavel__search found, and returns its result.",
                "name",
                json!({
                    "name": name,
                    "arguments": {
                        "type": "object",
                        "additionalProperties": true,
                        "description": "As the tool's inputSchema from gavel__inspect asks",
                    },
                }),
            ),
        };
        let schema = json!({
            "type": "object",
            "properties": properties,
            "required": [required],
            "additionalProperties": false,
        });
        let hints = match self {
            Self::Search | Self::Inspect => json!({ "readOnlyHint": true, "openWorldHint": false }),
            Self::Invoke => json!({ "readOnlyHint": false, "destructiveHint": true }),
        };
        json!({ "name": self.name(), "description": description, "inputSchema": schema, "annotations": hints })
    }
}

// The flaws are fixed texts, since serde's would quote the caller's values.

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Search {
    pub(super) query: String,
    limit: Option<usize>,
}

impl Search {
    pub(super) fn read(arguments: &Json) -> Result<Self, &'static str> {
        let search: Self = parse(arguments)
            .ok_or("it takes only the string `query` and, optionally, the integer `limit`")?;
        if search.query.chars().count() > MAX_QUERY_CHARS {
            Err("`query` has more than 1,000 characters")
        } else if !(1..=MAX_RESULTS).contains(&search.limit()) {
            Err("`limit` is not from 1 to 25")
        } else {
            Ok(search)
        }
    }

    pub(super) fn limit(&self) -> usize {
        self.limit.unwrap_or(DEFAULT_RESULTS)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Inspect {
    pub(super) name: String,
}

impl Inspect {
    pub(super) fn read(arguments: &Json) -> Result<Self, &'static str> {
        parse(arguments).ok_or("it takes only the string `name`")
    }
}

pub(super) struct Invoke {
    pub(super) name: String,
    /// As the client wrote them.
    pub(super) arguments: Json,
}

impl Invoke {
    pub(super) fn read(given: &Json) -> Result<Self, &'static str> {
        let [name, arguments] = given.get_all(["name", "arguments"]);
        let is_sound = (arguments.is_object() || !arguments.is_given())
            && given.members().all(|(key, _)| key.is("name") || key.is("arguments"));
        let arguments = if arguments.is_given() { arguments } else { Json::ABSENT };
        let invoke = name.string().filter(|_| is_sound).map(|name| Self { name, arguments });
        invoke.ok_or("it takes only the string `name` and, optionally, the object `arguments`")
    }
}

/// serde would also read a struct from an array.
fn parse<T: serde::de::DeserializeOwned>(arguments: &Json) -> Option<T> {
    arguments.is_object().then(|| arguments.repaired().parse())?
}
