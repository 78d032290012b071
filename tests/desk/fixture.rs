//! A small MCP server for the tests of `gavel wrap`, written without rmcp so that it shows what
//! is really on the wire.
//!
//! Its first argument is `session`, `stateless`, `both`, or `fragile`: a session server that exits
//! unless `initialize` comes first. A second one, `extras`, adds what tests of the gateway need.
//! With `relay ADDRESS`, the test that listens there is the server.

mod extras;
mod relay;

use std::io::stdin;

use serde_json::{Value, json};

const TOOLS: [&str; 10] =
    ["echo", "count", "hang", "seen", "die", "fail", "change", "touch", "ask", "log"];
const PAGE: usize = 4;

type Answer = Result<Value, (i32, String)>;

#[derive(Default)]
struct Server {
    kind: String,
    is_initialized: bool,
    /// Every message received.
    seen: Vec<Value>,
    /// After `change`, `echo` is no longer read-only and there is a tool `new`.
    has_changed: bool,
    /// The ids and filters of open `subscriptions/listen` requests.
    listeners: Vec<(Value, Value)>,
    /// The call that waits for the client's answer.
    asking: Value,
    extras: Option<extras::Extras>,
}

fn main() -> std::io::Result<()> {
    let kind = std::env::args().nth(1).unwrap_or_default();
    if kind == "relay" {
        return relay::run(&std::env::args().nth(2).unwrap_or_default());
    }
    eprintln!("fixture {} is up", std::process::id());
    println!("a banner that is not JSON");
    let extras = std::env::args().nth(2).filter(|it| it == "extras").map(|_| Default::default());
    let mut server = Server { kind, extras, ..Server::default() };
    for line in stdin().lines().map_while(Result::ok) {
        server.receive(&serde_json::from_str(&line).unwrap_or_default());
    }
    Ok(())
}

fn at(value: &Value, pointer: &str) -> Value {
    value.pointer(pointer).cloned().unwrap_or_default()
}

fn notify(method: &str, params: &Value) {
    println!("{}", json!({ "jsonrpc": "2.0", "method": method, "params": params }));
}

fn structured(value: &Value) -> Value {
    json!({ "content": [], "structuredContent": value, "_meta": { "from": "fixture" } })
}

impl Server {
    fn receive(&mut self, message: &Value) {
        self.seen.push(message.clone());
        let (id, params) = (at(message, "/id"), at(message, "/params"));
        match at(message, "/method").as_str() {
            None => self.reply(&self.asking, Ok(structured(&at(message, "/result")))),
            Some("notifications/cancelled") => {
                self.listeners.retain(|(id, _)| *id != at(&params, "/requestId"));
            }
            Some(method) if !id.is_null() => {
                if let Some(answer) = self.answer(method, &id, &params) {
                    self.reply(&id, answer);
                }
            }
            Some(_) => {}
        }
    }

    fn reply(&self, id: &Value, answer: Answer) {
        let message = match answer {
            Ok(mut result) => {
                if let (false, Some(fields)) = (self.is_initialized, result.as_object_mut()) {
                    fields.entry("resultType").or_insert(json!("complete"));
                }
                json!({ "jsonrpc": "2.0", "id": id, "result": result })
            }
            Err((code, text)) => {
                json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": text } })
            }
        };
        println!("{message}");
    }

