//! `gavel serve` on a free loopback port, and a client that writes its own HTTP.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};

use crate::desk::client::patience;
use crate::desk::{Desk, GAVEL, fixture};

pub(crate) const SECRET: &str = "a secret of more than thirty-two bytes";
pub(crate) const ANA: &str = "token-of-ana";
pub(crate) const BO: &str = "token-of-bo";
pub(crate) const CY: &str = "token-of-cy";

/// Ana and Bo share a tenant.
pub(crate) const TOKENS: &str = r#"
[auth]
tokens = [
    { env = "ANA", user = "ana", tenant = "acme", roles = ["dev"] },
    { env = "BO", user = "bo", tenant = "acme" },
    { env = "CY", user = "cy", tenant = "zeta" },
]
"#;

pub(crate) async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    let polling = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::time::timeout(patience(), polling).await.expect("it never held");
}

/// A folder with a configuration, a policy and a store.
pub(crate) struct Site(pub(crate) Desk);

impl Site {
    /// `settings` continue the table `[http]`.
    pub(crate) fn new(settings: &str) -> Self {
        let site = Self(Desk::new("allow t.*"));
        site.configure(settings);
        site
    }

    pub(crate) fn configure(&self, settings: &str) {
        let fixture = json!(fixture());
        let head = "policies = ['a.policy']\nstore = 'gavel.db'";
        let upstream = format!("[upstreams.t]\ncommand = [{fixture}, 'both']");
        let http = format!("[http]\nlisten = '127.0.0.1:0'\n{settings}");
        self.write("gavel.toml", &format!("{head}\n{upstream}\n{http}"));
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path("new"), text).unwrap();
        std::fs::rename(self.path("new"), self.path(name)).unwrap();
    }

    fn spawn(&self, more: impl FnOnce(&mut Command) -> &mut Command) -> Gateway {
        let mut child = more(Command::new(GAVEL).args(["serve", "--config", "gavel.toml"]))
            .current_dir(self.0.0.path())
            .env_remove("GAVEL_STORE")
            .envs([("ANA", ANA), ("BO", BO), ("CY", CY), ("SECRET", SECRET), ("EMPTY", "")])
            .envs(["ana", "fay", "gus", "hal"].map(|user| {
                (format!("CONSOLE_{}", user.to_uppercase()), format!("console secret of {user}"))
            }))
            .stdin(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let log = Arc::<Mutex<String>>::default();
        let (lines, kept) = (BufReader::new(child.stderr.take().unwrap()).lines(), log.clone());
        std::thread::spawn(move || {
            lines.map_while(Result::ok).for_each(|line| *kept.lock().unwrap() += &(line + "\n"));
        });
        #[allow(deprecated, reason = "the provider that gavel uses")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = reqwest::Client::builder().no_proxy().timeout(patience()).build().unwrap();
        Gateway { child, log, client, base: String::new() }
    }

    pub(crate) async fn start(&self) -> Gateway {
        self.start_with(|command| command).await
    }

    pub(crate) async fn start_with(
        &self,
        more: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Gateway {
        let mut gateway = self.spawn(more);
        gateway.logs("listening on ").await;
        let log = gateway.log();
        let url = log.split_once("listening on ").unwrap().1;
        gateway.base = url.split_once("/mcp").unwrap().0.to_owned();
        gateway
    }

    pub(crate) async fn assert_will_not_start(&self, cause: &str) {
        let mut gateway = self.spawn(|command| command);
        gateway.logs(cause).await;
        assert_eq!(gateway.exit_code().await, Some(2));
        assert!(!gateway.log().contains(ANA), "{}", gateway.log());
    }
}

pub(crate) struct Gateway {
    pub(crate) child: Child,
    pub(crate) base: String,
    log: Arc<Mutex<String>>,
    pub(crate) client: reqwest::Client,
}

impl Drop for Gateway {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        println!("{}", self.log());
    }
}

pub(crate) fn message(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

pub(crate) fn call(tool: &str, value: Value) -> Value {
    message("tools/call", json!({"name": format!("t__{tool}"), "arguments": {"value": value}}))
}

pub(crate) async fn status(request: RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

/// The last message of a response, which is JSON or a stream of events.
pub(crate) async fn answer(response: Response) -> Value {
    let text = response.text().await.unwrap();
    let last = text.lines().rev().find_map(|line| line.strip_prefix("data:")).unwrap_or(&text);
    serde_json::from_str(last).unwrap_or_else(|_| panic!("not an answer: {text}"))
}

impl Gateway {
    pub(crate) fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    pub(crate) async fn logs(&self, text: &str) {
        eventually(async || self.log().contains(text)).await;
    }

    pub(crate) async fn exit_code(&mut self) -> Option<i32> {
        eventually(async || self.child.try_wait().unwrap().is_some()).await;
        self.child.wait().unwrap().code()
    }

    pub(crate) fn get(&self, path: &str) -> RequestBuilder {
        self.client.get(format!("{}{path}", self.base))
    }

    /// An empty token sends no Authorization header.
    pub(crate) fn request(&self, method: Method, token: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("{}/mcp", self.base));
        let request = request.header("accept", "application/json, text/event-stream");
        if token.is_empty() { request } else { request.bearer_auth(token) }
    }

    /// A request of 2026-07-28.
    pub(crate) fn stateless(&self, token: &str, mut message: Value) -> RequestBuilder {
        message["params"]["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
            "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
        });
        let request = self.request(Method::POST, token).json(&message);
        let request = request
            .header("mcp-protocol-version", "2026-07-28")
            .header("mcp-method", message["method"].as_str().unwrap());
        message["params"]["name"]
            .as_str()
            .iter()
            .fold(request, |it, name| it.header("mcp-name", *name))
    }

    pub(crate) fn echo(&self, token: &str) -> RequestBuilder {
        self.stateless(token, call("echo", json!(1)))
    }

    pub(crate) fn in_session(&self, method: Method, token: &str, id: &str) -> RequestBuilder {
        let request = self.request(method, token).header("mcp-session-id", id);
        request.header("mcp-protocol-version", "2025-11-25")
    }

    pub(crate) async fn open_session(&self, token: &str) -> String {
        let client = json!({"name": "test", "version": "1"});
        let params =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
        let request = self.request(Method::POST, token).json(&message("initialize", params));
        let response = request.send().await.unwrap().error_for_status().unwrap();
        let id = response.headers()["mcp-session-id"].to_str().unwrap().to_owned();
        assert_eq!(answer(response).await["result"]["protocolVersion"], "2025-11-25");
        let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
        assert_eq!(status(self.in_session(Method::POST, token, &id).json(&ready)).await, 202);
        id
    }

    /// The tools that the upstream was asked to run. It must never have seen `token`.
    pub(crate) async fn calls_upstream(&self, token: &str) -> Vec<String> {
        let response = self.stateless(token, call("seen", json!(0))).send().await.unwrap();
        let answer = answer(response).await;
        assert!(token.is_empty() || !answer.to_string().contains(token));
        let seen = answer["result"]["structuredContent"]["seen"].as_array();
        let seen = seen.unwrap_or_else(|| panic!("{answer}")).iter();
        let names = seen.filter_map(|message| message["params"]["name"].as_str());
        names.filter(|name| *name != "seen").map(str::to_owned).collect()
    }
}
