//! gavel on one of its routes, between a client that sends exact text and a scripted server `t`.

use reqwest::Method;
use serde_json::Value;
use tokio::runtime::Runtime;

use self::Front::{Enforce, Http, Observe, Stdio};
use super::server::Link::{self, Events, Json, Pipe, Sse};
use super::server::{ECHO, Server};
use super::text::{at, has_line, inflated, parsed};
use crate::desk::Desk;
use crate::desk::client::Era::{self, Session, Stateless};
use crate::desk::client::{Client, eventually};
use crate::serve::http_site::{ANA, Gateway, Site, TOKENS};

pub(super) const ERA_KEYS: &str = r#""io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}"#;

/// What the client faces: `wrap` in either mode, or `serve` on either transport.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Front {
    Observe,
    Enforce,
    Stdio,
    Http,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Route {
    pub(super) front: Front,
    pub(super) client: Era,
    pub(super) link: Link,
    pub(super) server: Era,
}

pub(super) const fn route(front: Front, client: Era, link: Link, server: Era) -> Route {
    Route { front, client, link, server }
}

pub(super) const OBSERVING: [Route; 2] =
    [route(Observe, Session, Pipe, Session), route(Observe, Stateless, Pipe, Stateless)];
pub(super) const WRAP: Route = route(Enforce, Session, Pipe, Session);
pub(super) const SERVE: Route = route(Stdio, Session, Pipe, Session);
pub(super) const WEB: Route = route(Http, Stateless, Json, Stateless);
pub(super) const GUARDED: [Route; 12] = [
    WRAP,
    route(Enforce, Stateless, Pipe, Stateless),
    route(Enforce, Session, Pipe, Stateless),
    route(Enforce, Stateless, Pipe, Session),
    route(Enforce, Session, Events, Session),
    SERVE,
    route(Stdio, Session, Sse, Session),
    route(Stdio, Stateless, Events, Stateless),
    route(Stdio, Stateless, Json, Session),
    route(Http, Session, Events, Session),
    route(Http, Session, Pipe, Stateless),
    WEB,
];

pub(super) fn every_route() -> impl Iterator<Item = Route> {
    OBSERVING.into_iter().chain(GUARDED)
}

#[derive(Clone, Copy)]
pub(super) struct Setup<'s> {
    pub(super) policy: &'s str,
    /// The items of the server's list.
    pub(super) tools: &'s str,
    /// In `serve`, it continues `[upstreams.t]`.
    pub(super) config: &'s str,
    /// It continues `[http]`.
    pub(super) http: &'s str,
}

pub(super) const PLAIN: Setup =
    Setup { policy: "default allow", tools: ECHO, config: "", http: TOKENS };

/// A request for [`Rig::ask`], with these members in its params.
pub(super) fn request(method: &str, members: &str) -> String {
    let comma = if members.is_empty() { "" } else { "," };
    format!(
        r#"{{"jsonrpc":"2.0","id":$ID,"method":"{method}","params":{{{members}{comma}"_meta":{{$ERA}}}}}}"#
    )
}

