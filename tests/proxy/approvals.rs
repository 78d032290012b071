//! What a person has reviewed: approved calls and pinned catalogs.

use serde_json::Value;

use super::rig::*;
use super::server::{Link, Server};
use super::text::{at, parsed};
use crate::desk::client::Era;
use crate::desk::decision;

#[test]
fn an_approval_is_bound_to_the_digits_and_not_to_the_order() {
    for route in [WRAP, SERVE, WEB] {
        let mut rig = Rig::start(route, Setup { policy: "ask t.echo", ..PLAIN });
        for digits in ["25000000000000000001", "0.10000000000000000001"] {
            let asked = parsed(&rig.ask(&echo(&format!(r#"{{"to":"a","sum":{digits}}}"#))));
            for format in ["text", "json"] {
                let (_, list) = rig.run(&format!("approvals list --format {format}"));
                assert!(list.contains(digits), "{list}");
            }
            let id = decision(&asked)["approvalId"].as_str().unwrap();
            let (status, said) = rig.run(&format!("approvals approve {id}"));
            assert_eq!(status, Some(0), "{said}");

            let approved = format!(r#"{{"sum":{digits},"to":"a"}}"#);
            assert_eq!(refusal(&rig.ask(&echo(&approved.replace("001", "002")))), "pending");
            assert_done(&rig.ask(&echo(&approved)));
            assert_eq!(at(&rig.server.last("tools/call"), "params.arguments.value"), approved);
        }
        assert_eq!(rig.server.seen("tools/call").len(), 2);
    }
}

const TOOL: &str = r#"{"name":"echo","title":null,"execution":{"taskSupport":"optional"},"x-vendor":1,"inputSchema":{"type":"object","properties":{"value":{"maximum":25000000000000000001,"minimum":1.50,"default":null},"a":{}}},"annotations":{"x":1,"title":null,"readOnlyHint":true}}"#;

/// What the last release printed for [`TOOL`].
const PIN: &str = r#"{"annotations":{"readOnlyHint":true},"inputSchema":{"properties":{"a":{},"value":{"default":null,"maximum":2.5e+19,"minimum":1.5}},"type":"object"},"name":"echo"}"#;

#[test]
fn a_catalog_of_the_last_release_matches_its_server_as_a_new_one_does() {
    let desk = crate::desk::Desk::new("");
    let server = Server::start(Link::Pipe, Era::Session, TOOL);
    let (_, printed, _) = desk.run("tools", &Vec::from_iter(server.command.iter().map(|it| &**it)));
    let old = format!(r#"{{"tools":[{PIN}]}}"#);
    for (catalog, matches) in
        [(&old, true), (&printed, true), (&old.replace("2.5e", "2.6e"), false)]
    {
        desk.write("t.json", catalog);
        let config = format!("catalog = {}", Value::from(desk.0.path().join("t.json").to_str()));
        for route in [SERVE, WEB] {
            let mut rig =
                Rig::start(route, Setup { tools: TOOL, config: &config, http: "", ..PLAIN });
            assert_eq!(is_done(&rig.ask(&echo("2"))), matches, "{catalog}");
            let (status, said) = rig.run("doctor");
            assert_eq!(status, Some(i32::from(!matches)), "{said}");
        }
    }
}
