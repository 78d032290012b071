//! No caller over HTTP can take all connections, sessions or room for answers.

use std::io::{Read, Write};
use std::net::TcpStream;

use reqwest::Method;

use super::rig::*;
use super::server::{DONE, Link, answer};
use super::text::{at, inflated};
use crate::desk::client::{Era, eventually, patience, raw_lines};
use crate::serve::http_site::{ANA, BO, CY, TOKENS, message, status};

const PIPED: Route = Route { link: Link::Pipe, ..WEB };
const SESSIONS: Route = Route { front: Front::Http, ..SERVE };

fn limited(route: Route, setting: &str) -> Rig {
    Rig::start(route, Setup { http: &format!("{setting}\n{TOKENS}"), ..PLAIN })
}

fn connect(rig: &Rig) -> TcpStream {
    let stream = TcpStream::connect(rig.gateway().base.strip_prefix("http://").unwrap()).unwrap();
    stream.set_read_timeout(Some(patience())).unwrap();
    stream
}

/// Sends a request on a connection of its own, and reads nothing.
fn post(rig: &mut Rig, token: &str, request: &str) -> TcpStream {
    let (body, mut stream) = (rig.fill(request), connect(rig));
    let headers: String = stateless_headers(&body).map(|(k, v)| format!("{k}: {v}\r\n")).collect();
    let request = format!(
        "POST /mcp HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n{headers}\
         Authorization: Bearer {token}\r\nAccept: application/json, text/event-stream\r\n\
         Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(request.as_bytes()).unwrap();
    stream
}

/// The start of the response, which stays unread.
fn peek(stream: &TcpStream) -> String {
    let mut start = [0; 2000];
    let length = stream.peek(&mut start).unwrap();
    String::from_utf8_lossy(&start[..length]).into_owned()
}

fn status_of(stream: &TcpStream) -> u16 {
    peek(stream).split(' ').nth(1).unwrap().parse().unwrap()
}

/// Uses a connection and leaves it open.
#[track_caller]
fn assert_served(mut stream: &TcpStream) {
    stream.write_all(b"HEAD /health HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
    assert_eq!(status_of(stream), 200);
    assert!(raw_lines(stream).any(|line| line == b"\r\n"));
}

#[test]
fn the_longest_idle_connection_makes_room() {
    let rig = limited(PIPED, "max_connections = 4");
    let open = || Some(connect(&rig)).inspect(assert_served).unwrap();
    let [first, mut second, third, fourth] = [(); 4].map(|()| open());
    assert_served(&first);
    let fifth = open();
    assert_eq!(second.read(&mut [0]).unwrap(), 0);
    [first, third, fourth, fifth].iter().for_each(assert_served);
}

#[test]
fn a_principal_gets_half_the_connections_and_busy_ones_are_kept() {
    let mut rig = limited(PIPED, "max_connections = 4");
    rig.server.on("tools/call", &[]);
    let listen = request("subscriptions/listen", r#""notifications":{"toolsListChanged":true}"#);
    let mut busy = Vec::new();
    for (calls, token, next, refusal) in [(1, ANA, ANA, 429), (2, BO, CY, 503)] {
        busy.push(post(&mut rig, token, &listen));
        assert_eq!(status_of(busy.last().unwrap()), 200);
        busy.push(post(&mut rig, token, &echo("1")));
        eventually(|| rig.server.seen("tools/call").len() == calls);
        assert_eq!(status_of(&post(&mut rig, next, &request("tools/list", ""))), refusal);
    }
    busy.clear();
    eventually(|| status_of(&post(&mut rig, ANA, &request("tools/list", ""))) == 200);
}

#[test]
fn a_principal_has_only_so_many_sessions() {
    let mut rig = limited(SESSIONS, "max_sessions_per_principal = 2");
    rig.sign_in(ANA);
    let (gateway, session) = (rig.gateway(), rig.caller.1.as_ref().unwrap());
    let hello = r#"{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"a","version":"1"}}"#;
    let hello = message("initialize", hello.parse().unwrap());
    let open = |token| {
        rig.runtime
            .block_on(async { status(gateway.request(Method::POST, token).json(&hello)).await })
    };
    assert_eq!((open(ANA), open(BO)), (429, 200));
    assert!(rig.runtime.block_on(status(gateway.in_session(Method::DELETE, ANA, session))) < 300);
    eventually(|| open(ANA) == 200);
}

#[test]
fn a_principal_gets_only_its_share_of_a_per_session_upstream() {
    for (setting, http, token, share) in
        [("", TOKENS, ANA, 2), ("max_sessions_per_principal = 1", TOKENS, ANA, 1), ("", "", "", 3)]
    {
        let config = format!("per_session = true\nmax_sessions = 3\n{setting}");
        let mut rig = Rig::start(SESSIONS, Setup { config: &config, http, ..PLAIN });
        for _ in 0..share {
            assert_done(&rig.ask(&echo("1")));
            rig.sign_in(token);
        }
        let refused = rig.ask(&echo("1"));
        assert!(refused.contains("max_sessions"), "{refused}");
        if token == ANA {
            rig.sign_in(BO);
            assert_done(&rig.ask(&echo("1")));
        }
    }
}

#[test]
fn unread_answers_are_bounded_for_each_principal() {
    let mut rig = Rig::start(Route { client: Era::Stateless, ..SESSIONS }, PLAIN);
    rig.server.on("tools/call", &[]);
    let unread: Vec<_> = (0..12).map(|_| post(&mut rig, ANA, &echo("1"))).collect();
    eventually(|| rig.server.seen("tools/call").len() == unread.len());
    let large = answer(&DONE.replace("done", &"$MIB".repeat(8))) + "\n";
    for call in rig.server.seen("tools/call") {
        let line = inflated(&large.replace("$ID", at(&call, "id")));
        rig.server.pipe().write_all(line.as_bytes()).unwrap();
    }
    let is_whole = |stream: &TcpStream| peek(stream).contains("xxxxxxxx");
    let has_failed = |stream: &TcpStream| peek(stream).to_lowercase().contains("error\":");
    eventually(|| unread.iter().all(|it| is_whole(it) || has_failed(it)));
    let whole: Vec<_> = unread.into_iter().filter(is_whole).collect();
    // Eight fill 64 MiB, give or take one for the envelopes and what the sockets hold.
    assert!((7..=9).contains(&whole.len()), "{} answers were kept", whole.len());

    rig.server.gives("tools/call", DONE);
    assert_eq!(status_of(&post(&mut rig, ANA, &echo("1"))), 429);
    rig.sign_in(BO);
    assert_done(&rig.ask(&echo("1")));
    for mut stream in whole {
        assert!(std::io::copy(&mut stream, &mut std::io::sink()).unwrap() > 8 << 20);
    }
    eventually(|| status_of(&post(&mut rig, ANA, &echo("1"))) == 200);
}
