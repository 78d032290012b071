//! The safeguards in `[tools."PATTERN"]`.

use serde_json::{Value, json};

use super::{Desk, Era, PAIRS, client::eventually, refusal};

const CONFIG: &str = "policies = ['a.policy']
[tools.'t.*']
redact = ['cost']
timeout = 'none'
[tools.'*.count']
timeout = '1ns'
[tools.'t.hang']
timeout = '50ms'
[tools.'t.echo']
redact = ['margin']
max_result_bytes = 2000
allow_undeclared_arguments = true
[tools.'t.log']
resource = 'value'";

fn desk() -> Desk {
    let desk = Desk::new("allow t.*\ndeny t.log where resource = secret");
    desk.write("gavel.toml", CONFIG);
    desk
}

fn outcome(answer: &Value) -> &Value {
    &answer["result"]["_meta"]["gavel/outcome"]["status"]
}

#[test]
fn a_timeout_cancels_the_call_upstream() {
    for (era, kind) in PAIRS {
        let desk = desk();
        let mut client = desk.connect("--config gavel.toml", era, kind);
        assert_eq!(outcome(&client.call("hang", json!(0))), "timeout");
        eventually(|| !client.seen_by_server("notifications/cancelled").is_empty());
        // The earlier pattern wins.
        assert_eq!(outcome(&client.call("count", json!(0))), &Value::Null);
        client.finish();
    }
}

#[test]
fn tables_combine_and_an_observer_heeds_none() {
    let value = json!([{"cost": 1, "margin": 2, "id": 3}]);
    for (flag, is_enforced) in [("", true), ("--observe", false)] {
        let desk = desk();
        let mut client =
            desk.connect(&format!("--config gavel.toml {flag}"), Era::Session, "session");
        let call = json!({"name": "echo", "arguments": {"value": value, "extra": 1}});
        let echoed = &client.request("tools/call", call)["result"]["structuredContent"];
        let expected = if is_enforced { &json!([{"id": 3}]) } else { &value };
        assert_eq!(&echoed["arguments"]["value"], expected);
        let long = client.call("echo", json!("x".repeat(3000)));
        assert_eq!(outcome(&long) == "truncated", is_enforced);
        assert_eq!(refusal(&client.call("log", json!("secret"))) == "denied", is_enforced);
        assert_eq!(refusal(&client.call("log", json!("open"))), &Value::Null);
        client.finish();
    }
}

#[test]
fn a_bad_setting_stops_the_start_with_its_line() {
    let desk = desk();
    for (setting, cause) in [
        ("timeout = '0s'", ":2: expected a time above zero"),
        ("max_result_bytes = 0", ":2: invalid value"),
        ("redact = 'cost'", ":2: invalid type"),
        ("connection = 'gone'", ":2: there is no [connections.gone]"),
        ("scopes = ['repo']", ":2: `scopes` needs a `connection`"),
    ] {
        desk.write("gavel.toml", &format!("[tools.'t.*']\n{setting}"));
        desk.assert_will_not_start("--name t -p a.policy --config gavel.toml", cause);
    }
}
