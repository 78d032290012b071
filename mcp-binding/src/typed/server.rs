//! The handler that lists typed tools and calls their functions.

use std::{collections::BTreeMap, fmt, sync::Arc};

use rmcp::{ErrorData, ServerHandler, model::*};

use super::{ToolCall, tool::Function};
use crate::Context;

/// Serves [`TypedTool`](crate::TypedTool)s. It exists only behind a guard, and clones are cheap.
#[derive(Clone)]
pub struct TypedServer {
    pub(super) info: Implementation,
    pub(super) tools: Arc<BTreeMap<String, (Tool, Function)>>,
}

impl ServerHandler for TypedServer {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().build();
        ServerConfig::new(capabilities).with_server_info(self.info.clone())
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.tools.get(name).map(|(tool, _)| tool.clone())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.tools.values().map(|(tool, _)| tool.clone());
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some((_, function)) = self.tools.get(&*request.name) else {
            return Err(ErrorData::invalid_params("there is no such tool", None));
        };
        let output = function(request.arguments.unwrap_or_default(), ToolCall::new(context)).await;
        Ok(CallToolResponse::Complete(match output {
            Ok(output) => CallToolResult::structured(output),
            Err(why) => CallToolResult::error(vec![ContentBlock::text(why)]),
        }))
    }
}

impl fmt::Debug for TypedServer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TypedServer").field("tools", &self.tools.keys()).finish_non_exhaustive()
    }
}
