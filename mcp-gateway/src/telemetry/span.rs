//! One call's span, in the names of OpenTelemetry's conventions for MCP.

use std::{fmt::Write, time::UNIX_EPOCH};

use mcp_calls::reply::DECISION_KEY;
use serde_json::{Value, json};

use super::Exporter;
use crate::protocol::message::{Request, Response};

const SERVER: u8 = 2;
const ERROR: u8 = 2;
const MAX_NAME_BYTES: usize = 256;

/// It is exported when it is dropped.
pub(crate) struct Span {
    exporter: &'static Exporter,
    name: String,
    trace: String,
    parent: String,
    start: u128,
    attributes: Vec<Value>,
    error: Option<String>,
}

pub(super) fn attribute(key: &str, value: &str) -> Value {
    json!({"key": key, "value": {"stringValue": cut(value)}})
}

fn cut(text: &str) -> &str {
    text.get(..text.floor_char_boundary(MAX_NAME_BYTES)).unwrap_or_default()
}

fn now() -> u128 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos()
}

fn random_id(words: usize) -> String {
    (0..words).fold(String::new(), |mut id, _| {
        let _ = write!(id, "{:016x}", getrandom::u64().unwrap_or(1));
        id
    })
}

/// The trace, the parent and whether it is sampled, if this is a W3C `traceparent`.
fn parent(text: &str) -> Option<(String, String, bool)> {
    let mut parts = text.trim().split('-');
    let is_hex = |it: &&str| it.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    let mut next = |digits| parts.next().filter(is_hex).filter(|it| it.len() == digits);
    let (version, trace, span, flags) = (next(2)?, next(32)?, next(16)?, next(2)?);
    let is_valid = version != "ff" && [trace, span].iter().all(|id| id.contains(|it| it != '0'));
    let is_sampled = u8::from_str_radix(flags, 16).ok()? & 1 == 1;
    is_valid.then(|| (trace.to_owned(), span.to_owned(), is_sampled))
}

impl Span {
    /// `None` unless it is a call, and is to be exported. MCP's own `traceparent` comes first.
    pub(crate) fn start(request: &Request) -> Option<Box<Self>> {
        let (exporter, method) = (Exporter::current()?, &*request.method);
        let target = match method {
            "tools/call" => Some("gen_ai.tool.name"),
            "prompts/get" => Some("gen_ai.prompt.name"),
            "resources/read" => None,
            _ => return None,
        };
        let own = request.params.get("_meta").get("traceparent").string();
        let given = own.iter().chain(&request.traceparent).find_map(|it| parent(it));
        let (trace, parent, is_sampled) =
            given.unwrap_or_else(|| (random_id(2), String::new(), true));
        is_sampled.then_some(())?;
        let id = request
            .id
            .string()
            .unwrap_or_else(|| String::from_utf8_lossy(request.id.bytes()).into());
        let mut attributes =
            vec![attribute("mcp.method.name", method), attribute("jsonrpc.request.id", &id)];
        let mut name = method.to_owned();
        if let Some((key, target)) = target.zip(request.params.get("name").string()) {
            attributes.push(attribute(key, &target));
            name.extend([" ", cut(&target)]);
        }
        if method == "tools/call" {
            attributes.push(attribute("gen_ai.operation.name", "execute_tool"));
        }
        let error = Some("cancelled".to_owned());
        Some(Box::new(Self { exporter, name, trace, parent, start: now(), attributes, error }))
    }

    pub(crate) fn end(&mut self, response: &Response) {
        let decision = match &response.result {
            Ok(result) => {
                self.error = result.get("isError").is_true().then(|| "tool_error".to_owned());
                result.get("_meta").get(DECISION_KEY)
            }
            Err(error) => {
                let code = error.get("code").parse::<i64>().unwrap_or_default().to_string();
                self.attributes.push(attribute("rpc.response.status_code", &code));
                self.error = Some(code);
                error.get("data").get(DECISION_KEY)
            }
        };
        for key in ["status", "verdict", "cause"] {
            let value = decision.get(key).string();
            self.attributes.extend(value.map(|it| attribute(&format!("gavel.{key}"), &it)));
        }
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        self.attributes.extend(self.error.as_ref().map(|it| attribute("error.type", it)));
        self.exporter.push(json!({
            "traceId": self.trace,
            "spanId": random_id(1),
            "parentSpanId": self.parent,
            "name": self.name,
            "kind": SERVER,
            "startTimeUnixNano": self.start.to_string(),
            "endTimeUnixNano": now().to_string(),
            "attributes": self.attributes,
            "status": {"code": if self.error.is_some() { ERROR } else { 0 }},
        }));
    }
}