    fn answer(&mut self, method: &str, id: &Value, params: &Value) -> Option<Answer> {
        let mut capabilities = json!({
            "tools": { "listChanged": true },
            "resources": { "subscribe": true },
            "prompts": {},
            "logging": {},
        });
        self.offer_extras(&mut capabilities);
        let info = json!({ "name": "fixture", "version": "1" });
        let is_stateless = matches!(&*self.kind, "stateless" | "both")
            && params.pointer("/_meta/io.modelcontextprotocol~1protocolVersion").is_some();
        Some(Ok(match method {
            "initialize" if self.kind != "stateless" => {
                self.is_initialized = true;
                let version = at(params, "/protocolVersion");
                json!({ "protocolVersion": version, "capabilities": capabilities, "serverInfo": info })
            }
            _ if self.kind == "fragile" && !self.is_initialized => std::process::exit(0),
            _ if self.is_initialized == is_stateless => return Some(Err((-32601, "era".into()))),
            "server/discover" => json!({
                "supportedVersions": ["2026-07-28"],
                "capabilities": capabilities,
                "ttlMs": 0,
                "cacheScope": "private",
                "_meta": { "io.modelcontextprotocol/serverInfo": info },
            }),
            "subscriptions/listen" => {
                let filter = at(params, "/notifications");
                let meta = json!({ "io.modelcontextprotocol/subscriptionId": id });
                let acknowledgement = json!({ "notifications": filter, "_meta": meta });
                notify("notifications/subscriptions/acknowledged", &acknowledgement);
                self.listeners.push((id.clone(), filter));
                return None;
            }
            _ if self.is_extra(method, params) => return self.extra(method, id, params),
            "tools/list" => self.tools(params),
            "tools/call" => return self.call(id, params),
            "resources/read" => {
                json!({ "contents": [{ "uri": at(params, "/uri"), "text": "read" }] })
            }
            "prompts/get" => json!({ "description": at(params, "/name"), "messages": [] }),
            "resources/subscribe" | "resources/unsubscribe" | "logging/setLevel" => json!({}),
            "vendor/thing" => json!({ "thing": at(params, "/n") }),
            _ => return Some(Err((-32601, "no such method".into()))),
        }))
    }

    fn tools(&self, params: &Value) -> Value {
        let start = at(params, "/cursor").as_str().and_then(|at| at.parse().ok()).unwrap_or(0);
        let names = TOOLS.into_iter().chain(self.has_changed.then_some("new"));
        let names = names.chain(self.extras.iter().flat_map(|_| extras::TOOLS));
        let tool = |name: &str| {
            json!({
                "name": name,
                "inputSchema": { "type": "object", "properties": { "value": {} } },
                "annotations": { "readOnlyHint": name == "echo" && !self.has_changed },
            })
        };
        let tools: Vec<_> = names.skip(start).take(PAGE).map(tool).map(extras::edited).collect();
        if tools.len() < PAGE {
            return json!({ "tools": tools });
        }
        json!({ "tools": tools, "nextCursor": (start + PAGE).to_string() })
    }

    fn call(&mut self, id: &Value, params: &Value) -> Option<Answer> {
        let value = at(params, "/arguments/value");
        match at(params, "/name").as_str().unwrap_or_default() {
            "count" => (0..value.as_u64().unwrap_or(0)).for_each(|step| {
                let token = at(params, "/_meta/progressToken");
                notify(
                    "notifications/progress",
                    &json!({ "progressToken": token, "progress": step }),
                );
            }),
            "hang" => return None,
            "seen" => return Some(Ok(structured(&json!({ "seen": self.seen })))),
            "die" => std::process::exit(7),
            "fail" => return Some(Err((-32050, format!("cannot use {value}")))),
            "change" => {
                self.has_changed = true;
                self.announce("tools/list_changed", "toolsListChanged", &Value::Null);
            }
            "touch" => self.announce("resources/updated", "resourceSubscriptions", &value),
            "log" => notify("notifications/message", &json!({ "level": "error", "data": value })),
            "ask" if self.is_initialized => {
                self.asking = id.clone();
                println!("{}", json!({ "jsonrpc": "2.0", "id": "q", "method": "roots/list" }));
                return None;
            }
            "ask" if params.get("inputResponses").is_none() => {
                return Some(Ok(json!({
                    "resultType": "input_required",
                    "inputRequests": { "q": { "method": "roots/list" } },
                    "requestState": "the fixture's",
                })));
            }
            _ => {}
        }
        Some(Ok(structured(params)))
    }

    fn announce(&self, change: &str, filter_key: &str, uri: &Value) {
        let method = format!("notifications/{change}");
        if self.is_initialized {
            notify(&method, &json!({ "uri": uri }));
        }
        for (id, _) in self.listeners.iter().filter(|(_, wants)| wants.get(filter_key).is_some()) {
            let meta = json!({ "io.modelcontextprotocol/subscriptionId": id });
            notify(&method, &json!({ "uri": uri, "_meta": meta }));
        }
    }
}
