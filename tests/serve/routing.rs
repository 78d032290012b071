//! Several servers behind one endpoint, and the guard in front of each.

use serde_json::{Value, json};

use super::rig::*;
use super::{Desk, Era};
use crate::desk::{decision, refusal};

fn two() -> String {
    upstream("a", "session", "") + &upstream("b", "stateless", "")
}

#[test]
fn each_servers_items_are_listed_and_reached_under_its_prefix() {
    let policy =
        "allow a.*\nallow b.*\ndeny b.die\ndeny b.resources/read where resource=\"note://shut\"";
    for era in ERAS {
        let (_desk, mut client) = serve(policy, &two(), era);
        let names = tools(&mut client);
        assert_eq!((names.len(), &*names[0], &*names[14]), (27, "a__echo", "b__echo"));
        let uris = listed(&mut client, "resources/list", "resources", "uri");
        assert_eq!(
            uris,
            ["gavel://a/note://open", "gavel://a/note://shut", "gavel://b/note://open"]
        );
        let templates =
            listed(&mut client, "resources/templates/list", "resourceTemplates", "uriTemplate");
        assert_eq!(templates, ["gavel://a/note://{id}", "gavel://b/note://{id}"]);
        assert_eq!(
            listed(&mut client, "prompts/list", "prompts", "name"),
            ["a__greet", "b__greet"]
        );

        for (server, choices) in [("a", json!(["open", "shut"])), ("b", json!(["open"]))] {
            client.call(&format!("{server}__echo"), json!(server));
            let [call] = &seen(&mut client, server, "tools/call")[..] else { panic!() };
            assert_eq!(call["params"]["name"], "echo");
            assert_eq!(call["params"]["arguments"]["value"], server);
            let uri = format!("gavel://{server}/note://open");
            let read = client.request("resources/read", json!({ "uri": uri }));
            assert_eq!(read["result"]["contents"], json!([{ "uri": uri, "text": "read" }]));
            let prompt =
                client.request("prompts/get", json!({ "name": format!("{server}__greet") }));
            assert_eq!(prompt["result"]["description"], "greet");
            let of =
                json!({ "type": "ref/resource", "uri": format!("gavel://{server}/note://{{id}}") });
            let params = json!({ "ref": of, "argument": { "name": "id", "value": "" } });
            let completed = client.request("completion/complete", params);
            assert_eq!(completed["result"]["completion"]["values"], choices, "{completed}");
        }
        assert_eq!(refusal(&client.call("b__die", json!(0))), "denied");
        let shut = client.request("resources/read", json!({ "uri": "gavel://b/note://shut" }));
        assert_eq!(shut["error"]["data"]["status"], "denied");
        assert_eq!(seen(&mut client, "b", "resources/read").len(), 1);
        assert_eq!(client.finish().0, Some(0));
    }
}

