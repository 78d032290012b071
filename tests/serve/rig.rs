//! `gavel serve` on stdio, in front of fixtures that have their extras.

use serde_json::{Value, json};

use super::{Client, Desk, Era, eventually};
use crate::desk::fixture;

pub(super) const ERAS: [Era; 2] = [Era::Session, Era::Stateless];
pub(super) const HEAD: &str = "policies = ['a.policy']\n";
pub(super) const RELOADED: &str = "reloaded the configuration";
pub(super) const TOOLS_CHANGED: &str = "notifications/tools/list_changed";
pub(super) const UPDATED: &str = "notifications/resources/updated";

/// A table that `keys` continue.
pub(super) fn upstream(name: &str, kind: &str, keys: &str) -> String {
    format!("[upstreams.{name}]\ncommand = [{}, '{kind}', 'extras']\n{keys}\n", json!(fixture()))
}

/// As editors save, so that gavel never sees half a file.
pub(super) fn save(desk: &Desk, name: &str, text: &str) {
    desk.write("next", text);
    std::fs::rename(desk.0.path().join("next"), desk.0.path().join(name)).unwrap();
}

pub(super) fn configure(desk: &Desk, config: &str) {
    save(desk, "gavel.toml", &format!("{HEAD}{config}"));
}

/// A client that has not greeted yet.
pub(super) fn launch(desk: &Desk, config: &str, era: Era) -> Client {
    println!("{era:?} client of\n{config}");
    configure(desk, config);
    let mut command = desk.command("serve", &[]);
    command.envs([("SECRET", "hunter2"), ("OTHER", "other")]);
    Client::start(command, era)
}

pub(super) fn serve(policy: &str, config: &str, era: Era) -> (Desk, Client) {
    let desk = Desk::new(policy);
    let client = launch(&desk, config, era).greeted();
    (desk, client)
}

pub(super) fn capable() -> Value {
    let extensions = json!({ "io.modelcontextprotocol/tasks": {} });
    json!({ "roots": {}, "sampling": {}, "elicitation": {}, "extensions": extensions })
}

pub(super) fn capable_meta() -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": capable(),
        "io.modelcontextprotocol/clientInfo": { "name": "capable", "version": "1" },
    })
}

pub(super) fn capable_hello() -> Value {
    let client = json!({ "name": "capable", "version": "1" });
    json!({ "protocolVersion": "2025-11-25", "capabilities": capable(), "clientInfo": client })
}

/// The same as [`serve`], for a client that then uses [`send_capably`].
pub(super) fn serve_capable(policy: &str, config: &str, era: Era) -> (Desk, Client) {
    let desk = Desk::new(policy);
    let mut client = launch(&desk, config, era);
    if era == Era::Session {
        client.request("initialize", capable_hello());
        client.write(json!({ "method": "notifications/initialized" }));
    }
    (desk, client)
}

/// The request's id is 1.
pub(super) fn send_capably(client: &mut Client, method: &str, mut params: Value) {
    if client.era == Era::Stateless {
        params["_meta"] = capable_meta();
    }
    client.write(json!({ "id": 1, "method": method, "params": params }));
}

pub(super) fn calling(tool: &str, value: Value) -> Value {
    json!({ "name": tool, "arguments": { "value": value } })
}

#[track_caller]
pub(super) fn data(answer: &Value) -> &Value {
    assert!(answer["result"]["structuredContent"].is_object(), "{answer}");
    &answer["result"]["structuredContent"]
}

/// One `field` of each of a list's `items`.
#[track_caller]
pub(super) fn listed(client: &mut Client, method: &str, items: &str, field: &str) -> Vec<String> {
    let (mut all, mut params) = (Vec::new(), json!({}));
    loop {
        let answer = client.request(method, params);
        let page = answer["result"][items].as_array().unwrap_or_else(|| panic!("{answer}"));
        all.extend(page.iter().map(|item| item[field].as_str().unwrap().to_owned()));
        let Some(cursor) = answer["result"].get("nextCursor") else { return all };
        params = json!({ "cursor": cursor });
    }
}

pub(super) fn tools(client: &mut Client) -> Vec<String> {
    listed(client, "tools/list", "tools", "name")
}

pub(super) fn lists(client: &mut Client, tool: &str) -> bool {
    tools(client).iter().any(|name| name == tool)
}

/// The messages with this method that have reached a server.
pub(super) fn seen(client: &mut Client, server: &str, method: &str) -> Vec<Value> {
    let answer = client.call(&format!("{server}__seen"), Value::Null);
    let seen = data(&answer)["seen"].as_array().unwrap().iter();
    seen.filter(|it| it["method"] == method && it["params"]["name"] != "seen").cloned().collect()
}

pub(super) fn pid(client: &mut Client, server: &str) -> u64 {
    data(&client.call(&format!("{server}__whoami"), Value::Null))["pid"].as_u64().unwrap()
}

pub(super) fn is_running(pid: u64) -> bool {
    let mut probe = std::process::Command::new("sh");
    probe.args(["-c", &format!("kill -0 {pid}")]).output().unwrap().status.success()
}

/// Skips every other message.
pub(super) fn await_method(client: &Client, method: &str) -> Value {
    std::iter::repeat_with(|| client.next()).find(|it| it["method"] == method).unwrap()
}

/// Has a client of either era hear of changed tools, and of these resources.
pub(super) fn follow(client: &mut Client, uris: &[&str]) {
    if client.era == Era::Stateless {
        let filter = json!({ "toolsListChanged": true, "resourceSubscriptions": uris });
        client.send("subscriptions/listen", json!({ "notifications": filter }));
        await_method(client, "notifications/subscriptions/acknowledged");
        return;
    }
    for uri in uris {
        let answer = client.request("resources/subscribe", json!({ "uri": uri }));
        assert_eq!(answer["result"], json!({}), "{answer}");
    }
}

/// Touches the resources of `a` in order until the last is heard of, and returns all that were.
pub(super) fn heard_of(client: &mut Client, uris: &[&str]) -> Vec<Value> {
    let (mut heard, last) = (Vec::new(), json!(format!("gavel://a/{}", uris.last().unwrap())));
    eventually(|| {
        for uri in uris {
            client.call("a__touch", json!(uri));
            let updates = client.passed.iter().filter(|it| it["method"] == UPDATED);
            heard.extend(updates.map(|it| it["params"]["uri"].clone()));
        }
        heard.contains(&last)
    });
    heard.dedup();
    heard
}
