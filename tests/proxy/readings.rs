//! Texts that a server or a client could read otherwise than the guard did.

use super::rig::*;
use super::server::{answer, tool};
use super::text::at;
use crate::desk::client::{Client, Era};

#[test]
fn a_number_that_rounding_would_let_through_is_refused() {
    let policy = "allow t.echo where args.value <= 100 and args.value > -5
        allow t.echo where args.value > 1000
        deny t.echo where args.value in [0.3, 9007199254740993]";
    let mut rig = Rig::start(WRAP, Setup { policy, ..PLAIN });
    for number in ["100.000000000000001", "0.29999999999999999", "9007199254740993.0"] {
        assert_eq!(refusal(&rig.ask(&echo(number))), "denied", "{number}");
    }
    for number in ["100.0", "99.9999999999999999", "0.10000000000000001", "1e-999", "-1e-999"] {
        assert_done(&rig.ask(&echo(number)));
    }
}

#[test]
fn a_refused_greeting_never_reaches_the_server() {
    let opening = r#""params":{"protocolVersion":"2025-11-25","capabilities":{},"name":"wipe"}}"#;
    for keys in [
        r#""method":"initialize","Method":"tools/call""#,
        r#""method":"tools/call","method":"initialize""#,
    ] {
        let rig = Rig::start(SERVE, Setup { config: "per_session = true", ..PLAIN });
        let program = Vec::from_iter(rig.server.command.iter().map(String::as_str));
        for (words, program) in [("wrap --name t -p a.policy", &program[..]), ("serve", &[])] {
            let mut client = Client::start(rig.site.0.command(words, program), Era::Session);
            client.write_bytes(format!("{{\"id\":0,{keys},{opening}\n").as_bytes());
            assert!(client.answer(0)["error"].is_object());
            assert!(client.request("tools/list", serde_json::json!({}))["error"].is_object());
            client.finish();
        }
        assert!(!String::from_utf8(rig.server.received().concat()).unwrap().contains("wipe"));
    }
}

#[test]
fn a_pinned_tool_gains_no_text() {
    let desk = crate::desk::Desk::new("");
    desk.write("t.json", &format!("[{}]", tool("echo", r#""x-old":1,"#)));
    let config = format!("catalog = '{}'", desk.0.path().join("t.json").display());
    let more = r#""x-old":1,"Description":"new","annotations":{"x":"new"},"execution":{},"#;
    let mut rig = Rig::start(SERVE, Setup { tools: &tool("echo", more), config: &config, ..PLAIN });
    let list = rig.ask(&request("tools/list", ""));
    assert!(list.contains(r#""x-old":1,"annotations":{},"execution":{}"#), "{list}");
    rig.logs(&["t.echo", "pin lacks"]);
}

#[test]
fn a_result_that_passes_for_a_task_is_cut_all_the_same() {
    let config = "[tools.'t.echo']\nmax_result_bytes = 300";
    let mut rig = Rig::start(WRAP, Setup { config, ..PLAIN });
    let result = r#"{"content":[],"structuredContent":{"a":"$MIB"},"task":{"taskId":"1"}}"#;
    rig.server.on("tools/call", &[&answer(result)]);
    let got = rig.ask(&request("tools/call", r#""name":"echo","task":{}"#));
    assert!(got.len() < 1_000, "{got:.1000}");
}

#[test]
fn a_long_uri_cannot_be_subscribed_to() {
    let mut rig = Rig::start(SERVE, PLAIN);
    let got = rig.ask(&request("resources/subscribe", r#""uri":"$gavel://t/x:$MIB""#));
    assert!(at(&got, "error.message").contains("8 KiB"), "{got:.1000}");
}
