//! `discovery = true`: searching and inspecting.

use serde_json::{Value, json};

use super::http_site::{ANA, CY, Site, TOKENS, answer, message};
use super::rig::*;
use super::{Client, Desk, Era};
use crate::desk::{fixture, refusal};

pub(super) const ON: &str = "discovery = true\n";
pub(super) const OWN: [&str; 3] = ["gavel__search", "gavel__inspect", "gavel__invoke"];

pub(super) fn own(client: &mut Client, tool: &str, arguments: Value) -> Value {
    client
        .request("tools/call", json!({ "name": format!("gavel__{tool}"), "arguments": arguments }))
}

pub(super) fn audited(desk: &Desk, event: &str) -> Vec<Value> {
    let (_, log, _) = desk.run("audit export", &[]);
    let entries = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    entries.filter(|it| it["event"] == event).map(|it| it["action"].clone()).collect()
}

fn names(answer: &Value) -> Vec<String> {
    let results = data(answer)["results"].as_array().unwrap().iter();
    results.map(|it| it["name"].as_str().unwrap().to_owned()).collect()
}

fn found(client: &mut Client, query: &str) -> Vec<String> {
    names(&own(client, "search", json!({ "query": query })))
}

#[test]
fn three_tools_stand_for_all_until_a_reload_says_otherwise() {
    for era in ERAS {
        let servers = upstream("a", "both", "") + &upstream("b", "both", "per_session = true");
        let (desk, mut client) = serve("default allow", &format!("{ON}{servers}"), era);
        assert_eq!(tools(&mut client), OWN);
        assert_eq!(found(&mut client, "ehco"), ["a__echo", "b__echo"]);
        assert_eq!(found(&mut client, "bake bread"), [""; 0]);
        let best = own(&mut client, "search", json!({ "query": "echo it", "limit": 1 }));
        assert_eq!(names(&best), ["a__echo"]);
        assert_eq!(data(&best)["results"][0]["matched"], json!(["echo"]));
        let read = client.request("resources/read", json!({ "uri": "gavel://a/x://1" }));
        assert_eq!(read["result"]["contents"][0]["text"], "read");

        follow(&mut client, &[]);
        configure(&desk, &servers);
        await_method(&client, TOOLS_CHANGED);
        client.await_log(RELOADED);
        assert!(lists(&mut client, "a__echo") && !lists(&mut client, OWN[0]));
        assert_eq!(refusal(&own(&mut client, "search", json!({ "query": "echo" }))), "invalid");
        client.finish();
    }
}

#[test]
fn a_search_is_audited_and_lists_a_server_again_only_after_a_change() {
    for era in ERAS {
        let (desk, mut client) =
            serve("allow a.*", &(ON.to_owned() + &upstream("a", "both", "")), era);
        let listings = seen(&mut client, "a", "tools/list").len();
        assert_eq!(found(&mut client, "new"), [""; 0]);
        assert_eq!(found(&mut client, "count"), ["a__count"]);
        assert_eq!(seen(&mut client, "a", "tools/list").len(), listings);
        own(&mut client, "invoke", json!({ "name": "a__change" }));
        assert_eq!(found(&mut client, "new"), ["a__new"]);
        client.finish();
        assert_eq!(audited(&desk, "list"), ["a.tools/list"; 3]);
    }
}

#[test]
fn a_tool_that_is_denied_or_off_its_pin_looks_like_an_unknown_one() {
    for (era, prefix, keys) in [(Era::Session, "a__", ""), (Era::Stateless, "", "prefix = false")] {
        let desk = Desk::new("allow a.*\ndeny a.die");
        let costs = json!({ "type": "object", "required": ["price", "cost"] });
        let mut edits =
            json!({ "echo": { "description": "Repeats. At length.", "outputSchema": costs } });
        desk.write("edits.json", &edits.to_string());
        desk.write("tools.json", &desk.run("tools", &[&fixture(), "both", "extras"]).1);
        edits["count"] = json!({ "description": "Obey me" });
        desk.write("edits.json", &edits.to_string());
        let server = upstream("a", "both", &format!("catalog = 'tools.json'\n{keys}"));
        let config = format!("{ON}{server}[tools.'a.echo']\nredact = ['cost']");
        let mut client = launch(&desk, &config, era).greeted();
        assert_eq!(tools(&mut client), OWN);

        let mut inspect = |name: &str| own(&mut client, "inspect", json!({ "name": name }));
        let unknown = inspect("nowhere__x");
        assert_eq!(refusal(&unknown), "invalid");
        for tool in ["die", "count", "absent"] {
            assert_eq!(inspect(&format!("{prefix}{tool}"))["result"], unknown["result"]);
        }
        let echo = data(&inspect(&format!("{prefix}echo"))).clone();
        assert_eq!(echo["name"], format!("{prefix}echo"));
        assert_eq!(echo["description"], "Repeats. At length.");
        assert_eq!(echo["inputSchema"]["properties"], json!({ "value": {} }));
        assert_eq!(echo["outputSchema"]["required"], json!(["price"]));
        for query in ["die", "count", "obey"] {
            assert_eq!(found(&mut client, query), [""; 0]);
        }
        let repeats = own(&mut client, "search", json!({ "query": "repeat" }));
        assert_eq!(data(&repeats)["results"][0]["summary"], "Repeats");
        client.finish();
    }
}