#[test]
fn a_single_server_can_keep_its_own_names() {
    for era in ERAS {
        let desk = Desk::new("allow a.*\ndeny a.die");
        let mut client = launch(&desk, &upstream("a", "both", "prefix = false"), era);
        assert!(client.greet().to_string().contains(r#""name":"fixture""#));
        assert!(lists(&mut client, "echo") && !lists(&mut client, "die"));
        let uris = listed(&mut client, "resources/list", "resources", "uri");
        assert_eq!(uris, ["note://open", "note://shut"]);
        assert_eq!(data(&client.call("echo", json!(1)))["name"], "echo");
        assert_eq!(refusal(&client.call("die", json!(1))), "denied");
        assert_eq!(refusal(&client.call("a__echo", json!(1))), "invalid");
        client.finish();
    }
}

#[test]
fn a_name_that_leads_nowhere_is_refused_and_audited() {
    for era in ERAS {
        let (desk, mut client) = serve("default allow", &upstream("a", "both", ""), era);
        for tool in ["echo", "z__echo", "a__none", "a.echo", "gavel__echo"] {
            assert_eq!(refusal(&client.call(tool, json!(1))), "invalid", "{tool}");
        }
        for (method, params) in [
            ("resources/read", json!({ "uri": "note://open" })),
            ("resources/read", json!({ "uri": "gavel://z/note://open" })),
            ("prompts/get", json!({ "name": "greet" })),
        ] {
            assert_eq!(client.request(method, params)["error"]["data"]["status"], "invalid");
            assert!(seen(&mut client, "a", method).is_empty());
        }
        assert_eq!(client.request("vendor/thing", json!({}))["error"]["code"], -32601);
        assert!(seen(&mut client, "a", "tools/call").is_empty());
        client.finish();
        let log = desk.run("audit export", &[]).1;
        for action in ["gavel.z__echo", "a.none", "gavel.resources/read", "gavel.prompts/get"] {
            assert!(log.contains(&format!("\"{action}\"")), "{action}: {log}");
        }
    }
}

#[test]
fn names_that_could_clash_stop_the_start_with_their_line() {
    for (second, cause) in [
        (upstream("a__b", "both", ""), "cannot hold `__`"),
        (upstream("a_", "both", ""), "or end in `_`"),
        (upstream("gavel", "both", ""), "the gateway's own"),
        (upstream("b", "both", "prefix = false"), "the only server"),
        (upstream("b", "both", "max_sessions = 1"), "needs `per_session = true`"),
        (upstream("b", "both", "[manifest.b.x]\ncommand = ['cat']"), "the same name"),
    ] {
        let desk = Desk::new("allow a.*");
        configure(&desk, &(upstream("a", "both", "") + &second));
        let (status, _, log) = desk.run("serve", &[]);
        assert_eq!(status, Some(2));
        assert!(
            log.contains("gavel.toml:5") && log.contains(cause) && !log.contains("is up"),
            "{log}"
        );
    }
}

#[test]
fn an_ask_goes_to_a_client_that_can_be_asked() {
    for era in ERAS {
        let (_desk, mut client) = serve_capable("allow a.*\nask a.echo", &two(), era);
        for (action, status) in [("decline", json!("rejected")), ("accept", Value::Null)] {
            let (mut call, reply) =
                (calling("a__echo", json!(action)), json!({ "action": action }));
            send_capably(&mut client, "tools/call", call.clone());
            if era == Era::Session {
                let question = await_method(&client, "elicitation/create");
                client.write(json!({ "id": question["id"], "result": reply }));
            } else {
                call["requestState"] = client.answer(1)["result"]["requestState"].clone();
                call["inputResponses"] = json!({ "gavel-approval": reply });
                send_capably(&mut client, "tools/call", call);
            }
            assert_eq!(refusal(&client.answer(1)), &status);
        }
        assert_eq!(seen(&mut client, "a", "tools/call").len(), 1);
        client.finish();
    }
}

#[test]
fn a_pending_call_runs_once_approved_and_only_on_its_own_server() {
    for era in ERAS {
        let (desk, mut client) = serve("ask *.echo", &two(), era);
        let answer = client.call("a__echo", json!(1));
        let id = decision(&answer)["approvalId"].as_str().unwrap();
        assert_eq!(desk.run(&format!("approvals approve {id}"), &[]).0, Some(0));
        assert_eq!(refusal(&client.call("b__echo", json!(1))), "pending");
        assert_eq!(data(&client.call("a__echo", json!(1)))["name"], "echo");
        assert_eq!(refusal(&client.call("a__echo", json!(1))), "pending");
        client.finish();
    }
}

#[test]
fn a_tools_timeout_and_redaction_hold_for_its_server_alone() {
    let tables = "[tools.'a.hang']\ntimeout = '100ms'\n[tools.'a.*']\nredact = ['cost']";
    for era in ERAS {
        let (_desk, mut client) = serve("default allow", &(two() + tables), era);
        let answer = client.call("a__hang", json!(1));
        assert!(
            answer["result"]["isError"] == true && answer.to_string().contains("100"),
            "{answer}"
        );
        super::eventually(|| seen(&mut client, "a", "notifications/cancelled").len() == 1);
        let item = json!({ "cost": 7, "price": 9 });
        let value = |answer: Value| data(&answer)["arguments"]["value"].clone();
        assert_eq!(value(client.call("a__echo", item.clone())), json!({ "price": 9 }));
        assert_eq!(value(client.call("b__echo", item.clone())), item);
        client.finish();
    }
}

#[test]
fn an_observer_runs_every_call_and_counts_it() {
    for era in ERAS {
        let (desk, mut client) =
            serve("default deny", &format!("mode = 'observe'\n{}", two()), era);
        assert_eq!(tools(&mut client).len(), 28);
        assert_eq!(data(&client.call("b__echo", json!(1)))["name"], "echo");
        assert_eq!(client.call("z__echo", json!(1))["error"]["code"], -32602);
        client.finish();
        let report = desk.report();
        let echo = report["actions"].as_array().unwrap().iter().find(|it| it["action"] == "b.echo");
        assert_eq!(echo.unwrap()["verdicts"]["deny"], 1, "{report}");
    }
}
