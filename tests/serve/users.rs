//! Two users of one gateway over HTTP: nothing of one reaches the other.

use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};

use super::http_site::{ANA, BO, Gateway, Site, TOKENS, answer, call, eventually, message, status};
use super::rig::{
    HEAD, RELOADED, UPDATED, capable_hello, capable_meta, data, is_running, upstream,
};

fn configure(site: &Site, kind: &str, keys: &str, tokens: &str) {
    let http = format!("[http]\nlisten = '127.0.0.1:0'\n{tokens}");
    site.write(
        "gavel.toml",
        &format!("{HEAD}store = 'gavel.db'\n{}{http}", upstream("t", kind, keys)),
    );
}

async fn start(kind: &str, keys: &str) -> (Site, Gateway) {
    let site = Site::new("");
    configure(&site, kind, keys, TOKENS);
    let gateway = site.start().await;
    (site, gateway)
}

/// A stream of events, read as they come.
struct Events(Response, String);

impl Events {
    async fn of(request: RequestBuilder) -> Self {
        Self(request.send().await.unwrap().error_for_status().unwrap(), String::new())
    }

    async fn next(&mut self) -> Value {
        loop {
            while let Some(end) = self.1.find('\n') {
                let line: String = self.1.drain(..=end).collect();
                if let Some(Ok(message)) = line.strip_prefix("data:").map(serde_json::from_str) {
                    return message;
                }
            }
            self.1 += std::str::from_utf8(&self.0.chunk().await.unwrap().unwrap()).unwrap();
        }
    }
}

/// A client that can be asked anything. Without a session it is of the newer era.
struct User<'g>(&'g Gateway, &'static str, Option<String>);

impl<'g> User<'g> {
    async fn in_session(gateway: &'g Gateway, token: &'static str) -> Self {
        let hello =
            gateway.request(Method::POST, token).json(&message("initialize", capable_hello()));
        let response = hello.send().await.unwrap();
        let id = response.headers()["mcp-session-id"].to_str().unwrap().to_owned();
        let user = Self(gateway, token, Some(id));
        user.tell(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })).await;
        user
    }

    fn http(&self, method: Method) -> RequestBuilder {
        self.0.in_session(method, self.1, self.2.as_ref().unwrap())
    }

    fn post(&self, mut message: Value) -> RequestBuilder {
        if self.2.is_some() {
            return self.http(Method::POST).json(&message);
        }
        let params = &mut message["params"];
        for (key, value) in capable_meta().as_object().unwrap() {
            params["_meta"][key] = value.clone();
        }
        let mut request =
            self.0.request(Method::POST, self.1).header("mcp-protocol-version", "2026-07-28");
        if let Some(name) = params["name"].as_str().or(params["taskId"].as_str()) {
            request = request.header("mcp-name", name);
        }
        request.header("mcp-method", message["method"].as_str().unwrap()).json(&message)
    }

    async fn tell(&self, message: Value) {
        assert_eq!(status(self.post(message)).await, 202);
    }

    async fn ask(&self, message: Value) -> Value {
        answer(self.post(message).send().await.unwrap()).await
    }

    async fn pid(&self) -> Option<u64> {
        self.ask(call("whoami", json!(0))).await["result"]["structuredContent"]["pid"].as_u64()
    }

    async fn new_task(&self, value: Value) -> Value {
        let created = self.ask(call("task", value)).await;
        assert!(created["result"]["taskId"].is_string(), "{created}");
        created["result"]["taskId"].clone()
    }

    /// The task's result, or null if it is refused.
    async fn task(&self, id: &Value) -> Value {
        let answer = self.ask(message("tasks/get", json!({ "taskId": id }))).await;
        answer["result"]["result"]["structuredContent"].clone()
    }
}

#[tokio::test]
async fn progress_and_updates_reach_only_who_asked() {
    let (_site, gateway) = start("session", "").await;
    let (ana, bo) = (User::in_session(&gateway, ANA).await, User(&gateway, BO, None));
    let mut anas = Events::of(ana.http(Method::GET)).await;
    ana.ask(message("resources/subscribe", json!({ "uri": "gavel://t/ana" }))).await;
    let filter = json!({ "notifications": { "resourceSubscriptions": ["gavel://t/bo"] } });
    let mut bos = Events::of(bo.post(message("subscriptions/listen", filter))).await;
    assert_eq!(bos.next().await["method"], "notifications/subscriptions/acknowledged");
    eventually(async || {
        ana.ask(call("seen", json!(0))).await.to_string().contains(r#""uri":"bo""#)
    })
    .await;

    let count = async |user: &User<'_>, steps: u64| {
        let mut call = call("count", json!(steps));
        call["params"]["_meta"] = json!({ "progressToken": "same" });
        let mut events = Events::of(user.post(call)).await;
        for step in 0..steps {
            let progress = events.next().await["params"].clone();
            assert_eq!(
                (progress["progress"].as_f64(), &progress["progressToken"]),
                (Some(step as f64), &json!("same"))
            );
        }
        assert_eq!(data(&events.next().await)["arguments"]["value"], steps);
    };
    tokio::join!(count(&ana, 20), count(&bo, 30));
    for (tool, value) in [("log", "x"), ("touch", "bo"), ("touch", "ana"), ("touch", "bo")] {
        ana.ask(call(tool, json!(value))).await;
    }
    for (event, uri) in
        [(anas.next().await, "ana"), (bos.next().await, "bo"), (bos.next().await, "bo")]
    {
        assert_eq!(
            (&event["method"], &event["params"]["uri"]),
            (&json!(UPDATED), &json!(format!("gavel://t/{uri}")))
        );
    }
}

