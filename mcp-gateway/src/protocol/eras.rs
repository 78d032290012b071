//! Fits an answer to a client of another era than its author's.

use mcp_calls::reply::{INVALID_PARAMS, INVALID_REQUEST};
use serde_json::{Value, json};

use super::message::{Era, Response};
use crate::json::Json;

pub(crate) const RESOURCE_NOT_FOUND: i32 = -32002;

/// Whether the answer to `method` says how it may be cached.
fn is_cacheable(method: &str) -> bool {
    method.ends_with("/list")
        || matches!(
            method,
            "server/discover" | "resources/read" | "resources/directory/read" | "skills/get"
        )
}

/// An answer in the client's own era is left as it is.
pub(crate) fn fit(mut response: Response, method: &str, client: Era) -> Response {
    if response.era == Some(client) {
        return response;
    }
    if client == Era::Stateless && response.error_code() == Some(RESOURCE_NOT_FOUND) {
        response.result =
            response.result.map_err(|error| error.with("code", json!(INVALID_PARAMS)));
    }
    let kind = response.result.as_ref().map(|result| result.get("resultType")).unwrap_or_default();
    match client {
        Era::Stateless => response.map(|result| for_stateless(result, method)),
        Era::Session if kind.is("input_required") => {
            let message = "gavel: the server asked for input in a way that needs MCP 2026-07-28";
            Response::error(INVALID_REQUEST, message)
        }
        Era::Session => response.map(|result| for_session(result, method)),
    }
}

fn for_stateless(result: &Json, method: &str) -> Json {
    let [kind, ttl, scope] = result.get_all(["resultType", "ttlMs", "cacheScope"]);
    let or = |given: Json, default: Json| if given.is_given() { given } else { default };
    let kind = or(kind, "complete".into());
    if !is_cacheable(method) || !kind.is("complete") {
        return result.with("resultType", kind);
    }
    let (ttl, scope) = (or(ttl, 0.into()), or(scope, "private".into()));
    result.with_all([("resultType", kind), ("ttlMs", ttl), ("cacheScope", scope)])
}

fn for_session(result: &Json, method: &str) -> Json {
    let result =
        result.update("resultType", |it| if it.is("complete") { Json::ABSENT } else { it });
    match method {
        "tools/call" => with_object_output(&result),
        "tools/list" => {
            uncached(&result).update("tools", |tools| tools.update_items(with_object_schema))
        }
        _ if is_cacheable(method) || method == "initialize" => uncached(&result),
        _ => result,
    }
}

fn uncached(result: &Json) -> Json {
    result.without("ttlMs").without("cacheScope")
}

/// The older era's clients refuse a whole list over one output schema that is not an object's.
fn with_object_schema(tool: Json) -> Json {
    tool.update("outputSchema", |it| if it.get("type").is("object") { it } else { Json::ABSENT })
}

/// They also refuse structured content that is no object, so that becomes text.
fn with_object_output(result: &Json) -> Json {
    let [data, content] = result.get_all(["structuredContent", "content"]);
    if data.is_absent() || data.is_object() {
        return result.clone();
    }
    let first = content.items().next().unwrap_or_default().get("text");
    let told = first.as_str().and_then(|text| serde_json::from_str::<Value>(&text).ok());
    let text = json!({ "type": "text", "text": String::from_utf8_lossy(data.bytes()) });
    let added = (told.is_none() || told != data.parse()).then(|| text.into());
    let content = Json::array(added.into_iter().chain(content.items()));
    result.with_all([("structuredContent", Json::ABSENT), ("content", content)])
}
