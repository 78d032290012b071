//! Finds a tool's definition, for its hints and its schema.

use std::{
    collections::HashMap,
    sync::{Arc, PoisonError, RwLock},
};

use mcp_calls::{Definition, Missing};
use policy_guard::Hints;
use rmcp::{
    ServerHandler,
    model::{PaginatedRequestParams, Tool},
};

use crate::Context;

/// Ends the search of a server whose cursors never do.
const MAX_PAGES: usize = 1_000;

const MAX_REMEMBERED: usize = 10_000;

pub(crate) fn definition(tool: &Tool) -> Definition {
    let hints = tool.annotations.as_ref().map_or_else(Hints::new, |given| {
        Hints::new()
            .read_only(given.read_only_hint)
            .destructive(given.destructive_hint)
            .idempotent(given.idempotent_hint)
            .open_world(given.open_world_hint)
    });
    let (input_schema, output_schema) =
        (Arc::clone(&tool.input_schema), tool.output_schema.clone());
    Definition { hints, input_schema, output_schema }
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

/// The tools in the lists that went by. An observer sends the handler no request of its own.
#[derive(Default)]
pub(crate) struct SeenTools(RwLock<HashMap<String, Tool>>);

impl SeenTools {
    pub(crate) fn remember(&self, tools: &[Tool]) {
        let mut seen = self.0.write().unwrap_or_else(PoisonError::into_inner);
        for tool in tools {
            if seen.len() < MAX_REMEMBERED || seen.contains_key(&*tool.name) {
                seen.insert(tool.name.to_string(), tool.clone());
            }
        }
    }

    pub(crate) fn find(&self, handler: &impl ServerHandler, name: &str) -> Result<Tool, Missing> {
        let seen = || self.0.read().unwrap_or_else(PoisonError::into_inner).get(name).cloned();
        handler.get_tool(name).or_else(seen).ok_or(Missing::NotListed)
    }
}
