//! The headers that repeat parts of the body. A proxy may have routed or authorized by them, so
//! those that are present must agree with it in every era. From 2026-07-28 on they are required.

use std::{collections::HashMap, sync::Arc};

use axum::http::HeaderMap;
use mcp_calls::reply::{INVALID_PARAMS, INVALID_REQUEST};

use super::refusal::Refusal;
use crate::{
    json::Json,
    protocol::{
        greeting::{self, LATEST, VERSIONS},
        headers::{self, METHOD, NAME, PARAM, SESSION, VERSION},
        message::{HEADER_MISMATCH, Request, Response},
        tool::Tool,
    },
    transport::lifecycle::opens_session,
};

/// Levels of arguments in which a header with no schema is looked for.
const MAX_DEPTH: usize = 8;

/// A header that is there once, and is text. Of two, a proxy may have read the other.
pub(super) fn sole<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    let mut values = headers.get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}

/// Whether the message is of the era without sessions. `request` is `None` unless it has an id.
pub(super) fn is_stateless(
    headers: &HeaderMap,
    request: Option<&Request>,
) -> Result<bool, Refusal> {
    let id = request.map(|it| it.id.clone()).unwrap_or_default();
    let refuse = |code, text: &str| Err(Refusal::message(id.clone(), Response::error(code, text)));
    if [VERSION, SESSION]
        .iter()
        .any(|name| headers.contains_key(*name) && sole(headers, name).is_none())
    {
        return refuse(HEADER_MISMATCH, "a header of the protocol is repeated, or is not text");
    }
    let header = sole(headers, VERSION);
    let own = request.map(|it| it.meta().get(greeting::VERSION)).unwrap_or_default();
    match (request, header, own.as_str()) {
        (Some(request), Some(header), _)
            if opens_session(request) && !request.params.get("protocolVersion").is(header) =>
        {
            refuse(INVALID_REQUEST, "the MCP-Protocol-Version header does not agree with the body")
        }
        (Some(request), ..) if opens_session(request) => Ok(false),
        (_, header, Some(own)) if header != Some(&own) => {
            refuse(HEADER_MISMATCH, "the MCP-Protocol-Version header does not agree with `_meta`")
        }
        (Some(request), _, Some(own)) => {
            Ok(*own >= *LATEST || request.meta().get(greeting::CAPABILITIES).is_object())
        }
        (_, Some(header), _) if !VERSIONS.contains(&header) => {
            refuse(INVALID_REQUEST, "gavel does not speak the version in MCP-Protocol-Version")
        }
        (Some(request), ..) if header == Some(LATEST) || request.method == "server/discover" => {
            refuse(INVALID_PARAMS, &format!("`_meta` needs {}", greeting::VERSION))
        }
        _ => Ok(header == Some(LATEST)),
    }
}

/// `request` is `None` for a client's answer.
pub(super) fn check(
    headers: &HeaderMap,
    request: Option<&Request>,
    find_tool: impl FnOnce(&str) -> Option<Arc<Tool>>,
) -> Result<(), Refusal> {
    let Some(header) = disagreement(headers, request, find_tool) else { return Ok(()) };
    let text = format!("the {header} header is missing, or does not agree with the body");
    let id = request.map(|it| it.id.clone()).unwrap_or_default();
    Err(Refusal::message(id, Response::error(HEADER_MISMATCH, &text)))
}

