//! Starting, dying and being stopped.

use std::process::Command;

use serde_json::{Value, json};

use super::client::eventually;
use super::{Client, Desk, Era, PAIRS, fixture};

/// Ignores both the end of its input and SIGTERM, and so does its own child. Both hold our
/// standard error open, so [`Client::wait`] returns only if they are ended.
const STUBBORN: &str = "trap '' TERM; sleep 100 & \"$0\" session; sleep 100";

fn stubborn(desk: &Desk) -> Client {
    let command = desk.command("wrap --name t --observe", &["sh", "-c", STUBBORN, &fixture()]);
    let mut client = Client::start(command, Era::Session).greeted();
    for n in 0..25 {
        client.call("echo", json!(n));
    }
    client
}

fn signal(client: &Client, name: &str) {
    let id = client.gavel.id().to_string();
    let kill = Command::new("sh").args(["-c", "kill -s \"$0\" \"$1\"", name, &id]).status();
    assert!(kill.unwrap().success());
}

#[test]
fn the_end_of_input_leaves_no_process_and_loses_no_count() {
    let desk = Desk::new("");
    let (status, log) = stubborn(&desk).finish();
    assert_eq!((status, &desk.report()["calls"]), (Some(0), &json!(25)));
    assert!(log.contains("is up"), "the server's standard error is kept: {log}");
}

#[test]
fn a_signal_leaves_no_process_and_loses_no_count() {
    for name in ["TERM", "INT", "HUP"] {
        let desk = Desk::new("");
        let client = stubborn(&desk);
        signal(&client, name);
        assert_eq!((client.wait().0, &desk.report()["calls"]), (Some(0), &json!(25)), "{name}");
    }
}

#[test]
fn being_killed_leaves_no_process_and_keeps_what_was_written_meanwhile() {
    let desk = Desk::new("");
    let client = stubborn(&desk);
    eventually(|| desk.report()["calls"] == 25);
    signal(&client, "KILL");
    assert_eq!((client.wait().0, &desk.report()["calls"]), (None, &json!(25)));
}

#[test]
fn a_dead_server_gives_errors() {
    for (era, kind) in PAIRS {
        let desk = Desk::new("allow t.*");
        let mut client = desk.connect("-p a.policy", era, kind);
        let waiting = client.send("tools/call", json!({ "name": "hang" }));
        client.send("tools/call", json!({ "name": "die" }));
        let answers = [client.next(), client.next(), client.request("prompts/list", json!({}))];
        assert!(answers.iter().any(|answer| answer["id"] == waiting));
        for answer in answers {
            assert!(answer["error"]["message"].to_string().contains("has stopped"), "{answer}");
        }
        let (status, log) = client.finish();
        assert_eq!(status, Some(2));
        assert!(log.contains("exit status: 7"), "{log}");
    }
}

#[test]
fn a_dead_server_is_noticed_while_its_child_holds_the_pipe() {
    let desk = Desk::new("");
    let server = ["sh", "-c", "sleep 100 & exec \"$0\" session", &fixture()];
    let command = desk.command("wrap --name t --observe", &server);
    let mut client = Client::start(command, Era::Session).greeted();
    assert_eq!(client.call("die", Value::Null)["error"]["code"], -32603);
    assert_eq!(client.finish().0, Some(2));
}

#[test]
fn a_server_that_exits_at_once_fails_the_handshake() {
    for era in [Era::Session, Era::Stateless] {
        let desk = Desk::new("");
        let mut client = Client::start(desk.command("wrap --name t --observe", &["false"]), era);
        assert!(client.greet()["error"]["message"].to_string().contains("has stopped"));
        assert_eq!(client.finish().0, Some(2));
    }
}

#[test]
fn a_client_may_leave_while_a_silent_server_is_being_greeted() {
    let desk = Desk::new("");
    let command = desk.command("wrap --name t --observe", &["sleep", "100"]);
    let mut client = Client::start(command, Era::Stateless);
    client.send("server/discover", json!({}));
    assert_eq!(client.finish().0, Some(0));
}

#[test]
fn requests_sent_before_the_end_of_input_are_answered() {
    let desk = Desk::new("");
    let command = desk.command("wrap --name t --observe", &[&fixture(), "stateless"]);
    let mut client = Client::start(command, Era::Stateless);
    let id = client.send("tools/call", json!({ "name": "echo" }));
    drop(client.gavel.stdin.take());
    assert_eq!(client.answer(id)["result"]["structuredContent"]["name"], "echo");
    assert_eq!(client.wait().0, Some(0));
}
