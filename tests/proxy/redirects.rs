//! An HTTP upstream's redirects are followed only if they keep the request and the origin.

use serde_json::json;

use crate::desk::client::Era;
use crate::serve::remote::{ERAS, calls, connect, is_call, is_done, server};
use crate::serve::web::reply;

fn redirect(status: u16, location: &str) -> String {
    reply(status, &format!("Location: {location}\r\n"), "")
}

#[test]
fn a_307_or_308_within_the_origin_is_followed_with_body_and_token() {
    for era in ERAS {
        for (status, location) in [(307, "/mcp/"), (308, "http://$HOST/mcp/")] {
            let web = server(era, move |request| {
                let location = location.replace("$HOST", &request.headers["host"]);
                (request.target != "/mcp/").then(|| redirect(status, &location))
            });
            let (_desk, mut client, echo) = connect(&web, "token_env = 'SECRET'");
            assert!(is_done(&client.call(&echo, json!("a"))));
            let arrived = calls(&web).pop().unwrap();
            assert_eq!(arrived.body["params"]["arguments"]["value"], "a");
            assert_eq!(arrived.headers["authorization"], "Bearer hunter2");
        }
    }
}

#[test]
fn five_are_followed_and_no_more() {
    for hops in [5, 6] {
        let web = server(Era::Session, move |request| {
            let made = request.target.strip_prefix("/hop/").map_or(0, |it| it.parse().unwrap());
            (is_call(request) && made < hops).then(|| redirect(307, &format!("/hop/{}", made + 1)))
        });
        let (_desk, mut client, echo) = connect(&web, "");
        let answer = client.call(&echo, json!("a"));
        assert_eq!(is_done(&answer), hops == 5, "{answer}");
        assert_eq!(answer.to_string().contains("HTTP status 307"), hops == 6, "{answer}");
        assert_eq!(calls(&web).len(), 6);
    }
}

#[test]
fn another_origin_or_status_gets_no_request() {
    let other = server(Era::Session, |_| None);
    let (away, here) = (other.url(), "/moved".to_owned());
    for (status, location) in [(307, &away), (308, &away), (301, &here), (302, &here), (303, &here)]
    {
        let moved = redirect(status, location);
        let web = server(Era::Session, move |request| is_call(request).then(|| moved.clone()));
        let (_desk, mut client, echo) = connect(&web, "token_env = 'SECRET'");
        let answer = client.call(&echo, json!("a")).to_string();
        assert!(answer.contains(&format!("HTTP status {status}")), "{answer}");
        assert!(!answer.contains("hunter2"), "{answer}");
        assert!(other.seen().is_empty() && web.seen().iter().all(|it| it.target != here));
    }
}
