//! The HTTP headers that repeat parts of a request's body.

use base64::{Engine, prelude::BASE64_STANDARD};
use mcp_calls::Object;
use serde_json::Value;

use super::message::Request;
use crate::json::Json;

pub(crate) const VERSION: &str = "mcp-protocol-version";
pub(crate) const SESSION: &str = "mcp-session-id";
pub(crate) const METHOD: &str = "mcp-method";
pub(crate) const NAME: &str = "mcp-name";
pub(crate) const PARAM: &str = "mcp-param-";
pub(crate) const LAST_EVENT: &str = "last-event-id";

const BASE64_START: &str = "=?base64?";
const BASE64_END: &str = "?=";

/// What `Mcp-Name` must repeat, if the method has that header.
pub(crate) fn name(request: &Request) -> Option<String> {
    let key = match &*request.method {
        "tools/call" | "prompts/get" => "name",
        "resources/read" | "resources/subscribe" | "resources/unsubscribe" => "uri",
        "tasks/get" | "tasks/update" | "tasks/cancel" => "taskId",
        _ => return None,
    };
    request.params.get(key).string()
}

/// Each header that `schema` ties to an argument, in lower case, with that argument. The JSON
/// parser has bounded the schema's depth.
pub(crate) fn params(schema: &Object, arguments: &Json) -> Vec<(String, Json)> {
    let mut found = Vec::new();
    for (name, property) in
        schema.get("properties").and_then(Value::as_object).into_iter().flatten()
    {
        let Some(property) = property.as_object() else { continue };
        let header =
            property.get("x-mcp-header").and_then(Value::as_str).filter(|it| !it.is_empty());
        if header.is_some() || property.contains_key("properties") {
            let argument = arguments.get(name);
            found.extend(params(property, &argument));
            found
                .extend(header.map(|it| (format!("{PARAM}{}", it.to_ascii_lowercase()), argument)));
        }
    }
    found
}

/// A string, a number or a boolean, as a header spells it.
pub(crate) fn spelling(argument: &Json) -> Option<String> {
    let is_bare = argument.is_number() || argument.parse::<bool>().is_some();
    argument.string().or_else(|| is_bare.then(|| String::from_utf8_lossy(argument.bytes()).into()))
}

/// Text that a header would not carry unchanged goes as Base64, in MCP's wrapper.
pub(crate) fn encode(text: &str) -> String {
    let is_plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && text.trim() == text
        && !(text.starts_with(BASE64_START) && text.ends_with(BASE64_END));
    if is_plain {
        text.into()
    } else {
        [BASE64_START, &BASE64_STANDARD.encode(text), BASE64_END].concat()
    }
}

pub(crate) fn decode(header: &str) -> Option<String> {
    match header.strip_prefix(BASE64_START).and_then(|it| it.strip_suffix(BASE64_END)) {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok(),
        None => Some(header.to_owned()),
    }
}