pub(super) fn call(tool: &str, arguments: &str) -> String {
    request("tools/call", &format!(r#""name":"$t__{tool}","arguments":{arguments}"#))
}

/// A call of `echo`.
pub(super) fn echo(value: &str) -> String {
    call("echo", &format!(r#"{{"value":{value}}}"#))
}

pub(super) fn is_done(answer: &str) -> bool {
    at(answer, "result.content.0.text") == r#""done""#
}

#[track_caller]
pub(super) fn assert_done(answer: &str) {
    assert!(is_done(answer), "{answer:.2000}");
}

/// A JSON-RPC error, or a tool's.
pub(super) fn is_error(answer: &str) -> bool {
    let answer = parsed(answer);
    answer["error"].is_object() || answer["result"]["isError"] == true
}

/// Why gavel refused a call, or null.
pub(super) fn refusal(answer: &str) -> Value {
    crate::desk::refusal(&parsed(answer)).clone()
}

enum Peer {
    Stdio(Client),
    Http(Gateway),
}

pub(super) struct Rig {
    peer: Peer,
    pub(super) route: Route,
    pub(super) server: Server,
    pub(super) site: Site,
    pub(super) runtime: Runtime,
    /// What came before the last answer.
    pub(super) passed: Vec<String>,
    /// Over HTTP, the caller's token and session.
    pub(super) caller: (&'static str, Option<String>),
    log: String,
    last_id: u32,
}

impl Rig {
    pub(super) fn start(route: Route, setup: Setup) -> Self {
        Self::before(Server::start(route.link, route.server, setup.tools), route, setup)
    }

    /// In front of a server that has its script already.
    pub(super) fn before(server: Server, route: Route, setup: Setup) -> Self {
        println!("{route:?}");
        let site = Site(Desk::new(setup.policy));
        let mut config = "policies = ['a.policy']\nstore = 'gavel.db'\n".to_owned();
        if matches!(route.front, Stdio | Http) {
            config += &server.table("t");
        }
        config += setup.config;
        if route.front == Http {
            config += &format!("\n[http]\nlisten = '127.0.0.1:0'\n{}", setup.http);
        }
        site.write("gavel.toml", &config);

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let program: Vec<_> = server.command.iter().map(String::as_str).collect();
        let url = server.web.as_ref().map(|web| format!("--url {}", web.url())).unwrap_or_default();
        let stdio = |words: &str, program| {
            Peer::Stdio(Client::start(site.0.command(words, program), route.client).greeted())
        };
        let peer = match route.front {
            Observe => stdio(&format!("wrap --name t --observe {url}"), &program),
            Enforce => stdio(&format!("wrap --name t --config gavel.toml {url}"), &program),
            Stdio => stdio("serve", &[]),
            Http => Peer::Http(runtime.block_on(site.start())),
        };
        let (passed, caller, log) = Default::default();
        let mut rig =
            Self { peer, route, server, site, runtime, passed, caller, log, last_id: 1000 };
        if route.front == Http {
            rig.sign_in(if setup.http.contains(TOKENS) { ANA } else { "" });
        }
        rig
    }

    /// Goes on with this token, in a new session if the era has them.
    pub(super) fn sign_in(&mut self, token: &'static str) {
        let open = || self.runtime.block_on(self.gateway().open_session(token));
        self.caller = (token, (self.route.client == Session).then(open));
    }

    pub(super) fn client(&mut self) -> &mut Client {
        let Peer::Stdio(client) = &mut self.peer else { panic!("not on stdio") };
        client
    }

    pub(super) fn gateway(&self) -> &Gateway {
        let Peer::Http(gateway) = &self.peer else { panic!("not on HTTP") };
        gateway
    }

    pub(super) fn process(&mut self) -> &mut std::process::Child {
        match &mut self.peer {
            Peer::Stdio(client) => &mut client.gavel,
            Peer::Http(gateway) => &mut gateway.child,
        }
    }

    /// Fills in a new `$ID`, the `$ERA` keys of `_meta`, and the prefixes `$t__` and `$gavel://t/`.
    pub(super) fn fill(&mut self, message: &str) -> String {
        self.last_id += 1;
        let message = message.replace("$ID", &self.last_id.to_string());
        let keys = if self.route.client == Stateless { ERA_KEYS } else { "" };
        self.prefixed(&message.replace("$ERA", keys))
    }

    pub(super) fn prefixed(&self, text: &str) -> String {
        let has_prefix = matches!(self.route.front, Stdio | Http);
        ["t__", "gavel://t/"].iter().fold(text.to_owned(), |text, prefix| {
            text.replace(&format!("${prefix}"), if has_prefix { prefix } else { "" })
        })
    }

    /// Writes a message on stdio, and returns its id.
    pub(super) fn send(&mut self, message: &str) -> String {
        let line = inflated(&self.fill(message)) + "\n";
        self.client().write_bytes(line.as_bytes());
        self.last_id.to_string()
    }

    /// The next line on stdio.
    pub(super) fn next(&mut self) -> String {
        String::from_utf8(self.client().next_line()).unwrap()
    }

    /// Returns the answer that has the request's id.
    pub(super) fn ask(&mut self, request: &str) -> String {
        let mut posted = None;
        if self.route.front == Http {
            posted = Some(self.post(request).into_iter());
        } else {
            self.send(request);
        }
        self.passed.clear();
        loop {
            let message = match &mut posted {
                Some(all) => all.next().unwrap_or_else(|| panic!("no answer: {:?}", self.passed)),
                None => self.next(),
            };
            if at(&message, "id") == self.last_id.to_string() {
                return message;
            }
            self.passed.push(message);
        }
    }

    /// The messages of the response.
    fn post(&mut self, message: &str) -> Vec<String> {
        let (message, gateway) = (self.fill(message), self.gateway());
        let request = match &self.caller {
            (token, Some(session)) => gateway.in_session(Method::POST, token, session),
            (token, None) => stateless_headers(&message)
                .fold(gateway.request(Method::POST, token), |it, (name, value)| {
                    it.header(name, value)
                }),
        };
        let request = request.header("content-type", "application/json").body(inflated(&message));
        self.runtime.block_on(async {
            let response = request.send().await.unwrap();
            let kind = response.headers().get("content-type").cloned();
            let body = response.text().await.unwrap();
            if kind.is_none_or(|it| it != "text/event-stream") {
                return vec![body];
            }
            let data = |event: &str| {
                Vec::from_iter(event.lines().filter_map(|it| it.strip_prefix("data:"))).join("\n")
            };
            body.split("\n\n").map(data).filter(|it| !it.trim().is_empty()).collect()
        })
    }

    /// One field of each item of a list, such as `tools`.
    #[track_caller]
    pub(super) fn listed(&mut self, list: &str, field: &str) -> Vec<String> {
        let answer = parsed(&self.ask(&request(&format!("{list}/list"), "")));
        let items = answer["result"][list].as_array().unwrap_or_else(|| panic!("{answer}"));
        items.iter().map(|item| item[field].as_str().unwrap_or_default().to_owned()).collect()
    }

    /// Standard error so far.
    pub(super) fn log(&mut self) -> &str {
        match &self.peer {
            Peer::Stdio(client) => self.log.extend(client.log_lines.try_iter()),
            Peer::Http(gateway) => self.log = gateway.log(),
        }
        &self.log
    }

    /// Waits for a line that holds all the words.
    #[track_caller]
    pub(super) fn logs(&mut self, words: &[&str]) {
        println!("awaiting {words:?} in the log");
        eventually(|| has_line(self.log(), words));
    }

    /// Runs another command in the same folder, and returns its status and output.
    pub(super) fn run(&self, arguments: &str) -> (Option<i32>, String) {
        let (status, out, log) = self.site.0.run(arguments, &[]);
        (status, out + &log)
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if self.route.front != Http {
            let _ = self.process().kill();
            let _ = self.process().wait();
            println!("{}", self.log());
        }
    }
}

/// The headers by which a request of 2026-07-28 mirrors its body.
pub(super) fn stateless_headers(message: &str) -> impl Iterator<Item = (&'static str, &str)> {
    let mirrored =
        [("mcp-method", "method"), ("mcp-name", "params.name"), ("mcp-name", "params.uri")];
    let headers =
        mirrored.into_iter().map(|(name, path)| (name, at(message, path).trim_matches('"')));
    headers.filter(|(_, value)| !value.is_empty()).chain([("mcp-protocol-version", "2026-07-28")])
}
