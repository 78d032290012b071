//! What passes through, for each pair of eras.

use serde_json::{Value, json};

use super::client::eventually;
use super::{Client, Desk, Era, PAIRS, fixture, in_every_setting};

/// Returns the id of a stateless client's stream, once it is acknowledged.
pub(super) fn listen(client: &mut Client, filter: &Value) -> u64 {
    let id = client.send("subscriptions/listen", json!({ "notifications": filter }));
    assert_eq!(client.next()["method"], "notifications/subscriptions/acknowledged");
    id
}

fn cancel(client: &mut Client, id: u64) {
    client.write(json!({ "method": "notifications/cancelled", "params": { "requestId": id } }));
}

#[test]
fn calls_resources_prompts_errors_and_meta_pass_both_ways() {
    in_every_setting(|client, _| {
        let arguments = json!({ "value": [u64::MAX, 0.1, "é\n", null] });
        let params = json!({ "name": "echo", "arguments": arguments, "_meta": { "trace": "t1" } });
        let result = &client.request("tools/call", params)["result"];
        assert_eq!(result["_meta"]["from"], "fixture");
        let received = &result["structuredContent"];
        assert_eq!(received["arguments"], arguments);
        assert_eq!(received["_meta"]["trace"], "t1");
        assert_eq!(received["_meta"].get("progressToken"), None);

        let read = client.request("resources/read", json!({ "uri": "x://a" }));
        assert_eq!(read["result"]["contents"], json!([{ "uri": "x://a", "text": "read" }]));
        let prompt = client.request("prompts/get", json!({ "name": "p" }));
        assert_eq!(prompt["result"]["description"], "p");
        let failed = client.call("fail", json!(1));
        assert_eq!(failed["error"], json!({ "code": -32050, "message": "cannot use 1" }));
    });
}

#[test]
fn pages_keep_the_servers_cursors() {
    in_every_setting(|client, _| {
        let first = &client.request("tools/list", json!({}))["result"];
        assert_eq!(
            (&first["tools"][0]["name"], &first["nextCursor"]),
            (&json!("echo"), &json!("4"))
        );
        let last = &client.request("tools/list", json!({ "cursor": "8" }))["result"];
        assert_eq!((&last["tools"][1]["name"], last.get("nextCursor")), (&json!("log"), None));
    });
}

#[test]
fn progress_is_whole_in_order_and_ahead_of_its_result() {
    in_every_setting(|client, _| {
        let meta = json!({ "progressToken": "mine" });
        let params = json!({ "name": "count", "arguments": { "value": 500 }, "_meta": meta });
        client.request("tools/call", params);
        let steps: Vec<_> = client.passed.iter().map(|it| it["params"].clone()).collect();
        let step = |n: u32| json!({ "progressToken": "mine", "progress": n });
        assert_eq!(steps, (0..500).map(step).collect::<Vec<_>>());
    });
}

#[test]
fn a_slow_call_holds_up_no_other_and_can_be_cancelled() {
    in_every_setting(|client, _| {
        let slow = client.send("tools/call", json!({ "name": "hang" }));
        let calls = client.seen_by_server("tools/call");
        assert_eq!(calls[0]["params"]["name"], "hang");
        cancel(client, slow);
        let names_it = |seen: &Value| seen["params"]["requestId"] == calls[0]["id"];
        eventually(|| client.seen_by_server("notifications/cancelled").iter().any(names_it));
    });
}

#[test]
fn a_list_change_reaches_the_client() {
    in_every_setting(|client, _| {
        let stream = (client.era == Era::Stateless)
            .then(|| listen(client, &json!({ "toolsListChanged": true })));
        client.call("change", Value::Null);
        let [change] = &client.passed[..] else { panic!("{:?}", client.passed) };
        assert_eq!(change["method"], "notifications/tools/list_changed");
        let subscription = &change["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"];
        assert_eq!(subscription.as_u64(), stream);
        assert_eq!(client.call("new", Value::Null)["result"]["structuredContent"]["name"], "new");
    });
}

