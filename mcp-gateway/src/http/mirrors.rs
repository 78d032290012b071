//! The headers that repeat parts of the body. A proxy may have routed or authorized by them, so
//! those that are present must agree with it in every era; rmcp checks only from 2026-07-28 on.

use axum::http::HeaderMap;
use base64::{Engine, prelude::BASE64_STANDARD};
use rmcp::{
    ErrorData,
    model::Tool,
    transport::common::http_header::{BASE64_HEADER_PREFIX, BASE64_HEADER_SUFFIX},
};
use serde_json::Value;

use super::{refusal::Refusal, sole};

pub(super) fn check(
    headers: &HeaderMap,
    message: &Value,
    find_tool: impl FnOnce(&str) -> Option<Tool>,
) -> Result<(), Refusal> {
    let Some(header) = disagreement(headers, message, find_tool) else { return Ok(()) };
    let id = message.get("id").and_then(|id| serde_json::from_value(id.clone()).ok());
    let text = format!("the {header} header does not agree with the body");
    Err(Refusal::Message(id, ErrorData::header_mismatch(text, None)))
}

fn disagreement(
    headers: &HeaderMap,
    message: &Value,
    find_tool: impl FnOnce(&str) -> Option<Tool>,
) -> Option<&'static str> {
    let method = message.get("method").and_then(Value::as_str);
    if headers.contains_key("mcp-method")
        && (method.is_none() || sole(headers, "mcp-method") != method)
    {
        return Some("Mcp-Method");
    }
    let name = method.and_then(|method| name(method, message.get("params")?));
    if headers.contains_key("mcp-name")
        && (name.is_none() || decoded(headers, "mcp-name").as_deref() != name)
    {
        return Some("Mcp-Name");
    }

    let params =
        headers.keys().filter_map(|key| Some((key, key.as_str().strip_prefix("mcp-param-")?)));
    let mut params = params.peekable();
    params.peek()?;
    let tool = name.filter(|_| method == Some("tools/call")).and_then(find_tool);
    let arguments = message.pointer("/params/arguments").unwrap_or(&Value::Null);
    let agree = params.all(|(key, param)| {
        decoded(headers, key.as_str()).is_some_and(|text| match &tool {
            Some(tool) => fits(tool.input_schema.get("properties"), arguments, param, &text),
            // With no schema to say which argument it repeats, it must at least repeat one.
            None => holds(arguments, &text),
        })
    });
    (!agree).then_some("Mcp-Param")
}

fn name<'m>(method: &str, params: &'m Value) -> Option<&'m str> {
    let key = match method.split_once('/')?.0 {
        "tools" | "prompts" => "name",
        "tasks" => "taskId",
        _ => "uri",
    };
    params.get(key)?.as_str()
}

fn decoded(headers: &HeaderMap, name: &str) -> Option<String> {
    let text = sole(headers, name)?;
    match text
        .strip_prefix(BASE64_HEADER_PREFIX)
        .and_then(|it| it.strip_suffix(BASE64_HEADER_SUFFIX))
    {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok(),
        None => Some(text.to_owned()),
    }
}

/// Whether each argument that the schema ties to the header `param` is `text`.
fn fits(properties: Option<&Value>, arguments: &Value, param: &str, text: &str) -> bool {
    properties.and_then(Value::as_object).into_iter().flatten().all(|(name, schema)| {
        let argument = arguments.get(name).unwrap_or(&Value::Null);
        let header = schema.get("x-mcp-header").and_then(Value::as_str);
        (!header.is_some_and(|it| it.eq_ignore_ascii_case(param)) || spells(argument, text))
            && fits(schema.get("properties"), argument, param, text)
    })
}

fn holds(value: &Value, text: &str) -> bool {
    match value {
        Value::Object(fields) => fields.values().any(|field| holds(field, text)),
        _ => spells(value, text),
    }
}

fn spells(value: &Value, text: &str) -> bool {
    match value {
        Value::String(value) => value == text,
        Value::Bool(value) => text.parse() == Ok(*value),
        Value::Number(value) => whole(&value.to_string()) == whole(text),
        _ => false,
    }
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

    #[test]
    fn a_param_header_must_repeat_its_own_argument() {
        let schema = json!({"properties": {
            "at": {"properties": {"region": {"x-mcp-header": "Region"}}},
            "count": {"x-mcp-header": "Count"},
            "dry": {"x-mcp-header": "Dry"},
        }});
        let tool = Tool::new("deploy", "", schema.as_object().unwrap().clone());
        let arguments = json!({"at": {"region": "é"}, "count": 42, "note": "us"});
        let message =
            json!({"method": "tools/call", "params": {"name": "deploy", "arguments": arguments}});
        let agrees = |name, value: &str, tool: Option<&Tool>| {
            let header = (HeaderName::from_static(name), value.parse().unwrap());
            disagreement(&HeaderMap::from_iter([header]), &message, |_| tool.cloned()).is_none()
        };
        assert!(agrees("mcp-param-region", "=?base64?w6k=?=", Some(&tool)));
        assert!(agrees("mcp-param-count", "42.0", Some(&tool)));
        assert!(agrees("mcp-param-count", "42", None));
        assert!(!agrees("mcp-param-region", "us", Some(&tool)));
        assert!(!agrees("mcp-param-region", "=?base64?!?=", Some(&tool)));
        assert!(!agrees("mcp-param-dry", "true", Some(&tool)));
        assert!(!agrees("mcp-param-count", "43", None));
    }
}
