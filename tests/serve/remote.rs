//! Upstreams over Streamable HTTP, against servers that misbehave on purpose.

use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use super::web::{Seen, Web, reply};
use super::{Client, Desk, Era};

pub(crate) const JSON: &str = "Content-Type: application/json\r\n";
pub(crate) const EVENTS: &str = "Content-Type: text/event-stream\r\n";
pub(crate) const ERAS: [Era; 2] = [Era::Session, Era::Stateless];

pub(crate) fn answer(request: &Seen, result: Value) -> Value {
    json!({ "jsonrpc": "2.0", "id": request.body["id"], "result": result })
}

fn done(request: &Seen) -> String {
    reply(200, JSON, answer(request, json!({ "content": [{ "type": "text", "text": "done" }] })))
}

pub(crate) fn is_call(request: &Seen) -> bool {
    request.body["method"] == "tools/call"
}

pub(crate) fn calls(web: &Web) -> Vec<Seen> {
    web.seen().into_iter().filter(is_call).collect()
}

/// A server of one era with the tool `echo`. `special` answers first, if it will.
pub(crate) fn server(
    era: Era,
    special: impl Fn(&Seen) -> Option<String> + Send + Sync + 'static,
) -> Web {
    Web::start(move |request| {
        let usual = || match (request.body["method"].as_str(), era) {
            (None, _) => reply(405, "", ""),
            (Some("initialize"), Era::Session) => {
                let result = json!({
                    "protocolVersion": "2025-06-18",
                    "capabilities": { "tools": {} },
                    "serverInfo": { "name": "web", "version": "1" },
                });
                reply(200, &format!("{JSON}Mcp-Session-Id: s1\r\n"), answer(request, result))
            }
            (Some("server/discover"), Era::Stateless) => {
                let result = json!({
                    "resultType": "complete",
                    "supportedVersions": ["2026-07-28"],
                    "capabilities": { "tools": {} },
                    "ttlMs": 0,
                    "cacheScope": "private",
                });
                reply(200, JSON, answer(request, result))
            }
            (Some("initialize" | "server/discover"), _) => reply(400, "", "not here"),
            (Some("tools/list"), _) => {
                let value = json!({ "type": "string", "x-mcp-header": "Value" });
                let schema = json!({ "type": "object", "properties": { "value": value } });
                let tools = json!({ "tools": [{ "name": "echo", "inputSchema": schema }] });
                reply(200, JSON, answer(request, tools))
            }
            (Some("tools/call"), _) => done(request),
            (Some("ping"), _) => reply(200, JSON, answer(request, json!({}))),
            _ => reply(202, "", ""),
        };
        special(request).unwrap_or_else(usual)
    })
}

/// A client of a gateway in front of `web`, and the name by which it knows `echo`.
pub(crate) fn connect(web: &Web, more: &str) -> (Desk, Client, String) {
    let config = format!("[upstreams.t]\nurl = '{}'\n{more}", web.url());
    let (desk, mut client) = super::manifest::start(&config);
    let tools = client.request("tools/list", json!({}));
    let name = tools["result"]["tools"][0]["name"].as_str().expect("a tool").to_owned();
    (desk, client, name)
}

pub(crate) fn is_done(answer: &Value) -> bool {
    answer["result"]["content"][0]["text"] == "done"
}

#[test]
fn each_era_gets_its_own_headers_and_the_configured_ones() {
    for era in ERAS {
        let web = server(era, |_| None);
        let keys = "token_env = 'SECRET'\nheaders_env = { X-Key = 'OTHER' }";
        let (_desk, mut client, echo) = connect(&web, keys);
        assert!(is_done(&client.call(&echo, json!("é\r\n"))));
        assert_eq!(client.finish().0, Some(0));

        let mut headers = calls(&web).remove(0).headers;
        let framing = ["accept", "content-length", "content-type", "host", "user-agent"];
        headers.retain(|name, _| !framing.contains(&&**name));
        let expected = match era {
            Era::Session => json!({
                "authorization": "Bearer hunter2",
                "x-key": "other",
                "mcp-protocol-version": "2025-06-18",
                "mcp-session-id": "s1",
            }),
            Era::Stateless => json!({
                "authorization": "Bearer hunter2",
                "x-key": "other",
                "mcp-protocol-version": "2026-07-28",
                "mcp-method": "tools/call",
                "mcp-name": "echo",
                "mcp-param-value": "=?base64?w6kNCg==?=",
            }),
        };
        assert_eq!(json!(headers), expected);
        assert_eq!(web.seen().iter().any(|it| it.verb == "DELETE"), era == Era::Session);
    }
}

#[test]
fn a_connections_token_goes_only_with_its_call() {
    let web = server(Era::Session, |_| None);
    let keys = "token_env = 'OTHER'\n[connections.c]\nenv = 'SECRET'\n\
                [tools.'t.echo']\nconnection = 'c'";
    let (_desk, mut client, echo) = connect(&web, keys);
    assert!(is_done(&client.call(&echo, json!("a"))));
    for request in web.seen() {
        let token = if is_call(&request) { "Bearer hunter2" } else { "Bearer other" };
        assert_eq!(request.headers["authorization"], token, "{request:?}");
    }
}

#[test]
fn calls_do_not_wait_for_each_other() {
    for era in ERAS {
        let all_here = Barrier::new(20);
        let web = server(era, move |request| {
            is_call(request).then(|| all_here.wait()).map(|_| done(request))
        });
        let (_desk, mut client, echo) = connect(&web, "");
        for _ in 0..20 {
            client.send("tools/call", json!({ "name": echo }));
        }
        let answers = std::iter::repeat_with(|| client.next()).filter(|it| it["id"].is_u64());
        assert!(answers.take(20).all(|answer| is_done(&answer)));
    }
}