#[tokio::test]
async fn a_sessions_own_server_asks_only_its_client_and_ends_with_it() {
    let (_site, gateway) = start("both", "per_session = true\nmax_sessions = 2").await;
    let (ana, bo) = (User::in_session(&gateway, ANA).await, User::in_session(&gateway, BO).await);
    let pids = (ana.pid().await.unwrap(), bo.pid().await.unwrap());
    assert_ne!(pids.0, pids.1);
    let mut bos = Events::of(bo.http(Method::GET)).await;
    let form = json!({ "message": "?", "requestedSchema": { "type": "object", "properties": {} } });
    let sample =
        json!({ "role": "assistant", "model": "m", "content": { "type": "text", "text": "hi" } });
    for (method, params, result) in [
        ("roots/list", json!({}), json!({ "roots": [] })),
        ("elicitation/create", form, json!({ "action": "decline" })),
        ("sampling/createMessage", json!({ "messages": [], "maxTokens": 1 }), sample),
    ] {
        let request = json!({ "method": method, "params": params });
        let mut events = Events::of(ana.post(call("request", request))).await;
        let question = events.next().await;
        assert_eq!(question["method"], method);
        ana.tell(json!({ "jsonrpc": "2.0", "id": question["id"], "result": result })).await;
        assert_eq!(data(&events.next().await), &result);
    }
    ana.ask(call("log", json!("ana's"))).await;
    bo.ask(call("log", json!("bo's"))).await;
    assert_eq!(bos.next().await["params"]["data"], "bo's");

    let third = User(&gateway, ANA, None);
    let crowded = third.ask(call("echo", json!(0))).await;
    assert!(crowded.to_string().contains("max_sessions"), "{crowded}");
    assert!(status(ana.http(Method::DELETE)).await < 300);
    eventually(async || !is_running(pids.0) && third.pid().await.is_some()).await;
    // Without sessions, a principal keeps its server from one request to the next.
    assert_eq!(third.pid().await.unwrap(), third.pid().await.unwrap());
    assert_eq!(bo.pid().await, Some(pids.1));
}

#[tokio::test]
async fn a_task_is_its_owners_across_a_reload_and_nobodys_after_a_restart() {
    for keys in ["", "per_session = true"] {
        let keys = format!("{keys}\n[tools.'t.task']\nredact = ['cost']");
        let (site, gateway) = start("stateless", &keys).await;
        let (ana, bo) = (User(&gateway, ANA, None), User(&gateway, BO, None));
        let first = ana.new_task(json!({ "of": "ana", "cost": 1 })).await;
        configure(&site, "stateless", &format!("{keys}\ntimeout = '1m'"), TOKENS);
        gateway.logs(RELOADED).await;
        assert_eq!(ana.task(&first).await, json!({ "of": "ana" }));
        for method in ["tasks/get", "tasks/cancel"] {
            let refused = bo.ask(message(method, json!({ "taskId": first }))).await;
            assert_eq!(refused["error"]["data"]["status"], "invalid", "{refused}");
        }

        ana.ask(call("die", json!(0))).await;
        eventually(async || ana.pid().await.is_some()).await;
        // The new process uses the first task's id again.
        let second = bo.new_task(json!({ "of": "bo" })).await;
        ana.new_task(json!({ "of": "ana again" })).await;
        assert_eq!((ana.task(&first).await, ana.task(&second).await), (Value::Null, Value::Null));
        assert_eq!(bo.task(&second).await, json!({ "of": "bo" }));
    }
}

#[tokio::test]
async fn a_withdrawn_token_is_refused_and_the_others_keep_their_sessions() {
    let (site, gateway) = start("both", "per_session = true").await;
    let (ana, bo) = (User::in_session(&gateway, ANA).await, User::in_session(&gateway, BO).await);
    let before = ana.pid().await.unwrap();
    let tokens: Vec<_> = TOKENS.lines().filter(|line| !line.contains("BO")).collect();
    configure(&site, "both", "per_session = true", &tokens.join("\n"));
    eventually(async || status(bo.post(call("echo", json!(0)))).await == 401).await;
    assert_eq!(ana.pid().await, Some(before));
}
