//! Servers on the HTTP+SSE transport of 2024-11-05.

use std::net::Shutdown;

use serde_json::json;

use super::rig::*;
use super::server::{DONE, ECHO, Link, Server};
use super::text::{at, parsed};
use crate::desk::Desk;
use crate::desk::client::{Client, Era, eventually};
use crate::serve::remote::{EVENTS, JSON, is_call};
use crate::serve::web::{Web, reply};

const SERVE_SSE: Route = Route { link: Link::Sse, ..SERVE };
const WRAP_SSE: Route = Route { link: Link::Sse, ..WRAP };

/// What `gavel tools` says of a server that it cannot list.
#[track_caller]
fn complaint(web: &Web) -> String {
    let flags = format!("tools --url {} --token-env SECRET", web.url());
    let output = Desk::new("").command(&flags, &[]).env("SECRET", "hunter2").output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(2) && !log.contains("hunter2"), "{log}");
    log
}

#[test]
fn every_command_finds_the_transport() {
    for front in [Front::Observe, Front::Enforce, Front::Stdio, Front::Http] {
        for client in [Era::Session, Era::Stateless] {
            let mut rig = Rig::start(Route { front, client, ..SERVE_SSE }, PLAIN);
            assert_done(&rig.ask(&echo("1")));
        }
    }
    let rig = Rig::start(SERVE_SSE, PLAIN);
    let (_, report) = rig.run("doctor --config gavel.toml");
    assert!(
        report.lines().any(|it| it.contains("upstream t") && it.contains("1 tool")),
        "{report}"
    );
    let (status, catalog) =
        rig.run(&format!("tools --url {}", rig.server.web.as_ref().unwrap().url()));
    assert_eq!((status, parsed(&catalog)), (Some(0), json!({ "tools": [parsed(ECHO)] })));
}

#[test]
fn the_stream_and_each_post_have_the_credentials() {
    let (server, desk) = (Server::start(Link::Sse, Era::Session, ECHO), Desk::new("default allow"));
    desk.write("gavel.toml", "[connections.c]\nenv = 'OWN'\n[tools.'t.echo']\nconnection = 'c'");
    let web = server.web.as_ref().unwrap();
    let flags = "wrap --name t -p a.policy --config gavel.toml --token-env SECRET --url";
    let mut command = desk.command(&format!("{flags} {}", web.url()), &[]);
    command.envs([("SECRET", "shared"), ("OWN", "own")]);
    let mut client = Client::start(command, Era::Session).greeted();
    assert_eq!(client.call("echo", json!(1))["result"], parsed(DONE));
    assert_eq!(client.finish().0, Some(0));
    assert!(web.seen().iter().any(|it| it.verb == "GET"));
    for request in web.seen() {
        let token = if is_call(&request) { "Bearer own" } else { "Bearer shared" };
        assert_eq!(request.headers["authorization"], token, "{request:?}");
    }
}

#[test]
fn an_endpoint_outside_the_origin_gets_no_request() {
    let other = Web::start(|_| reply(202, "", ""));
    for endpoint in [
        other.url(),
        other.url().replace("http:", ""),
        other.url().replace("http://", "\\\\"),
        other.url().replace("http://", "http://$HOST@"),
        "https://$HOST/post".into(),
        "http://me:hunter2@$HOST/post".into(),
        "blob:http://$HOST/post".into(),
        "http://[".into(),
    ] {
        println!("{endpoint}");
        let web = Web::start(move |request| {
            let endpoint = endpoint.replace("$HOST", &request.headers["host"]);
            match &*request.verb {
                "GET" => reply(200, EVENTS, format!("event: endpoint\ndata: {endpoint}\n\n")),
                _ => reply(404, "", ""),
            }
        });
        assert!(complaint(&web).contains("names no URL on its own origin"));
        assert_eq!((web.seen().len(), other.seen().len()), (2, 0));
    }
}

#[test]
fn only_a_refusal_of_the_post_leads_to_a_stream_and_the_error_is_the_telling_one() {
    let status = |status| reply(status, "", "");
    let error = |code| {
        reply(
            400,
            JSON,
            json!({ "jsonrpc": "2.0", "id": null, "error": { "code": code, "message": "no" } }),
        )
    };
    for (post, get, cause) in [
        (status(400), Some(status(405)), "HTTP status 400"),
        (status(404), Some(reply(200, "", "<html>")), "HTTP status 404"),
        (status(405), Some(reply(200, EVENTS, "data: {}\n\n")), "HTTP status 405"),
        (status(404), Some(status(401)), "HTTP status 401"),
        (error(-32000), Some(status(405)), "error -32000"),
        (error(-32022), None, "error -32022"),
        (status(401), None, "HTTP status 401"),
        (status(500), None, "HTTP status 500"),
    ] {
        let falls_back = get.is_some();
        let web = Web::start(move |request| {
            get.clone().filter(|_| request.verb == "GET").unwrap_or_else(|| post.clone())
        });
        let log = complaint(&web);
        assert!(log.contains(cause), "{cause}: {log}");
        assert_eq!(web.seen().iter().any(|it| it.verb == "GET"), falls_back, "{cause}");
    }
}

#[test]
fn the_end_of_the_stream_fails_its_calls_and_a_new_one_is_opened() {
    for route in [SERVE_SSE, WRAP_SSE] {
        let mut rig = Rig::start(route, PLAIN);
        rig.server.on("tools/call", &[]);
        let id = rig.send(&echo("1"));
        eventually(|| !rig.server.seen("tools/call").is_empty());
        rig.server.pipe().shutdown(Shutdown::Both).unwrap();
        let answer = std::iter::repeat_with(|| rig.next()).find(|it| at(it, "id") == id).unwrap();
        assert!(answer.contains("may have acted"), "{answer}");
        rig.server.gives("tools/call", DONE);
        eventually(|| is_done(&rig.ask(&echo("2"))));
        assert_eq!(
            (rig.server.seen("tools/call").len(), rig.server.seen("initialize").len()),
            (2, 2)
        );
    }
}

#[test]
fn a_call_that_times_out_is_cancelled() {
    let config = "[tools.'t.echo']\ntimeout = '2s'";
    let mut rig = Rig::start(SERVE_SSE, Setup { config, ..PLAIN });
    rig.server.on("tools/call", &[]);
    assert!(is_error(&rig.ask(&echo("1"))));
    eventually(|| !rig.server.seen("notifications/cancelled").is_empty());
    let cancelled = rig.server.last("notifications/cancelled");
    assert!(at(&cancelled, "params.requestId").parse::<u64>().is_ok(), "{cancelled}");
}
