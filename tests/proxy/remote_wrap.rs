//! `gavel wrap --url`.

use std::net::Shutdown;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::json;

use super::rig::*;
use super::server::{ECHO, Link, tool};
use super::text::{at, parsed};
use crate::desk::Desk;
use crate::desk::client::Era::{Session, Stateless};
use crate::desk::client::{Client, eventually};
use crate::serve::remote::{self, ERAS, calls, server};
use crate::serve::web::reply;

#[test]
fn a_remote_server_is_guarded_or_observed_under_its_own_names() {
    let tools = format!("{ECHO},{}", tool("drop", ""));
    for (link, server) in [(Link::Json, Stateless), (Link::Events, Session), (Link::Sse, Session)] {
        for (front, client) in
            [Front::Enforce, Front::Observe].into_iter().flat_map(|it| ERAS.map(|era| (it, era)))
        {
            let setup = Setup { policy: "allow t.echo", tools: &tools, ..PLAIN };
            let mut rig = Rig::start(route(front, client, link, server), setup);
            let usable: &[&str] =
                if front == Front::Observe { &["echo", "drop"] } else { &["echo"] };
            assert_eq!(rig.listed("tools", "name"), usable);
            assert_done(&rig.ask(&echo("1")));
            assert_eq!(is_done(&rig.ask(&call("drop", "{}"))), front == Front::Observe);
            assert_eq!(rig.server.seen("tools/call").len(), usable.len());
            drop(rig.process().stdin.take());
            assert_eq!(rig.process().wait().unwrap().code(), Some(0));
            let report = rig.run("report --format json").1;
            assert!(report.contains("t.echo") && report.contains("t.drop"), "{report}");
        }
    }
}

#[test]
fn a_server_that_is_down_is_tried_again_and_its_url_is_never_shown() {
    for era in ERAS {
        let (is_up, desk) = (Arc::new(AtomicBool::new(false)), Desk::new("default allow"));
        let switch = is_up.clone();
        let web = server(era, move |_| (!switch.load(SeqCst)).then(|| reply(503, "", "")));
        let command = desk.command(&format!("wrap --name t -p a.policy --url {}", web.url()), &[]);
        let mut client = Client::start(command, era);
        assert!(client.greet().to_string().contains("HTTP status 503"));
        is_up.store(true, SeqCst);
        let mut client = client.greeted();
        assert!(remote::is_done(&client.call("echo", json!("a"))));
        assert_eq!(calls(&web).len(), 1);
        drop(web);
        for _ in 0..2 {
            let answer = client.call("echo", json!("a")).to_string();
            assert!(
                answer.contains("cannot be reached") && !answer.contains("hunter2"),
                "{answer}"
            );
        }
        let (status, log) = client.finish();
        assert!(
            status == Some(2) && log.contains("`t` is down") && !log.contains("hunter2"),
            "{log}"
        );
    }
}

#[test]
fn a_subscription_is_resumed_though_the_client_sends_nothing() {
    let mut rig = Rig::start(Route { link: Link::Sse, ..WRAP }, PLAIN);
    rig.server.gives("resources/subscribe", "{}");
    let answer = rig.ask(&request("resources/subscribe", r#""uri":"x://a""#));
    assert_eq!(parsed(&answer)["result"], json!({}));
    rig.server.pipe().shutdown(Shutdown::Both).unwrap();
    eventually(|| rig.server.seen("resources/subscribe").len() == 2);
    assert_eq!(at(&rig.next(), "method"), r#""notifications/tools/list_changed""#);
}