#[test]
fn resource_updates_follow_a_subscription() {
    in_every_setting(|client, kind| {
        let uri = json!({ "uri": "x://a" });
        let stream = match client.era {
            Era::Session => {
                client.request("resources/subscribe", uri.clone())["id"].as_u64().unwrap()
            }
            Era::Stateless => listen(client, &json!({ "resourceSubscriptions": ["x://a"] })),
        };
        eventually(|| {
            client.call("touch", json!("x://a"));
            !client.passed.is_empty()
        });
        let [update] = &client.passed[..] else { panic!("{:?}", client.passed) };
        assert_eq!(update["params"]["uri"], "x://a");

        match client.era {
            Era::Session => drop(client.request("resources/unsubscribe", uri)),
            Era::Stateless => cancel(client, stream),
        }
        let ending =
            if kind == "session" { "resources/unsubscribe" } else { "notifications/cancelled" };
        eventually(|| client.seen_by_server(ending).len() == 1);
    });
}

#[test]
fn the_log_level_and_the_logs_cross_eras() {
    in_every_setting(|client, kind| {
        let mut params = json!({ "name": "log", "arguments": { "value": "hello" } });
        match client.era {
            Era::Session => drop(client.request("logging/setLevel", json!({ "level": "info" }))),
            Era::Stateless => params["_meta"]["io.modelcontextprotocol/logLevel"] = json!("info"),
        }
        let answer = client.request("tools/call", params);
        assert_eq!(client.passed[0]["params"]["data"], "hello");
        let meta = &answer["result"]["structuredContent"]["_meta"];
        let level = match kind {
            "session" => client.seen_by_server("logging/setLevel")[0]["params"]["level"].clone(),
            _ => meta["io.modelcontextprotocol/logLevel"].clone(),
        };
        assert_eq!(level, "info");
    });
}

#[test]
fn a_server_may_ask_its_client_only_within_an_era() {
    in_every_setting(|client, kind| {
        let roots = json!({ "roots": [{ "uri": "file:///a" }] });
        match (client.era, kind) {
            (Era::Session, "session") => {
                let call = client.send("tools/call", json!({ "name": "ask" }));
                let question = client.next();
                assert_eq!(question["method"], "roots/list");
                client.write(json!({ "id": question["id"], "result": roots }));
                assert_eq!(client.answer(call)["result"]["structuredContent"], roots);
            }
            (Era::Stateless, "stateless") => {
                let asked = &client.request("tools/call", json!({ "name": "ask" }))["result"];
                assert_eq!(asked["inputRequests"]["q"]["method"], "roots/list");
                let (state, responses) = (&asked["requestState"], json!({ "q": roots }));
                let retry =
                    json!({ "name": "ask", "requestState": state, "inputResponses": responses });
                let received = &client.request("tools/call", retry)["result"]["structuredContent"];
                assert_eq!(received["requestState"], "the fixture's");
                assert_eq!(received["inputResponses"], responses);
            }
            (Era::Stateless, _) => {
                let greeting = &client.seen_by_server("initialize")[0];
                assert_eq!(greeting["params"]["capabilities"], json!({}));
            }
            (Era::Session, _) => {
                let meta = &client.seen_by_server("tools/call")[0]["params"]["_meta"];
                assert_eq!(meta["io.modelcontextprotocol/clientCapabilities"], json!({}));
            }
        }
    });
}

#[test]
fn withheld_capabilities_are_logged() {
    for ((era, kind), is_mixed) in PAIRS.into_iter().zip([false, true, true, false]) {
        let (_, log) = Desk::new("").connect("--observe", era, kind).finish();
        assert_eq!(log.contains("the server is not offered: roots"), is_mixed, "{log}");
    }
}

#[test]
fn a_client_that_probes_and_then_initializes_gets_a_server_of_its_era() {
    let desk = Desk::new("");
    let mut client = desk.connect("--observe", Era::Stateless, "both");
    client.era = Era::Session;
    assert_eq!(client.greet()["result"]["serverInfo"]["name"], "fixture");
    let greeting = &client.seen_by_server("initialize")[0]["params"];
    assert_eq!(greeting["capabilities"], json!({ "roots": {} }));
    assert_eq!(greeting["clientInfo"]["name"], "raw");
    assert_eq!(client.finish().0, Some(0));
}

#[test]
fn a_call_may_come_first_even_to_a_server_that_exits_on_a_probe() {
    let desk = Desk::new("allow t.* where scope = read");
    let command = desk.command("wrap --name t -p a.policy", &[&fixture(), "fragile"]);
    let mut client = Client::start(command, Era::Stateless);
    assert_eq!(client.call("echo", json!(1))["result"]["structuredContent"]["name"], "echo");
    assert_eq!(client.finish().0, Some(0));
}
