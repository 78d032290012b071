//! Within an era, `wrap --observe` passes every byte and adds none.

use std::io::Write;
use std::net::Shutdown;

use super::rig::*;
use super::text::{at, inflated, nested};
use crate::desk::client::{Era, eventually};

/// Lines that ask for no answer.
fn odd_lines() -> Vec<Vec<u8>> {
    let note = |params: &str| format!(r#"{{"jsonrpc":"2.0","method":"x/y","params":{params}}}"#);
    let lines = [
        "Server v1 is starting...".to_owned(),
        String::new(),
        format!(" \t{} \r", note(r#"{ "b" : 1.50, "a":"\u00e9\/" }"#)),
        note(r#"{"a":1,"a":2}"#),
        note(r#"["party \ud83c",NaN,-Infinity,1e400]"#),
        note(&nested(130)),
        format!("[{},{}]", note("{}"), note("[]")),
        r#"{"jsonrpc":"2.0","id":"nobody's","result":{}}"#.to_owned(),
        r#"{"jsonrpc":"2.0","method":"cut sh"#.to_owned(),
    ];
    let lines = lines.map(|line| (line + "\n").into_bytes());
    lines.into_iter().chain([b"{\"a\":\"\xff\xc3\0\"}\n".to_vec()]).collect()
}

#[track_caller]
fn assert_same(got: &[u8], sent: &[u8]) {
    let [got_text, sent_text] = [got, sent].map(String::from_utf8_lossy);
    assert!(got == sent, "sent {sent_text:.500}\n got {got_text:.500}");
}

#[test]
fn whatever_the_client_writes_reaches_the_server() {
    for route in OBSERVING {
        let mut rig = Rig::start(route, PLAIN);
        let mut sent = odd_lines();
        sent.push(br#"{"jsonrpc":"2.0","method":"no/line-end"}"#.to_vec());
        rig.client().write_bytes(&sent.concat());
        drop(rig.process().stdin.take());
        assert_eq!(rig.process().wait().unwrap().code(), Some(0));
        let greeting = if route.client == Era::Session { 2 } else { 1 };
        eventually(|| rig.server.received().len() >= greeting + sent.len());
        assert_same(&rig.server.received()[greeting..].concat(), &sent.concat());
    }
}

#[test]
fn whatever_the_server_writes_reaches_the_client() {
    for route in OBSERVING {
        let mut rig = Rig::start(route, PLAIN);
        assert_done(&rig.ask(&echo("1")));
        let mut sent = odd_lines();
        sent.push(br#"{"jsonrpc":"2.0","method":"no/line-end"}"#.to_vec());
        rig.server.pipe().write_all(&sent.concat()).unwrap();
        rig.server.pipe().shutdown(Shutdown::Write).unwrap();
        // The last line ends only with gavel's output.
        rig.process().stdin.take();
        for line in sent {
            assert_same(&rig.client().next_line(), &line);
        }
    }
}

#[test]
fn requests_keep_their_ids_and_gavel_sends_none_of_its_own() {
    for route in OBSERVING {
        let mut rig = Rig::start(route, PLAIN);
        rig.listed("tools", "name");
        let (deep, mut count) = (nested(130), rig.server.received().len());
        let huge = if route.client == Era::Session { r#""$HUGE""# } else { "1" };
        for (id, value) in [
            ("0", "1"),
            (r#""a\u0062""#, r#""party \ud83c""#),
            ("25000000000000000001", "NaN"),
            ("-1", &deep),
            ("1.0", r#"{"a":1,"a":2}"#),
            ("0", huge),
        ] {
            let answer = format!(r#"{{ "result":{{"x":{value}}}, "id":{id}, "jsonrpc":"2.0" }}"#);
            rig.server.on("tools/call", &[&answer]);
            let request = inflated(&rig.fill(&echo(value).replace("$ID", id))) + "\r\n";
            rig.client().write_bytes(request.as_bytes());
            assert_same(&rig.client().next_line(), (inflated(&answer) + "\n").as_bytes());
            let received = rig.server.received();
            count += 1;
            assert_same(received.last().unwrap(), request.as_bytes());
            assert_eq!(received.len(), count);
        }
    }
}

#[test]
fn a_message_that_cannot_be_read_is_uncounted_with_one_log_line() {
    for route in OBSERVING {
        let mut rig = Rig::start(route, PLAIN);
        for value in ["1", "{oops}", "2"] {
            assert_done(&rig.ask(&echo(value)));
        }
        drop(rig.process().stdin.take());
        rig.process().wait().unwrap();
        rig.logs(&["uncounted"]);
        assert_eq!(rig.log().matches("uncounted").count(), 1);
        assert_eq!(rig.site.0.report()["calls"], 2);
    }
}

#[test]
fn open_and_later_requests_get_errors_when_the_server_dies() {
    for route in OBSERVING {
        let mut rig = Rig::start(route, PLAIN);
        rig.server.on("tools/call", &[]);
        rig.send(&echo("1").replace("$ID", r#""open""#));
        eventually(|| rig.server.seen("tools/call").len() == 1);
        rig.server.pipe().shutdown(Shutdown::Both).unwrap();
        let open = rig.next();
        assert_eq!(at(&open, "id"), r#""open""#);
        for answer in [open, rig.ask(&echo("2"))] {
            assert!(at(&answer, "error.message").contains("has stopped"), "{answer}");
        }
    }
}

#[test]
fn a_client_that_never_lists_sees_nothing_of_the_list_that_gavel_asks_for() {
    for route in OBSERVING {
        let mut rig = Rig::start(route, PLAIN);
        assert_done(&rig.ask(&echo("1")));
        eventually(|| rig.run("report").1.contains("t.echo"));
        assert_done(&rig.ask(&echo("2")));
        assert_eq!((rig.passed.len(), rig.server.seen("tools/list").len()), (0, 1));
    }
}
