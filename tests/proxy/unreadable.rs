//! What a guard cannot read with certainty gets an error for its id, and goes no further.

use super::rig::*;
use super::server::{DONE, Link, answer};
use super::text::{at, nested, parsed};
use crate::desk::client::Era;

#[track_caller]
fn assert_refused(rig: &mut Rig, request: &str) {
    println!("{request}");
    let answer = rig.ask(request);
    assert!(parsed(&answer)["error"].is_object() || refusal(&answer) == "invalid", "{answer}");
}

/// The link is still good, and nothing marked `unsent` has crossed it.
#[track_caller]
fn assert_none_was_sent(rig: &mut Rig) {
    assert_done(&rig.ask(&echo("1")));
    let mut received = rig.server.received().into_iter().map(|it| String::from_utf8(it).unwrap());
    assert_eq!(received.find(|it| it.contains("unsent")), None);
}

#[test]
fn a_request_that_a_server_could_read_otherwise_is_refused() {
    let sound = echo(r#""unsent""#);
    let before = |key: &str, member: &str| sound.replace(key, &format!("{member},{key}"));
    let holding = |value: &str| echo(&format!(r#"["unsent",{value}]"#));
    let requests = [
        before(r#""value""#, r#""value":1"#),
        before(r#""_meta""#, r#""name":"other""#),
        before(r#""_meta""#, r#""arguments":{}"#),
        before(r#""_meta""#, r#""extra":{"a":1,"a":1}"#),
        before(r#""params""#, r#""method":"tools/call""#),
        before(r#""params""#, r#""extra":[{"a":1,"a":2}]"#),
        holding(r#"{"a":{"b":1,"b":2}}"#),
        holding(r#"{"a":1,"\u0061":2}"#),
        // These two are one key once they are mended.
        holding(r#"{"\ud83c":1,"\ud83d":2}"#),
        before(r#""_meta""#, r#""Arguments":{"value":2}"#),
        before(r#""_meta""#, r#""Name":"other""#),
        before(r#""params""#, r#""Method":"ping""#),
        before(r#""params""#, r#""PARAMS":{}"#),
        sound.replace("arguments", "Arguments"),
        request("resources/read", r#""uri":"$gavel://t/x://a","URI":"unsent""#),
        request("prompts/get", r#""name":"$t__p","name":"$t__unsent""#),
        holding("NaN"),
        holding("-Infinity"),
        holding(&nested(130)),
    ];
    for route in GUARDED {
        let mut rig = Rig::start(route, PLAIN);
        requests.iter().for_each(|request| assert_refused(&mut rig, request));
        assert_none_was_sent(&mut rig);
    }
}

#[test]
fn an_oversized_request_is_refused_wherever_its_id_is() {
    let id_first = echo(r#""unsent $HUGE""#);
    let id_last = id_first.replace(r#""id":$ID,"#, "").replace("$ERA}}", r#"$ERA}},"id":$ID"#);
    for route in [WRAP, Route { client: Era::Stateless, link: Link::Json, ..SERVE }] {
        let mut rig = Rig::start(route, PLAIN);
        assert_refused(&mut rig, &id_first);
        assert_refused(&mut rig, &id_last);
        assert_none_was_sent(&mut rig);
    }
}

#[test]
fn each_request_of_a_batch_gets_its_own_error() {
    let with_id = |id| echo(r#""unsent""#).replace("$ID", id);
    let note = r#"{"jsonrpc":"2.0","method":"unsent"}"#;
    for route in GUARDED.into_iter().filter(|it| it.front != Front::Http) {
        let mut rig = Rig::start(route, PLAIN);
        rig.send(&format!("[{},{note},{}]", with_id("7"), with_id(r#""b""#)));
        let lines = std::iter::repeat_with(|| rig.next()).filter(|it| at(it, "method").is_empty());
        let mut errors: Vec<_> = lines.take(2).collect();
        errors.sort_by_key(|it| at(it, "id").to_owned());
        for (error, id) in errors.iter().zip([r#""b""#, "7"]) {
            assert!(at(error, "id") == id && parsed(error)["error"].is_object(), "{error}");
        }
        assert_none_was_sent(&mut rig);
    }
}

fn assert_become_errors(route: Route, answers: &[&str]) {
    let mut rig = Rig::start(route, PLAIN);
    for answer in answers {
        println!("{answer}");
        rig.server.on("tools/call", &[answer]);
        let error = rig.ask(&echo("1"));
        assert!(error.len() < 2000 && is_error(&error), "{error:.2000}");
    }
    rig.server.gives("tools/call", DONE);
    assert_done(&rig.ask(&echo("1")));
}

#[test]
fn an_answer_that_is_not_json_becomes_an_error() {
    let nan = answer(r#"{"content":[],"structuredContent":{"a":NaN}}"#);
    let cut = r#"{"jsonrpc":"2.0","id":$ID,"result":{"content":[{"type":"te"#;
    for route in GUARDED {
        assert_become_errors(route, &[&nan, &nan.replace("NaN", "-Infinity"), cut]);
    }
}

#[test]
fn an_oversized_answer_becomes_an_error_wherever_its_id_is() {
    let result = DONE.replace("done", "$HUGE");
    let id_last = format!(r#"{{"result":{result},"jsonrpc":"2.0","id":$ID}}"#);
    assert_become_errors(WRAP, &[&answer(&result), &id_last]);
    for route in [SERVE, WEB, Route { link: Link::Events, ..SERVE }] {
        assert_become_errors(route, &[&id_last]);
    }
}
