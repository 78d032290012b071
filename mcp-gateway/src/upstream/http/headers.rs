//! The protocol's own headers. A stateless server wants parts of the body repeated in them.

use std::collections::HashMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use policy_guard::Token;
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::{ClientJsonRpcMessage, JsonObject, ProtocolVersion, Tool};
use rmcp::transport::common::http_header::{BASE64_HEADER_PREFIX, BASE64_HEADER_SUFFIX};
use serde_json::Value;

use super::Connection;
use crate::Error;

type Headers = HashMap<HeaderName, HeaderValue>;

const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
const METHOD: HeaderName = HeaderName::from_static("mcp-method");
const NAME: HeaderName = HeaderName::from_static("mcp-name");

impl Connection {
    /// What every request carries.
    pub(super) fn headers(&self, token: Option<&Token>) -> Result<Headers, Error> {
        let mut headers = self.server.headers(token)?;
        if let Some(session) = self.session.get() {
            set(&mut headers, VERSION, session.version.as_str());
        }
        Ok(headers)
    }
}

/// For each tool that has any, the arguments marked `x-mcp-header`: their path and their header.
#[derive(Default)]
pub(super) struct Mirrored(HashMap<String, Vec<(Vec<String>, HeaderName)>>);

impl Mirrored {
    pub(super) fn learn(&mut self, tools: &[Tool]) {
        for tool in tools {
            let marked = marked(&tool.input_schema, &[]);
            if marked.is_empty() {
                self.0.remove(&*tool.name);
            } else {
                self.0.insert(tool.name.to_string(), marked);
            }
        }
    }

    /// Adds the headers of a message outside any session.
    pub(super) fn describe(&self, message: &ClientJsonRpcMessage, headers: &mut Headers) {
        let body = serde_json::to_value(message).unwrap_or_default();
        let method = body.get("method").and_then(Value::as_str);
        let Some(method) = method.filter(|method| *method != "initialize") else { return };
        set(headers, VERSION, ProtocolVersion::LATEST.as_str());
        set(headers, METHOD, method);

        let key = match method {
            "tools/call" | "prompts/get" => "/params/name",
            "resources/read" | "resources/subscribe" | "resources/unsubscribe" => "/params/uri",
            "tasks/get" | "tasks/update" | "tasks/cancel" => "/params/taskId",
            _ => return,
        };
        let Some(name) = body.pointer(key).and_then(Value::as_str) else { return };
        set(headers, NAME, name);

        let arguments = body.pointer("/params/arguments").filter(|_| method == "tools/call");
        for (path, header) in self.0.get(name).into_iter().flatten() {
            match path.iter().fold(arguments, |value, key| value?.get(key)) {
                Some(Value::String(text)) => set(headers, header.clone(), text),
                Some(it @ (Value::Bool(_) | Value::Number(_))) => {
                    set(headers, header.clone(), &it.to_string());
                }
                _ => {}
            }
        }
    }
}

/// The JSON parser has bounded the schema's depth.
fn marked(schema: &JsonObject, path: &[String]) -> Vec<(Vec<String>, HeaderName)> {
    let mut found = Vec::new();
    for (name, property) in
        schema.get("properties").and_then(Value::as_object).into_iter().flatten()
    {
        let Some(property) = property.as_object() else { continue };
        let path = [path, std::slice::from_ref(name)].concat();
        found.extend(marked(property, &path));
        let header = property.get("x-mcp-header").and_then(Value::as_str);
        let header = header.and_then(|it| HeaderName::try_from(format!("mcp-param-{it}")).ok());
        found.extend(header.map(|header| (path, header)));
    }
    found
}

/// Text that a header would not carry unchanged goes as Base64, in MCP's wrapper.
fn set(headers: &mut Headers, name: HeaderName, text: &str) {
    let is_plain = text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        && text.trim() == text
        && !(text.starts_with(BASE64_HEADER_PREFIX) && text.ends_with(BASE64_HEADER_SUFFIX));
    let value = if is_plain {
        HeaderValue::from_str(text)
    } else {
        HeaderValue::try_from(
            [BASE64_HEADER_PREFIX, &BASE64_STANDARD.encode(text), BASE64_HEADER_SUFFIX].concat(),
        )
    };
    headers.extend(value.map(|value| (name, value)));
}
