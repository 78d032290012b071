//! Commands and HTTP endpoints as MCP tools. Nothing is decided here.

mod command;
mod output;
mod post;

use std::{collections::BTreeMap, sync::Arc};

use policy_guard::Token;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, JsonObject, ListToolsResult, MetaObject,
        PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
    },
    service::RequestContext,
};
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::{Endpoint, upstream::Greeting};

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
    pub input_schema: JsonObject,
    /// The JSON Schema of its output.
    pub output_schema: Option<JsonObject>,
    /// It changes nothing.
    pub read_only: bool,
}

impl From<ManifestTool> for Tool {
    fn from(it: ManifestTool) -> Self {
        let mut tool = Self::new_with_raw(it.name, it.description.map(Into::into), it.input_schema)
            .with_annotations(ToolAnnotations::new().read_only(it.read_only));
        tool.output_schema = it.output_schema.map(Arc::new);
        if !it.capabilities.is_empty() {
            let capabilities = ("gavel/capabilities".to_owned(), json!(it.capabilities));
            tool.meta = Some(MetaObject(JsonObject::from_iter([capabilities])));
        }
        tool
    }
}

/// One server's enabled tools.
#[derive(Clone)]
pub struct Manifest(Arc<BTreeMap<String, Entry>>);

struct Entry {
    tool: Tool,
    endpoint: Endpoint,
    turns: Arc<Semaphore>,
}

impl Manifest {
    /// Each tool, with what it runs.
    pub fn new(tools: impl IntoIterator<Item = (ManifestTool, Endpoint)>) -> Self {
        let entries = tools.into_iter().map(|(tool, endpoint)| {
            let turns = Arc::new(Semaphore::new(MAX_RUNNING));
            (tool.name.clone(), Entry { tool: tool.into(), endpoint, turns })
        });
        Self(Arc::new(entries.collect()))
    }

    /// The `tools/list` result for these tools.
    pub fn catalog(tools: impl IntoIterator<Item = ManifestTool>) -> Value {
        json!({ "tools": tools.into_iter().map(Tool::from).collect::<Vec<_>>() })
    }

    /// The tools, by name.
    pub fn tools(&self) -> Vec<Tool> {
        self.0.values().map(|entry| entry.tool.clone()).collect()
    }
}

impl ServerHandler for Manifest {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().build();
        ServerConfig::new(capabilities).with_server_info(Greeting::gavel())
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.0.get(name).map(|entry| entry.tool.clone())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let entry = self.0.get(&*request.name);
        let entry = entry.ok_or_else(|| ErrorData::invalid_params("no such tool", None))?;
        let input = Value::Object(request.arguments.unwrap_or_default()).to_string();
        let token = context.extensions.get::<Token>();
        let run = async {
            match &entry.endpoint {
                Endpoint::Command(it) => command::run(it, input, token, &entry.turns).await,
                Endpoint::Http(url) => post::run(url, input, token).await,
            }
        };
        let outcome = context.ct.run_until_cancelled(Box::pin(run)).await;
        Ok(output::result(outcome.unwrap_or(Err(output::Failure::Cancelled))).into())
    }
}
