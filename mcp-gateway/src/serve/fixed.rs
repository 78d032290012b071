//! A handler that only lists, so that a binding can filter a list or refuse a call.

use rmcp::{
    ErrorData, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, ListToolsResult, PaginatedRequestParams, Tool,
    },
};

use crate::Context;

pub(super) struct Fixed(pub(super) Vec<Tool>);

impl ServerHandler for Fixed {
    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.clone()))
    }

    /// Only an observer lets a call get this far.
    async fn call_tool(
        &self,
        _: CallToolRequestParams,
        _: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        Err(ErrorData::invalid_params("gavel: there is no such tool", None))
    }
}
