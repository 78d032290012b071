//! Commands and HTTP endpoints as MCP tools. Nothing is decided here.

mod command;
mod output;
mod post;

use std::{collections::BTreeMap, sync::Arc};

use mcp_calls::{
    Object,
    reply::{INVALID_PARAMS, METHOD_NOT_FOUND},
};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::{
    json::Json,
    protocol::{
        message::{Request, Response},
        tool::ToolList,
    },
    upstream::{endpoint::Endpoint, inbox::Options},
};

/// How many of one tool's commands run at once. Further calls wait their turn.
const MAX_RUNNING: usize = 16;

/// What clients are told of a manifest's tool.
pub struct ManifestTool {
    /// Its name, without its server's.
    pub name: String,
    /// What it does, for the model.
    pub description: Option<String>,
    /// Words that it can be found by.
    pub capabilities: Vec<String>,
    /// The JSON Schema of its arguments.
    pub input_schema: Object,
    /// The JSON Schema of its output.
    pub output_schema: Option<Object>,
    /// It changes nothing.
    pub read_only: bool,
}

impl ManifestTool {
    fn definition(self) -> Value {
        let meta = (!self.capabilities.is_empty())
            .then(|| json!({ "gavel/capabilities": self.capabilities }));
        let members = [
            ("name", json!(self.name)),
            ("description", json!(self.description)),
            ("inputSchema", self.input_schema.into()),
            ("outputSchema", json!(self.output_schema)),
            ("annotations", json!({ "readOnlyHint": self.read_only })),
            ("_meta", json!(meta)),
        ];
        members.into_iter().filter(|(_, value)| !value.is_null()).collect()
    }
}

/// One server's enabled tools.
#[derive(Clone)]
pub struct Manifest {
    tools: Arc<ToolList>,
    /// What each runs, and the turns for running it.
    endpoints: Arc<BTreeMap<String, (Endpoint, Arc<Semaphore>)>>,
}

impl Manifest {
    /// Each tool, with what it runs.
    pub fn new(tools: impl IntoIterator<Item = (ManifestTool, Endpoint)>) -> Self {
        let (endpoints, tools): (BTreeMap<_, _>, Vec<_>) = (tools.into_iter())
            .map(|(tool, endpoint)| {
                ((tool.name.clone(), (endpoint, Arc::new(Semaphore::new(MAX_RUNNING)))), tool)
            })
            .unzip();
        let tools = ToolList::from_catalog(&Self::catalog(tools)).unwrap_or_default();
        Self { tools: Arc::new(tools), endpoints: Arc::new(endpoints) }
    }

    /// The `tools/list` result for these tools.
    pub fn catalog(tools: impl IntoIterator<Item = ManifestTool>) -> Value {
        json!({ "tools": Vec::from_iter(tools.into_iter().map(ManifestTool::definition)) })
    }

    pub(super) fn tools(&self) -> Arc<ToolList> {
        Arc::clone(&self.tools)
    }

    pub(super) async fn answer(&self, request: &Request, options: &Options) -> Response {
        if request.method != "tools/call" {
            return Response::error(METHOD_NOT_FOUND, "gavel: a manifest has only tools");
        }
        let [name, arguments] = request.params.get_all(["name", "arguments"]);
        let Some((endpoint, turns)) = name.as_str().and_then(|name| self.endpoints.get(&*name))
        else {
            return Response::error(INVALID_PARAMS, "gavel: there is no such tool");
        };
        let input = if arguments.is_given() { arguments.on_one_line() } else { Json::EMPTY };
        Response::ok(output::result(match endpoint {
            Endpoint::Command(command) => command::run(command, input, options, turns).await,
            Endpoint::Http(url) => post::run(url, input, options).await,
        }))
    }
}
