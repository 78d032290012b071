//! Finds a tool's definition, for its hints and its schema.

use rmcp::{
    ServerHandler,
    model::{PaginatedRequestParams, Tool},
};

use crate::Context;

/// Ends the search of a server whose cursors never do.
const MAX_PAGES: usize = 1_000;

pub(crate) enum Missing {
    NotListed,
    ListFailed,
}

/// Nothing is cached: a server's tools can differ by caller and change at any time.
pub(crate) async fn find_tool(
    handler: &impl ServerHandler,
    name: &str,
    context: &Context,
) -> Result<Tool, Missing> {
    if let Some(tool) = handler.get_tool(name) {
        return Ok(tool);
    }
    let mut request = None;
    for _ in 0..MAX_PAGES {
        let listed = handler.list_tools(request, context.clone()).await;
        let page = listed.map_err(|error| {
            tracing::warn!(code = error.code.0, "could not list tools to check a call");
            Missing::ListFailed
        })?;
        if let Some(tool) = page.tools.into_iter().find(|tool| tool.name == name) {
            return Ok(tool);
        }
        let cursor = page.next_cursor.ok_or(Missing::NotListed)?;
        request = Some(PaginatedRequestParams::default().with_cursor(Some(cursor)));
    }
    tracing::warn!("the tool list has more than {MAX_PAGES} pages");
    Err(Missing::ListFailed)
}