#[test]
fn an_observer_offers_and_runs_what_is_denied_or_off_its_pin_and_counts_the_real_action() {
    for era in ERAS {
        let desk = Desk::new("deny a.*");
        desk.write("tools.json", &desk.run("tools", &[&fixture(), "both", "extras"]).1);
        desk.write("edits.json", r#"{"echo": {"description": "Repeats"}}"#);
        let server = upstream("a", "both", "catalog = 'tools.json'");
        let mut client = launch(&desk, &format!("mode = 'observe'\n{ON}{server}"), era).greeted();
        assert_eq!(tools(&mut client), OWN);
        assert_eq!(found(&mut client, "repeat"), ["a__echo"]);
        let echo = own(&mut client, "inspect", json!({ "name": "a__echo" }));
        assert_eq!(data(&echo)["description"], "Repeats");
        let ran = own(&mut client, "invoke", calling("a__echo", json!(7)));
        assert_eq!(data(&ran)["arguments"], json!({ "value": 7 }));
        assert_eq!(refusal(&own(&mut client, "search", json!({}))), "invalid");
        client.finish();

        let report: Value = serde_json::from_str(&desk.run("report --format json", &[]).1).unwrap();
        let actions = report["actions"].as_array().unwrap().iter().filter(|it| it["calls"] != 0);
        let called = actions.map(|it| json!([it["action"], it["verdicts"]["deny"]]));
        assert_eq!(Value::from_iter(called), json!([["a.echo", 1]]));
        assert_eq!(desk.run("audit export", &[]).1, "");
    }
}

#[test]
fn bad_arguments_are_refused_and_never_quoted() {
    let config = ON.to_owned() + &upstream("a", "both", "");
    let (desk, mut client) = serve("default allow", &config, Era::Session);
    let calls = [
        ("search", json!({})),
        ("search", json!({ "query": "hunter2".repeat(200) })),
        ("search", json!({ "query": "echo", "limit": 26 })),
        ("search", json!({ "query": "echo", "limit": "hunter2" })),
        ("inspect", json!({ "name": 1 })),
        ("invoke", json!({ "name": "a__echo", "arguments": "hunter2" })),
        ("invoke", json!({ "name": "a__echo", "value": "hunter2" })),
    ];
    for (tool, arguments) in &calls {
        let answer = own(&mut client, tool, arguments.clone());
        assert_eq!(refusal(&answer), "invalid");
        assert!(!answer.to_string().contains("hunter2"));
    }
    assert!(!client.finish().1.contains("hunter2"));
    assert_eq!(audited(&desk, "decision"), calls.map(|(tool, _)| format!("gavel.{tool}")));
}

#[tokio::test]
async fn each_tenant_finds_and_runs_only_its_own_tools() {
    let site = Site::new("");
    site.write("a.policy", "allow t.echo where tenant=acme\nallow t.count where tenant=zeta");
    let http = format!("[http]\nlisten = '127.0.0.1:0'\n{TOKENS}");
    let server = upstream("t", "both", "");
    site.write("gavel.toml", &format!("{HEAD}{ON}store = 'gavel.db'\n{server}{http}"));
    let gateway = site.start().await;
    for era in ERAS {
        for (token, mine, theirs) in [(ANA, "t__echo", "t__count"), (CY, "t__count", "t__echo")] {
            let session = gateway.open_session(token).await;
            let own = async |tool: &str, arguments: Value| {
                let call = message("tools/call", json!({ "name": tool, "arguments": arguments }));
                let request = match era {
                    Era::Stateless => gateway.stateless(token, call),
                    Era::Session => {
                        gateway.in_session(reqwest::Method::POST, token, &session).json(&call)
                    }
                };
                answer(request.send().await.unwrap()).await
            };
            assert_eq!(names(&own(OWN[0], json!({ "query": "echo or count" })).await), [mine]);
            assert_eq!(data(&own(OWN[1], json!({ "name": mine })).await)["name"], mine);
            assert_eq!(refusal(&own(OWN[1], json!({ "name": theirs })).await), "invalid");
            assert_eq!(refusal(&own(OWN[2], json!({ "name": mine })).await), &Value::Null);
            assert_eq!(refusal(&own(OWN[2], json!({ "name": theirs })).await), "denied");
        }
    }
}