fn disagreement(
    all: &HeaderMap,
    request: Option<&Request>,
    find_tool: impl FnOnce(&str) -> Option<Arc<Tool>>,
) -> Option<&'static str> {
    let is_required = sole(all, VERSION).is_some_and(|it| it >= LATEST)
        && request.is_some_and(|it| !opens_session(it));
    let given = |name: &str| headers::decode(sole(all, name)?);
    let agrees = |name, text: Option<&str>| match all.contains_key(name) {
        true => text.is_some() && given(name).as_deref() == text,
        false => text.is_none() || !is_required,
    };
    let method = request.map(|it| &*it.method);
    if !agrees(METHOD, method) || all.contains_key(METHOD) && sole(all, METHOD) != method {
        return Some("Mcp-Method");
    }
    let name = request.and_then(headers::name);
    let is_uri =
        || request.is_some_and(|it| given(NAME).is_some_and(|uri| it.params.get("uri").is(&uri)));
    if !(agrees(NAME, name.as_deref()) || name.is_none() && is_uri()) {
        return Some("Mcp-Name");
    }

    let mut present =
        all.keys().map(|key| key.as_str()).filter(|key| key.starts_with(PARAM)).peekable();
    if present.peek().is_none() && !is_required {
        return None;
    }
    let arguments = request.map(|it| it.params.get("arguments")).unwrap_or_default();
    let agree =
        match name.filter(|_| method == Some("tools/call")).and_then(|name| find_tool(&name)) {
            Some(tool) => {
                present.all(|key| given(key).is_some())
                    && headers::params(&tool.input_schema, &arguments).iter().all(
                        |(key, argument)| match given(key) {
                            Some(text) => spells(argument, &text),
                            None => !is_required || headers::spelling(argument).is_none(),
                        },
                    )
            }
            // With no schema to say which argument it repeats, it must at least repeat one.
            None => present.map(given).collect::<Option<Vec<_>>>().is_some_and(|texts| {
                let mut missing = HashMap::<_, Vec<_>>::new();
                texts.iter().for_each(|text| missing.entry(whole(text)).or_default().push(&**text));
                strike_held(&arguments, &mut missing, MAX_DEPTH);
                missing.values().all(Vec::is_empty)
            }),
        };
    (!agree).then_some("Mcp-Param")
}

/// Removes each text that `value` holds. One walk serves any number of headers.
fn strike_held(value: &Json, missing: &mut HashMap<&str, Vec<&str>>, levels: usize) {
    if let Some(texts) = headers::spelling(value).and_then(|own| missing.get_mut(whole(&own))) {
        texts.retain(|text| !spells(value, text));
    }
    if levels > 0 && !missing.is_empty() {
        value.members().for_each(|(_, field)| strike_held(&field, missing, levels - 1));
    }
}

fn spells(value: &Json, text: &str) -> bool {
    headers::spelling(value)
        .is_some_and(|own| own == text || value.is_number() && whole(&own) == whole(text))
}

/// `42.0` is `42`.
fn whole(number: &str) -> &str {
    match number.split_once('.') {
        Some((whole, zeros)) if !zeros.is_empty() && zeros.bytes().all(|it| it == b'0') => whole,
        _ => number,
    }
}

#[cfg(test)]
mod tests {
    use axum::http::HeaderName;
    use serde_json::json;

    use super::*;
    use crate::protocol::tool::ToolList;

    #[test]
    fn a_param_header_must_repeat_its_own_argument() {
        let schema = json!({"properties": {
            "at": {"properties": {"region": {"x-mcp-header": "Region"}}},
            "count": {"x-mcp-header": "Count"},
            "dry": {"x-mcp-header": "Dry"},
        }});
        let list =
            ToolList::from_catalog(&json!({"tools": [{"name": "deploy", "inputSchema": schema}]}));
        let tool = list.unwrap().get("deploy").cloned();
        let arguments = json!({"at": {"region": "é"}, "count": 42, "note": "us"});
        let request = Request::new("tools/call", json!({"name": "deploy", "arguments": arguments}));
        let agrees = |name, value: &str, tool: &Option<Arc<Tool>>| {
            let header = (HeaderName::from_static(name), value.parse().unwrap());
            disagreement(&HeaderMap::from_iter([header]), Some(&request), |_| tool.clone())
                .is_none()
        };
        assert!(agrees("mcp-param-region", "=?base64?w6k=?=", &tool));
        assert!(agrees("mcp-param-count", "42.0", &tool));
        assert!(agrees("mcp-param-count", "42", &None));
        assert!(!agrees("mcp-param-region", "us", &tool));
        assert!(!agrees("mcp-param-region", "=?base64?!?=", &tool));
        assert!(!agrees("mcp-param-dry", "true", &tool));
        assert!(!agrees("mcp-param-count", "43", &None));
    }
}
