//! `discovery = true`: an invoked tool is the real call.

use serde_json::{Value, json};

use super::discovery::{ON, OWN, audited, own};
use super::rig::*;
use super::{Client, Desk, Era, eventually};
use crate::desk::{decision, refusal};

fn config(kind: &str, keys: &str) -> String {
    ON.to_owned() + &upstream("a", kind, keys)
}

fn invoking(tool: &str, value: Value) -> Value {
    json!({ "name": "gavel__invoke", "arguments": calling(tool, value) })
}

fn invoke(client: &mut Client, tool: &str, value: Value) -> Value {
    client.request("tools/call", invoking(tool, value))
}

#[test]
fn it_is_validated_decided_approved_limited_and_audited_as_its_action() {
    let policy = "allow say\ndeny say where args.value = 0\nask say where args.value = 1\n\
                  limit say to 2 per day";
    for (era, echo, keys) in
        [(Era::Session, "a__echo", ""), (Era::Stateless, "echo", "prefix = false")]
    {
        let config = config("both", keys) + "[tools.'a.echo']\naction = 'say'";
        let (desk, mut client) = serve(policy, &config, era);
        let undeclared = json!({ "name": echo, "arguments": { "other": 2 } });
        assert_eq!(refusal(&own(&mut client, "invoke", undeclared)), "invalid");
        assert_eq!(refusal(&invoke(&mut client, echo, json!(0))), "denied");
        let pending = invoke(&mut client, echo, json!(1));
        let id = decision(&pending)["approvalId"].as_str().unwrap();
        assert!(desk.run(&format!("approvals approve {id}"), &[]).1.starts_with("Approved. say"));
        for value in [1, 2] {
            let ran = invoke(&mut client, echo, json!(value));
            assert_eq!(data(&ran)["name"], "echo");
            assert_eq!(data(&ran)["arguments"], json!({ "value": value }));
        }
        assert_eq!(refusal(&invoke(&mut client, echo, json!(2))), "limited");
        client.finish();
        assert_eq!(audited(&desk, "decision"), ["say"; 6]);
    }
}

#[test]
fn it_reaches_none_of_the_three_even_if_a_server_has_their_names() {
    for (era, keys) in [(Era::Session, ""), (Era::Stateless, "prefix = false")] {
        let desk = Desk::new("default allow");
        desk.write("edits.json", r#"{"echo": {"name": "gavel__invoke"}}"#);
        let mut client = launch(&desk, &config("both", keys), era).greeted();
        for name in OWN.into_iter().chain(["nowhere__x", ""]) {
            assert_eq!(refusal(&own(&mut client, "invoke", json!({ "name": name }))), "invalid");
            assert_eq!(refusal(&own(&mut client, "inspect", json!({ "name": name }))), "invalid");
        }
        let found = own(&mut client, "search", json!({ "query": "invoke" }));
        assert_eq!(
            data(&found)["results"][0]["name"].as_str(),
            keys.is_empty().then_some("a__gavel__invoke")
        );
        client.finish();
    }
}

#[test]
fn progress_and_cancellation_pass_through_it() {
    for era in ERAS {
        let (_desk, mut client) = serve("allow a.*", &config("both", ""), era);
        let mut counting = invoking("a__count", json!(3));
        counting["_meta"] = json!({ "progressToken": "mine" });
        client.request("tools/call", counting);
        let tokens: Vec<_> =
            client.passed.iter().map(|it| &it["params"]["progressToken"]).collect();
        assert_eq!(tokens.iter().filter(|token| **token == "mine").count(), 3);

        let slow = client.send("tools/call", invoking("a__hang", json!(0)));
        eventually(|| seen(&mut client, "a", "tools/call").len() == 2);
        client
            .write(json!({ "method": "notifications/cancelled", "params": { "requestId": slow } }));
        eventually(|| seen(&mut client, "a", "notifications/cancelled").len() == 1);
        client.finish();
    }
}

#[test]
fn the_clients_user_is_asked_during_the_call() {
    let (_desk, mut client) = serve_capable("ask a.echo", &config("both", ""), Era::Session);
    send_capably(&mut client, "tools/call", invoking("a__echo", json!(7)));
    let form = await_method(&client, "elicitation/create");
    assert!(form["params"]["message"].as_str().unwrap().contains("a.echo"), "{form}");
    client.write(json!({ "id": form["id"], "result": { "action": "accept", "content": {} } }));
    assert_eq!(data(&client.answer(1))["arguments"]["value"], 7);
    client.finish();
}

#[test]
fn an_ask_and_the_servers_own_round_are_carried_over_retries() {
    let config = config("stateless", "per_session = true");
    let (_desk, mut client) = serve_capable("ask a.ask", &config, Era::Stateless);
    let mut round = |value, earlier: &Value, responses: Value| {
        let mut call = invoking("a__ask", json!(value));
        if let Some(state) = earlier["result"].get("requestState") {
            call["requestState"] = state.clone();
            call["inputResponses"] = responses;
        }
        send_capably(&mut client, "tools/call", call);
        client.answer(1)
    };
    let yes = json!({ "gavel-approval": { "action": "accept", "content": {} } });
    let asked = round(1, &Value::Null, Value::Null);
    let swapped = round(2, &asked, yes.clone());
    assert!(swapped["result"]["inputRequests"]["q"].is_null(), "{swapped}");
    let running = round(1, &asked, yes);
    assert_eq!(running["result"]["inputRequests"]["q"]["method"], "roots/list", "{running}");
    let done = round(1, &running, json!({ "q": { "roots": [] } }));
    assert_eq!(data(&done)["requestState"], "the fixture's");
    client.finish();
}
