//! Nothing is dropped without a log line.

use super::rig::*;
use super::server::{DONE, Link, answer};

const JUNK: &str = "stray junk";
const UNKNOWN: &str = r#"{"jsonrpc":"2.0","method":"notifications/stray"}"#;
const UNASKED: &str = r#"{"jsonrpc":"2.0","id":987654,"result":{"stray":1}}"#;
const LOG: &str = r#"{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"error","data":"stray"}}"#;

#[test]
fn what_is_kept_from_the_client_is_logged() {
    let (web, strays) = (Route { link: Link::Events, ..WEB }, [JUNK, UNASKED, UNKNOWN, LOG]);
    // A wrapped server is the client's own, and so are its notifications.
    for (route, strays) in [(WRAP, &strays[..2]), (SERVE, &strays), (web, &strays)] {
        for stray in strays {
            println!("{stray}");
            let mut rig = Rig::start(route, PLAIN);
            assert_done(&rig.ask(&echo("1")));
            assert!(!rig.log().contains("dropped"));
            rig.server.on("tools/call", &[stray, &answer(DONE)]);
            assert_done(&rig.ask(&echo("2")));
            assert!(!rig.passed.concat().contains("stray"), "{:?}", rig.passed);
            rig.logs(&["dropped"]);
        }
    }
}

#[test]
fn what_is_kept_from_the_server_is_logged() {
    let call_without_id = echo(r#""stray""#).replace(r#""id":$ID,"#, "");
    for route in [WRAP, SERVE] {
        for stray in [JUNK, UNKNOWN, UNASKED, &call_without_id] {
            println!("{stray}");
            let mut rig = Rig::start(route, PLAIN);
            rig.send(stray);
            assert_done(&rig.ask(&echo("1")));
            rig.logs(&["dropped"]);
            assert!(!String::from_utf8(rig.server.received().concat()).unwrap().contains("stray"));
        }
    }
}
