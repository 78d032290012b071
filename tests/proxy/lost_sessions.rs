//! When an HTTP upstream's session counts as lost, and what is carried into the next.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use serde_json::json;

use crate::desk::client::{Era, eventually};
use crate::serve::remote::{EVENTS, JSON, answer, calls, connect, is_call, is_done, server};
use crate::serve::web::{Web, reply};

fn count(web: &Web, method: &str) -> usize {
    web.seen().iter().filter(|it| it.body["method"] == method).count()
}

#[test]
fn a_call_that_may_have_run_is_never_sent_again() {
    for failure in [
        reply(500, "", "unknown session"),
        reply(200, EVENTS, ": cut\n\n"),
        // The stream is resumed, and that gets 404.
        reply(200, EVENTS, "id: 1\nretry: 1\ndata:\n\n"),
    ] {
        println!("{failure}");
        let web = server(Era::Session, move |request| {
            let is_first = request.body["params"]["arguments"]["value"] == "first";
            let resuming = request.headers.get("last-event-id").map(|_| reply(404, "", ""));
            resuming.or(is_first.then(|| failure.clone()))
        });
        let (_desk, mut client, echo) = connect(&web, "");
        assert!(!is_done(&client.call(&echo, json!("first"))));
        let later = client.call(&echo, json!("later"));
        assert!(is_done(&later), "{later}");
        assert_eq!(calls(&web).len(), 2);
    }
}

#[test]
fn a_400_in_a_session_that_answers_a_ping_is_only_that_calls() {
    let web = server(Era::Session, |request| {
        let error = json!({ "code": -32602, "message": "`session` must be a number" });
        let refusal = json!({ "jsonrpc": "2.0", "id": request.body["id"], "error": error });
        (request.body["params"]["arguments"]["value"] == "bad").then(|| reply(400, JSON, refusal))
    });
    let (_desk, mut client, echo) = connect(&web, "");
    assert!(!is_done(&client.call(&echo, json!("bad"))));
    assert!(is_done(&client.call(&echo, json!("good"))));
    eventually(|| count(&web, "ping") > 0);
    assert_eq!((calls(&web).len(), count(&web, "initialize")), (2, 1));
}

#[test]
fn a_call_is_sent_again_only_once() {
    let web = server(Era::Session, |request| is_call(request).then(|| reply(404, "", "")));
    let (_desk, mut client, echo) = connect(&web, "");
    assert!(!is_done(&client.call(&echo, json!("a"))));
    assert_eq!(calls(&web).len(), 2);
}

#[test]
fn calls_that_lose_a_session_together_share_the_next_and_subscriptions_resume() {
    let sessions = AtomicUsize::new(0);
    let web = server(Era::Session, move |request| match request.body["method"].as_str()? {
        "initialize" => {
            let result = json!({
                "protocolVersion": "2025-11-25",
                "capabilities": { "tools": {}, "resources": { "subscribe": true } },
                "serverInfo": { "name": "web", "version": "1" },
            });
            let headers = format!("{JSON}Mcp-Session-Id: s{}\r\n", sessions.fetch_add(1, SeqCst));
            Some(reply(200, &headers, answer(request, result)))
        }
        "resources/subscribe" => Some(reply(200, JSON, answer(request, json!({})))),
        "tools/call" if request.headers["mcp-session-id"] == "s0" => Some(reply(404, "", "")),
        _ => None,
    });
    let (_desk, mut client, echo) = connect(&web, "");
    let subscribed = client.request("resources/subscribe", json!({ "uri": "gavel://t/x://a" }));
    assert_eq!(subscribed["result"], json!({}), "{subscribed}");
    for _ in 0..10 {
        client.send("tools/call", json!({ "name": echo }));
    }
    for answer in std::iter::repeat_with(|| client.next()).filter(|it| it["id"].is_u64()).take(10) {
        assert!(is_done(&answer), "{answer}");
    }
    eventually(|| {
        let mut subscriptions =
            web.seen().into_iter().filter(|it| it.body["params"]["uri"] == "x://a");
        subscriptions.any(|it| it.headers["mcp-session-id"] == "s1")
    });
    assert_eq!(count(&web, "initialize"), 2);
}

#[test]
fn a_404_that_a_tool_gives_after_it_ran_is_not_sent_again() {
    let web = server(Era::Session, |request| {
        let error = json!({ "code": -32603, "message": "paid, but the receipt is missing" });
        let failure = json!({ "jsonrpc": "2.0", "id": request.body["id"], "error": error });
        is_call(request).then(|| reply(404, JSON, failure))
    });
    let (_desk, mut client, echo) = connect(&web, "");
    assert!(!is_done(&client.call(&echo, json!("a"))));
    assert_eq!((calls(&web).len(), count(&web, "initialize")), (1, 1));
}
