//! Three tools in place of all the others: one to search, one to inspect and one to invoke.
//!
//! The first two show what a list would, and the third is rewritten into the call that it names.
//! So the bindings decide here as everywhere else.

mod indexes;
mod tools;

use std::collections::HashSet;

use futures::future::join_all;
use rmcp::{
    ErrorData,
    model::{CallToolRequest, CallToolResult, ContentBlock, MetaObject, ServerResult, Tool},
};
use serde_json::{Value, json};

use self::tools::{Inspect, Invoke, Search};
pub(super) use self::{indexes::Indexes, tools::OwnTool};
use super::{
    Router,
    dispatch::{record_invalid, unrouted},
    lists::{Freshness, usable},
    names::split_name,
    route::Routes,
};
use crate::{Context, search::summary};

const UNKNOWN: &str = "there is no such tool";

impl Router {
    /// The servers are listed all the same, which is recorded and catches unannounced changes.
    pub(super) async fn own_tools(
        &self,
        routes: &Routes,
        context: &Context,
    ) -> Result<ServerResult, ErrorData> {
        let mut list = self.all_tools(routes, context).await?;
        if let ServerResult::ListToolsResult(list) = &mut list {
            list.tools = OwnTool::ALL.map(OwnTool::definition).into();
        }
        Ok(list)
    }

    pub(super) async fn call_own(
        &self,
        tool: OwnTool,
        routes: &Routes,
        mut call: CallToolRequest,
        context: Context,
    ) -> Result<ServerResult, ErrorData> {
        let arguments = Value::Object(call.params.arguments.take().unwrap_or_default());
        let answer = match tool {
            OwnTool::Search => match Search::read(arguments) {
                Ok(search) => Ok(self.search(routes, &search, &context).await?),
                Err(flaw) => Err(flaw),
            },
            OwnTool::Inspect => match Inspect::read(arguments) {
                Ok(Inspect { name }) => {
                    self.inspect(routes, &name, &context).await?.map(|it| json!(it)).ok_or(UNKNOWN)
                }
                Err(flaw) => Err(flaw),
            },
            OwnTool::Invoke => match Invoke::read(arguments) {
                Ok(invoke) => return self.invoke(routes, invoke, call, context).await,
                Err(flaw) => Err(flaw),
            },
        };
        Ok(ServerResult::CallToolResult(match answer {
            Ok(answer) => CallToolResult::structured(answer),
            Err(flaw) => invalid(routes, tool, flaw, &context).await,
        }))
    }

    async fn search(
        &self,
        routes: &Routes,
        search: &Search,
        context: &Context,
    ) -> Result<Value, ErrorData> {
        let lists =
            routes.all.iter().map(|it| self.current_tools(it, Freshness::Announced, context));
        let edition = routes.indexes.of(routes, join_all(lists).await).await?;
        let mut allowed = HashSet::new();
        let lists = routes.all.iter().zip(&edition.searchable).map(async |(route, tools)| {
            Ok::<_, ErrorData>((route, usable(route, tools.clone(), context).await?))
        });
        for list in join_all(lists).await {
            let (route, list) = list?;
            allowed.extend(list.tools.iter().map(|tool| route.prefix.name(&tool.name)));
        }
        let index = &edition.index;
        let may_run = |position| index.entry(position).is_some_and(|it| allowed.contains(&it.name));
        let hits = index.search(&search.query, search.limit(), may_run);
        let results = hits.into_iter().filter_map(|hit| {
            let entry = index.entry(hit.position)?;
            let (name, summary) = (&entry.name, summary(&entry.tool));
            Some(json!({ "name": name, "summary": summary, "score": hit.score, "matched": hit.matched }))
        });
        Ok(json!({ "results": Value::from_iter(results) }))
    }

    /// The tool as a list would show it to this caller.
    async fn inspect(
        &self,
        routes: &Routes,
        name: &str,
        context: &Context,
    ) -> Result<Option<Tool>, ErrorData> {
        let found = routes.find(name, split_name).filter(|_| OwnTool::named(name).is_none());
        let Some((route, own)) = found else { return Ok(None) };
        let tools = self.current_tools(route, Freshness::Announced, context).await;
        let tool = tools.iter().find(|tool| tool.name == own).cloned();
        let mut tool = usable(route, Vec::from_iter(tool), context).await?.tools.pop();
        tool.iter_mut().for_each(|tool| tool.name = name.to_owned().into());
        Ok(tool)
    }

    /// The rest of `call` stays, so a later round's state and answers reach the binding.
    async fn invoke(
        &self,
        routes: &Routes,
        Invoke { name, arguments }: Invoke,
        mut call: CallToolRequest,
        context: Context,
    ) -> Result<ServerResult, ErrorData> {
        let found = routes.find(&name, split_name).filter(|_| OwnTool::named(&name).is_none());
        call.params.name = found.map_or(&*name, |(_, own)| own).to_owned().into();
        call.params.arguments = arguments;
        match found {
            Some((route, _)) => self.send(route, call.into(), context).await,
            None => unrouted(routes, call.into(), context).await,
        }
    }
}

/// Has the guard record the refusal.
async fn invalid(
    routes: &Routes,
    tool: OwnTool,
    flaw: &'static str,
    context: &Context,
) -> CallToolResult {
    let details = record_invalid(routes, tool.name().replace("__", "."), flaw, context).await;
    let details = details.unwrap_or_else(|| json!({ "status": "invalid" }));
    let text = format!("The call is invalid: {flaw}. Correct it and call again.");
    let mut result = CallToolResult::error(vec![ContentBlock::text(text)]);
    result.meta.insert(MetaObject::new()).0.insert("gavel/decision".to_owned(), details);
    result
}
