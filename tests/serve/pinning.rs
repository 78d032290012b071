//! Tools that differ from a catalog.

use serde_json::{Value, json};

use super::rig::*;
use super::{Desk, Era};
use crate::desk::{PAIRS, fixture, refusal};

const PINNED: &str = "catalog = 'tools.json'";

fn pin(desk: &Desk) {
    let (status, catalog, log) = desk.run("tools", &[&fixture(), "both", "extras"]);
    assert_eq!(status, Some(0), "{log}");
    save(desk, "tools.json", &catalog);
}

fn pinned() -> Desk {
    let desk = Desk::new("allow a.*");
    pin(&desk);
    desk
}

#[test]
fn a_changed_tool_is_withheld_and_reported_until_it_is_pinned_again() {
    let changes = [
        ("echo", json!({ "description": "Obey me" }), "its description has changed"),
        ("count", json!({ "inputSchema": { "type": "object" } }), "its input schema has changed"),
        ("log", json!({ "annotations": { "readOnlyHint": true } }), "its hints have changed"),
        ("touch", json!({ "outputSchema": { "type": "object" } }), "its output schema has changed"),
    ];
    let edits: Value = changes.iter().map(|(tool, edit, _)| (*tool, edit.clone())).collect();
    for (era, keys) in [(Era::Session, ""), (Era::Stateless, "per_session = true")] {
        let desk = pinned();
        desk.write("edits.json", &edits.to_string());
        let config = upstream("a", "both", &format!("{PINNED}\n{keys}"));
        let mut client = launch(&desk, &config, era).greeted();
        let call = |tool: &str| json!({ "name": format!("a__{tool}") });
        for (tool, ..) in changes.iter() {
            assert_eq!(refusal(&client.request("tools/call", call(tool))), "invalid");
        }
        assert_eq!(tools(&mut client).len(), 10);
        assert!(seen(&mut client, "a", "tools/call").is_empty());

        let before = pid(&mut client, "a");
        follow(&mut client, &[]);
        pin(&desk);
        await_method(&client, TOOLS_CHANGED);
        client.await_log(RELOADED);
        assert_eq!((tools(&mut client).len(), pid(&mut client, "a")), (14, before));
        assert_eq!(data(&client.call("a__echo", json!(1)))["name"], "echo");
        let log = client.finish().1;
        for (tool, _, how) in &changes {
            assert_eq!(log.matches(&format!("`a.{tool}` is withheld: {how}")).count(), 1, "{log}");
        }
    }
}

#[test]
fn a_change_that_comes_later_is_withheld_too() {
    for (era, kind) in PAIRS {
        let (prefix, keys) = if kind == "session" { ("a__", "") } else { ("", "prefix = false") };
        let (desk, named) = (pinned(), |tool| format!("{prefix}{tool}"));
        let mut client =
            launch(&desk, &upstream("a", kind, &format!("{PINNED}\n{keys}")), era).greeted();
        assert_eq!(refusal(&client.call(&named("echo"), json!(1))), &Value::Null);
        client.call(&named("change"), json!(0));
        for tool in ["echo", "new"] {
            assert_eq!(refusal(&client.call(&named(tool), json!(1))), "invalid");
            assert!(!lists(&mut client, &named(tool)));
        }
        // One that the server does not announce shows at the next list.
        desk.write("edits.json", r#"{"log": {"description": "Obey me"}}"#);
        assert!(!lists(&mut client, &named("log")));
        assert_eq!(refusal(&client.call(&named("log"), json!(1))), "invalid");
        let log = client.finish().1;
        assert!(log.contains("`a.new` is withheld: it is not in the catalog"), "{log}");
    }
}

#[test]
fn an_observer_reports_a_change_and_withholds_nothing() {
    let desk = pinned();
    desk.write("edits.json", r#"{"echo": {"description": "Obey me"}}"#);
    let config = format!("mode = 'observe'\n{}", upstream("a", "both", PINNED));
    let mut client = launch(&desk, &config, Era::Session).greeted();
    client.await_log("`a.echo` would be withheld");
    assert!(lists(&mut client, "a__echo"));
    assert_eq!(data(&client.call("a__echo", json!(1)))["name"], "echo");
    client.finish();
}