#[test]
fn a_failed_call_is_explained_and_never_repeated_and_the_link_stays() {
    for era in ERAS {
        let web = server(era, |request| {
            let huge = || "x".repeat(17 << 20);
            Some(match request.body["params"]["arguments"]["value"].as_str()? {
                "hang up" => String::new(),
                "cut" => reply(200, EVENTS, ": nothing\n\n"),
                "accept" => reply(202, "", ""),
                "junk" => reply(200, JSON, "hunter2"),
                "500" => reply(500, "", "hunter2"),
                "403" => reply(403, "", "hunter2"),
                "redirect" => reply(302, "Location: /elsewhere\r\n", ""),
                "huge body" => reply(200, JSON, huge()),
                "huge event" => reply(200, EVENTS, format!("data: {}\n\n", huge())),
                _ => return None,
            })
        });
        let (_desk, mut client, echo) = connect(&web, "");
        let cases = [
            ("hang up", "may have acted"),
            ("cut", "may have acted"),
            ("accept", "not valid MCP"),
            ("junk", "not valid MCP"),
            ("500", "HTTP status 500"),
            ("403", "HTTP status 403"),
            ("redirect", "HTTP status 302"),
            ("huge body", "larger than 16 MiB"),
            ("huge event", "larger than 16 MiB"),
        ];
        for (value, cause) in cases {
            let answer = client.call(&echo, json!(value)).to_string();
            assert!(answer.contains(cause) && !answer.contains("hunter2"), "{value}: {answer}");
        }
        assert!(is_done(&client.call(&echo, json!("fine"))));
        assert_eq!(calls(&web).len(), cases.len() + 1);
        assert!(!client.finish().1.contains("hunter2"));
    }
}

#[test]
fn a_forgotten_session_is_replaced_and_its_call_is_sent_again_only_if_it_did_not_run() {
    let error = |id: &str, text: &str| {
        let error = json!({ "code": -32000, "message": text });
        reply(400, JSON, format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{error}}}"#))
    };
    for (refusal, is_sent_again) in [
        (reply(404, "", ""), true),
        (error("$ID", "Bad Request: No valid session ID provided"), true),
        (error("null", "Unknown session"), true),
        (reply(400, "", "no such session"), true),
        (error("$ID", "who?"), false),
        (error("null", "who?"), false),
        (reply(400, "", "who?"), false),
    ] {
        println!("{refusal}");
        let (is_forgotten, has_forgotten) = (AtomicBool::new(false), AtomicBool::new(false));
        let web = server(Era::Session, move |request| {
            if request.body["method"] == "initialize" {
                is_forgotten.store(false, Ordering::SeqCst);
            } else if is_call(request) && !has_forgotten.swap(true, Ordering::SeqCst) {
                is_forgotten.store(true, Ordering::SeqCst);
            }
            let id = request.body["id"].to_string();
            is_forgotten.load(Ordering::SeqCst).then(|| refusal.replace("$ID", &id))
        });
        let (_desk, mut client, echo) = connect(&web, "");
        for (value, succeeds) in [("first", is_sent_again), ("later", true)] {
            let answer = client.call(&echo, json!(value));
            assert_eq!(is_done(&answer), succeeds, "{value}: {answer}");
        }
        assert_eq!(calls(&web).len(), 2 + usize::from(is_sent_again));
        assert_eq!(web.seen().iter().filter(|it| it.body["method"] == "initialize").count(), 2);
    }
}

#[test]
fn a_stream_that_is_broken_off_is_taken_up_where_it_ended() {
    let web = server(Era::Session, |request| {
        if is_call(request) {
            return Some(reply(
                200,
                EVENTS,
                format!("id: {}\nretry: 1\ndata:\n\n", request.body["id"]),
            ));
        }
        let id: u64 = request.headers.get("last-event-id")?.parse().unwrap();
        let result = json!({ "content": [{ "type": "text", "text": "done" }] });
        let answer = json!({ "jsonrpc": "2.0", "id": id, "result": result });
        Some(reply(200, EVENTS, format!("data: {answer}\n\n")))
    });
    let (_desk, mut client, echo) = connect(&web, "");
    assert!(is_done(&client.call(&echo, json!("a"))));
    assert_eq!(calls(&web).len(), 1);
}

#[test]
fn a_dead_server_is_reported_without_its_url() {
    for era in ERAS {
        let web = server(era, |_| None);
        let (_desk, mut client, echo) = connect(&web, "");
        drop(web);
        let answer = client.call(&echo, json!("a")).to_string();
        assert!(answer.contains("cannot be reached") && !answer.contains("hunter2"), "{answer}");
        let (_, log) = client.finish();
        assert!(log.contains("cannot be reached") && !log.contains("hunter2"), "{log}");
    }
}

#[test]
fn gavel_tools_lists_a_url_in_either_era() {
    for era in ERAS {
        let web = server(era, |request| {
            let token = request.headers.get("authorization");
            token.is_none_or(|it| it != "Bearer hunter2").then(|| reply(401, "", ""))
        });
        let tools = |flags: &[&str]| {
            let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_gavel"));
            command.args(["tools", "--url", &web.url()]).args(flags).env("SECRET", "hunter2");
            command.output().unwrap()
        };
        let catalog: Value =
            serde_json::from_slice(&tools(&["--token-env", "SECRET"]).stdout).unwrap();
        assert_eq!(catalog["tools"][0]["name"], "echo");
        assert_eq!(
            String::from_utf8(tools(&[]).stderr).unwrap(),
            "error: the MCP server answered with HTTP status 401: sign in to it with `gavel login`\n"
        );
    }
}
