//! What the fixture adds for the tests of `gavel serve`: more lists, tasks, and ways to misbehave.

use serde_json::{Value, json};

use super::{Answer, Server, at, structured};

pub(super) const TOOLS: [&str; 4] = ["whoami", "task", "request", "stall"];

const METHODS: [&str; 6] = [
    "resources/list",
    "resources/templates/list",
    "prompts/list",
    "completion/complete",
    "tasks/get",
    "tasks/cancel",
];

#[derive(Default)]
pub(super) struct Extras {
    /// Each task's result. Its id is its index, so a new process uses the same ids again.
    tasks: Vec<Value>,
    /// After `stall`, no list is answered.
    is_stalled: bool,
}

/// `edits.json` in the working directory replaces fields of tools, by name.
pub(super) fn edited(mut tool: Value) -> Value {
    let edits = std::fs::read_to_string("edits.json").unwrap_or_default();
    let edits: Value = serde_json::from_str(&edits).unwrap_or_default();
    let name = format!("/{}", at(&tool, "/name").as_str().unwrap_or_default());
    extend(&mut tool, at(&edits, &name));
    tool
}

fn extend(object: &mut Value, more: Value) {
    if let (Value::Object(fields), Value::Object(more)) = (object, more) {
        fields.extend(more);
    }
}

fn task(id: &str, more: Value) -> Value {
    let time = "2026-01-01T00:00:00Z";
    let mut task = json!({ "taskId": id, "createdAt": time, "lastUpdatedAt": time, "ttlMs": null });
    extend(&mut task, more);
    task
}

impl Server {
    pub(super) fn offer_extras(&self, capabilities: &mut Value) {
        if self.extras.is_some() {
            let extensions = json!({ "io.modelcontextprotocol/tasks": {} });
            extend(capabilities, json!({ "completions": {}, "extensions": extensions }));
        }
    }

    pub(super) fn is_extra(&self, method: &str, params: &Value) -> bool {
        self.extras.as_ref().is_some_and(|extras| match method {
            "tools/list" => extras.is_stalled,
            "tools/call" => TOOLS.iter().any(|tool| at(params, "/name") == *tool),
            _ => METHODS.contains(&method),
        })
    }

    pub(super) fn extra(&mut self, method: &str, id: &Value, params: &Value) -> Option<Answer> {
        let (extras, value) = (self.extras.as_mut()?, at(params, "/arguments/value"));
        let name = at(params, "/name");
        Some(Ok(match name.as_str().unwrap_or(method) {
            _ if extras.is_stalled && method.ends_with("/list") => return None,
            "resources/list" if at(params, "/cursor").is_null() => {
                json!({ "resources": [{ "uri": "note://open", "name": "open" }], "nextCursor": "2" })
            }
            "resources/list" => json!({ "resources": [{ "uri": "note://shut", "name": "shut" }] }),
            "resources/templates/list" => {
                json!({ "resourceTemplates": [{ "uriTemplate": "note://{id}", "name": "note" }] })
            }
            "prompts/list" => json!({ "prompts": [{ "name": "greet" }] }),
            "completion/complete" => json!({ "completion": { "values": ["open", "shut"] } }),
            "tasks/get" => {
                let id = at(params, "/taskId");
                let value = extras.tasks.get(id.as_str()?.parse::<usize>().ok()?)?;
                task(id.as_str()?, json!({ "status": "completed", "result": structured(value) }))
            }
            "whoami" => {
                let env: std::collections::BTreeMap<_, _> = std::env::vars().collect();
                structured(&json!({ "pid": std::process::id(), "env": env }))
            }
            "task" => {
                let id = extras.tasks.len().to_string();
                extras.tasks.push(value);
                task(&id, json!({ "resultType": "task", "status": "working" }))
            }
            // The value is a request to the client, whose answer becomes the result.
            "request" => {
                let mut request = json!({ "jsonrpc": "2.0", "id": "q" });
                extend(&mut request, value);
                self.asking = id.clone();
                println!("{request}");
                return None;
            }
            "stall" => {
                extras.is_stalled = true;
                structured(&json!({}))
            }
            _ => json!({}),
        }))
    }
}
