//! A stdio server that stops reading: a call that is given up while unsent is never sent.

use super::rig::*;
use super::server::{ECHO, tool};
use super::text::{at, parsed};
use crate::desk::client::{Era, eventually};

const CALLS: usize = 100;
/// Those that may be in the pipe already.
const SENT: usize = 2;
const ROUTES: [Route; 3] =
    [WRAP, SERVE, Route { client: Era::Stateless, server: Era::Stateless, ..SERVE }];

/// Returns the ids of the calls that wait, each of which has its id for an argument.
fn stalled(route: Route, timeout: &str) -> (Rig, Vec<String>) {
    let tools = format!("{ECHO},{}", tool("late", ""));
    let config = format!("[tools.'t.late']\ntimeout = '{timeout}'");
    let mut rig = Rig::start(route, Setup { tools: &tools, config: &config, ..PLAIN });
    assert_done(&rig.ask(&echo("0")));
    rig.site.write("gate", "");
    assert_done(&rig.ask(&echo(r#""stop at the gate""#)));
    let ids = (0..CALLS).map(|_| rig.send(&call("late", r#"{"value":$ID}"#))).collect();
    (rig, ids)
}

/// Lets the server read again, and returns the ids of the calls that then reach it.
fn resumed(rig: &mut Rig) -> Vec<String> {
    std::fs::remove_file(rig.site.path("gate")).unwrap();
    assert_done(&rig.ask(&echo("0")));
    let calls = rig.server.seen("tools/call");
    let late = calls.iter().filter(|it| at(it, "params.name") == r#""late""#);
    let ran: Vec<_> = late.map(|it| at(it, "params.arguments.value").to_owned()).collect();
    assert!(ran.len() <= SENT, "{} calls ran", ran.len());
    ran
}

/// The statuses of the waiting calls' entries, once each call has one.
fn audited(rig: &Rig, event: &str) -> Vec<String> {
    let mut statuses = Vec::new();
    eventually(|| {
        let entries = Vec::from_iter(rig.run("audit export").1.lines().map(parsed));
        let ours = entries.iter().filter(|it| it["action"] == "t.late" && it["event"] == event);
        statuses = ours.map(|it| it["status"].as_str().unwrap().to_owned()).collect();
        statuses.len() == CALLS
    });
    statuses
}

fn not_run(rig: &Rig) -> usize {
    audited(rig, "outcome").iter().filter(|it| *it == "not_run").count()
}

#[test]
fn a_call_that_times_out_unsent_says_that_it_did_not_run() {
    for route in ROUTES {
        let (mut rig, _) = stalled(route, "200ms");
        let lines = std::iter::repeat_with(|| rig.next()).filter(|it| at(it, "method").is_empty());
        let answers: Vec<_> = lines.take(CALLS).collect();
        let ran = resumed(&mut rig);
        for answer in answers {
            let has_run = ran.iter().any(|id| id == at(&answer, "id"));
            assert!(is_error(&answer) && answer.contains("did not run") != has_run, "{answer}");
        }
        assert_eq!(not_run(&rig), CALLS - ran.len());
    }
}

#[test]
fn a_call_that_is_cancelled_unsent_is_never_sent() {
    for route in ROUTES {
        let (mut rig, ids) = stalled(route, "none");
        audited(&rig, "decision");
        // The last first, so that no call moves up to a place that another has left.
        for id in ids.iter().rev() {
            let method = r#""method":"notifications/cancelled""#;
            rig.send(&format!(r#"{{"jsonrpc":"2.0",{method},"params":{{"requestId":{id}}}}}"#));
        }
        let unsent = not_run(&rig);
        assert_eq!(resumed(&mut rig).len(), CALLS - unsent);
    }
}
