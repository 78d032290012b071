//! Three tools in place of all the others: one to search, one to inspect and one to invoke.
//!
//! The first two show what a list would, and the third becomes the call that it names. So the
//! guard decides here as everywhere else.

mod tools;

use std::sync::Arc;

use mcp_calls::reply::{DECISION_KEY, Reply};
use policy_eval::quote;
use serde_json::{Value, json};

pub(super) use self::tools::OwnTool;
use self::tools::{Inspect, Invoke, Search};
use super::lists::{Freshness, Lists};
use crate::{
    json::Json,
    protocol::{
        message::{Request, Response},
        tool::ToolList,
    },
    search::{Ranked, summary},
};

pub(super) enum Outcome {
    Answered(Response),
    /// To be routed as any other request.
    Call(Request),
    /// A call of a name that only these three tools may have.
    Nowhere(Request),
}

pub(super) async fn serve(lists: Lists<'_>, mut request: Request) -> Outcome {
    let [name, arguments] = request.params.get_all(["name", "arguments"]);
    let tool = match (&*request.method, name.as_str().and_then(|name| OwnTool::named(&name))) {
        // The servers are listed all the same, which is recorded and catches unannounced changes.
        ("tools/list", _) => {
            let own = OwnTool::list().catalog();
            let listed = lists.tools().await;
            let is_refused = listed
                .result
                .as_ref()
                .is_err_and(|error| error.get("data").get("status").is_given());
            return Outcome::Answered(if is_refused { listed } else { Response::ok(own) });
        }
        ("tools/call", Some(tool)) => tool,
        _ => return Outcome::Call(request),
    };
    let answer = match tool {
        OwnTool::Search => match Search::read(&arguments) {
            Ok(asked) => search(lists, &asked).await,
            Err(flaw) => Err(invalid(lists, tool, flaw).await),
        },
        OwnTool::Inspect => match Inspect::read(&arguments) {
            Ok(Inspect { name }) if let Some(found) = inspect(lists, &name).await => found,
            Ok(Inspect { name }) if let Some(hint) = respelt(lists, &name).await => {
                Err(invalid(lists, tool, &hint).await)
            }
            other => {
                Err(invalid(lists, tool, other.err().unwrap_or("there is no such tool")).await)
            }
        },
        OwnTool::Invoke => match Invoke::read(&arguments) {
            Ok(Invoke { name, .. }) if let Some(hint) = respelt(lists, &name).await => {
                Err(invalid(lists, tool, &hint).await)
            }
            // The rest of the request stays, so a later round's state and answers reach the guard.
            Ok(Invoke { name, arguments }) => {
                request.params = request
                    .params
                    .with_all([("name", Json::from(&*name)), ("arguments", arguments)]);
                return if OwnTool::named(&name).is_some() {
                    Outcome::Nowhere(request)
                } else {
                    Outcome::Call(request)
                };
            }
            Err(flaw) => Err(invalid(lists, tool, flaw).await),
        },
    };
    Outcome::Answered(answer.map_or_else(|refusal| refusal, structured))
}

fn structured(answer: Json) -> Response {
    let content = json!([{ "type": "text", "text": String::from_utf8_lossy(answer.bytes()) }]);
    Response::ok(
        Json::from(json!({ "content": content, "isError": false }))
            .with("structuredContent", answer),
    )
}

async fn search(lists: Lists<'_>, search: &Search) -> Result<Json, Response> {
    let (routes, listed) = (lists.routes, lists.all_tools(Freshness::Announced).await);
    let missing = routes.all.iter().zip(&listed).filter(|(_, list)| list.is_err());
    let missing: Vec<_> = missing.map(|(route, _)| route.server.name()).collect();
    let listed: Vec<Arc<ToolList>> = listed.into_iter().map(Result::unwrap_or_default).collect();
    let mut reachable = Vec::new();
    for (route, list) in routes.all.iter().zip(&listed) {
        route.server.calls(&lists.context.caller).note_list("tools/list").await?;
        let named = list.tools().iter().filter_map(|tool| {
            Some((route, route.prefix.name(route.server.shown_name(&tool.name)?), tool))
        });
        reachable.extend(named.filter(|(_, name, _)| OwnTool::named(name).is_none()));
    }
    let entries = || {
        reachable
            .iter()
            .map(|(route, name, tool)| {
                (route.server.guarded.actions.of(&tool.name), name.clone(), Arc::clone(tool))
            })
            .collect()
    };
    let index = routes.indexes.of(&listed, entries).await;
    let index = index.ok_or_else(|| Response::failure("the tools could not be indexed"))?;
    let may_run = |position: usize| {
        let offer = |(route, _, tool): &(&super::routes::ServerRoute, _, &Arc<_>)| {
            route.server.offer(&route.server.calls(&lists.context.caller), tool)
        };
        reachable.get(position).and_then(offer).is_some()
    };
    let (hits, stage) = match &routes.search_model {
        Some(model) => {
            let Ranked { hits, stage, why } =
                model.search(&index, &search.query, search.limit(), may_run).await;
            (hits, json!({ "by": stage, "why": why }).into())
        }
        None => (index.search(&search.query, search.limit(), may_run), Json::ABSENT),
    };
    let results = hits.into_iter().filter_map(|hit| {
        let entry = index.entry(hit.position)?;
        let (name, summary) = (&entry.name, summary(&entry.tool));
        Some(
            json!({ "name": name, "summary": summary, "score": hit.score, "matched": hit.matched }),
        )
    });
    let unavailable = (!missing.is_empty()).then(|| Json::from(json!(missing)));
    Ok(Json::from(json!({ "results": Value::from_iter(results) }))
        .with_all([("chosen", stage), ("unavailable", unavailable.unwrap_or_default())]))
}

/// The tool as a list would show it to this caller.
async fn inspect(lists: Lists<'_>, name: &str) -> Option<Result<Json, Response>> {
    let (route, shown) = lists.routes.find_name(name).filter(|_| OwnTool::named(name).is_none())?;
    if let Err(refusal) = route.server.calls(&lists.context.caller).note_list("tools/list").await {
        return Some(Err(refusal.into()));
    }
    let list = lists.current_tools(route, Freshness::Announced).await.ok()?;
    lists.offer(route, list.get(route.server.own_name(shown))?).map(Ok)
}

/// A hint for `SERVER.TOOL`, as policies spell it, if the caller may see that tool.
async fn respelt(lists: Lists<'_>, name: &str) -> Option<String> {
    let (server, own) = name.split_once('.')?;
    let route = lists.routes.named(server)?;
    let list = lists.current_tools(route, Freshness::Announced).await.ok()?;
    let is_a_name =
        lists.routes.find_name(name).is_some() && list.get(route.server.own_name(name)).is_some();
    let tool = list.get(own).filter(|tool| !is_a_name && lists.offer(route, tool).is_some())?;
    let right = route.prefix.name(route.server.shown_name(&tool.name)?);
    Some(format!("that tool's name is {}", quote(&right)))
}

/// Has the guard record the refusal.
async fn invalid(lists: Lists<'_>, tool: OwnTool, flaw: &str) -> Response {
    let calls = lists.routes.unrouted.calls(&lists.context.caller);
    let refused =
        calls.refuse(calls.method(tool.name().trim_start_matches("gavel__")).invalid(flaw)).await;
    let details =
        refused.err().map_or_else(|| json!({ "status": "invalid" }), |reply| reply.details);
    let message = format!("The call is invalid: {flaw}. Correct it and call again.");
    Response::ok(Reply { code: 0, message, key: DECISION_KEY, details }.tool_result())
}
