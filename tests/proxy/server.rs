//! A server on stdio or HTTP that notes the bytes it gets, and answers with the bytes it is told.

use std::collections::HashMap;
use std::io::Write;
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::json;

use super::text::{at, inflated};
use crate::desk::client::{Era, raw_lines};
use crate::desk::fixture;
use crate::serve::remote::{EVENTS, JSON};
use crate::serve::web::{Web, reply};

pub(super) const ECHO: &str =
    r#"{"name":"echo","inputSchema":{"type":"object","properties":{"value":{}}}}"#;
pub(super) const DONE: &str = r#"{"content":[{"type":"text","text":"done"}]}"#;

const CAPABILITIES: &str = r#""capabilities":{"tools":{},"prompts":{},"resources":{},"logging":{},"tasks":{"cancel":{},"requests":{"tools":{"call":{}}}}}"#;

/// How a server is reached, and over HTTP how it answers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Link {
    Pipe,
    Json,
    Events,
    /// The HTTP+SSE transport of 2024-11-05.
    Sse,
}

pub(super) fn answer(result: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":$ID,"result":{result}}}"#)
}

pub(super) fn failure(code: i32) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":$ID,"error":{{"code":{code},"message":"no"}}}}"#)
}

/// A tool like `echo`, with more members, each followed by a comma.
pub(super) fn tool(name: &str, more: &str) -> String {
    ECHO.replace(r#""echo","#, &format!(r#""{name}",{more}"#))
}

fn events(messages: &[String]) -> String {
    let event = |message: &String| {
        message.split('\n').map(|line| format!("data: {line}\n")).collect::<String>() + "\n"
    };
    messages.iter().map(event).collect()
}

#[derive(Default)]
struct State {
    script: HashMap<String, Vec<String>>,
    received: Vec<Vec<u8>>,
    pipe: Option<Arc<TcpStream>>,
}

impl State {
    fn receive(&mut self, bytes: &[u8]) -> Vec<String> {
        self.received.push(bytes.to_vec());
        let text = String::from_utf8_lossy(bytes);
        let (id, method) = (at(&text, "id"), at(&text, "method").trim_matches('"'));
        if id.is_empty() || method.is_empty() {
            return Vec::new();
        }
        let messages = self.script.get(method).cloned().unwrap_or_else(|| vec![failure(-32601)]);
        messages.iter().map(|message| inflated(&message.replace("$ID", id))).collect()
    }
}

pub(super) struct Server {
    state: Arc<Mutex<State>>,
    /// Empty over HTTP.
    pub(super) command: Vec<String>,
    pub(super) web: Option<Web>,
}

impl Server {
    /// `tools` are the items of its list. Each call is answered with [`DONE`].
    pub(super) fn start(link: Link, era: Era, tools: &str) -> Self {
        let mut server = Self { state: Arc::default(), command: Vec::new(), web: None };
        match link {
            Link::Pipe => server.command = vec![fixture(), "relay".into(), server.listen()],
            Link::Json | Link::Events => server.web = Some(server.serve(link, era)),
            Link::Sse => server.web = Some(server.serve_sse()),
        }
        let (greeting, rest) = match era {
            Era::Session => (
                "initialize",
                r#""protocolVersion":"2025-11-25","serverInfo":{"name":"script","version":"1"}"#,
            ),
            Era::Stateless => (
                "server/discover",
                r#""resultType":"complete","supportedVersions":["2026-07-28"],"ttlMs":0,"cacheScope":"private""#,
            ),
        };
        server.gives(greeting, &format!("{{{CAPABILITIES},{rest}}}"));
        server.gives("tools/list", &format!(r#"{{"tools":[{tools}]}}"#));
        server.gives("tools/call", DONE);
        server.gives("ping", "{}");
        server
    }

    fn listen(&self) -> String {
        let (listener, state) = (TcpListener::bind("127.0.0.1:0").unwrap(), self.state.clone());
        let address = listener.local_addr().unwrap().to_string();
        thread::spawn(move || {
            for pipe in listener.incoming() {
                let (pipe, state) = (Arc::new(pipe.unwrap()), state.clone());
                pipe.set_nodelay(true).unwrap();
                state.lock().unwrap().pipe = Some(pipe.clone());
                thread::spawn(move || {
                    for line in raw_lines(&*pipe) {
                        let messages = state.lock().unwrap().receive(&line);
                        for message in messages {
                            drop((&*pipe).write_all((message + "\n").as_bytes()));
                        }
                    }
                    pipe.shutdown(Shutdown::Both)
                });
            }
        });
        address
    }

    fn serve(&self, link: Link, era: Era) -> Web {
        let state = self.state.clone();
        let session = if era == Era::Session { "Mcp-Session-Id: s1\r\n" } else { "" };
        Web::start(move |request| {
            if request.verb != "POST" {
                return reply(405, "", "");
            }
            let messages = state.lock().unwrap().receive(&request.bytes);
            match (messages.last(), link) {
                (None, _) => reply(202, "", ""),
                (Some(last), Link::Json) => reply(200, &format!("{JSON}{session}"), last),
                _ => reply(200, &format!("{EVENTS}{session}"), events(&messages)),
            }
        })
    }

    /// Answers go to the stream that opened last.
    fn serve_sse(&self) -> Web {
        let (state, writing) = (self.state.clone(), Mutex::new(()));
        Web::streaming(move |request, mut stream| match (&*request.verb, &*request.target) {
            ("GET", _) => {
                state.lock().unwrap().pipe = Some(Arc::new(stream.try_clone().unwrap()));
                let opening = reply(200, EVENTS, ": hello\n\nevent: endpoint\ndata: post?s=1\n\n");
                stream.write_all(opening.as_bytes()).unwrap();
                String::new()
            }
            ("POST", "/post?s=1") => {
                let messages = state.lock().unwrap().receive(&request.bytes);
                let pipe = state.lock().unwrap().pipe.clone().unwrap();
                let _writing = writing.lock().unwrap();
                drop((&*pipe).write_all(events(&messages).as_bytes()));
                reply(202, "", "Accepted")
            }
            _ => reply(405, "", ""),
        })
    }

    /// Its table in `gavel.toml`, which more keys may continue.
    pub(super) fn table(&self, name: &str) -> String {
        match &self.web {
            Some(web) => format!("[upstreams.{name}]\nurl = '{}'\n", web.url()),
            None => format!("[upstreams.{name}]\ncommand = {}\n", json!(self.command)),
        }
    }

    /// What to send for each such request, with `$ID` for its id.
    pub(super) fn on(&self, method: &str, messages: &[&str]) {
        let messages = messages.iter().map(|it| (*it).to_owned()).collect();
        self.state.lock().unwrap().script.insert(method.to_owned(), messages);
    }

    pub(super) fn gives(&self, method: &str, result: &str) {
        self.on(method, &[&answer(result)]);
    }

    /// The output of the process that started last, or the stream that opened last.
    pub(super) fn pipe(&self) -> TcpStream {
        self.state.lock().unwrap().pipe.as_ref().unwrap().try_clone().unwrap()
    }

    /// Each line with its line end, or each body.
    pub(super) fn received(&self) -> Vec<Vec<u8>> {
        self.state.lock().unwrap().received.clone()
    }

    pub(super) fn seen(&self, method: &str) -> Vec<String> {
        let texts = self.received().into_iter().map(|it| String::from_utf8(it).unwrap());
        texts.filter(|text| at(text, "method").trim_matches('"') == method).collect()
    }

    #[track_caller]
    pub(super) fn last(&self, method: &str) -> String {
        self.seen(method).pop().expect("it never reached the server")
    }
}
