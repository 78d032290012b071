//! Callers told apart over Streamable HTTP, on loopback.

use std::sync::Arc;

use axum::http::request::Parts;
use mcp_binding::Caller;
use rmcp::transport::{
    StreamableHttpClientTransport, StreamableHttpService,
    streamable_http_client::StreamableHttpClientTransportConfig,
    streamable_http_server::session::local::LocalSessionManager,
};
use serde_json::{Value, json};

use crate::{
    harness::{Client, ERAS, Era, binding},
    server::{OPEN, Recorder},
};

/// Stands in for authentication: the token `user-NAME` is that user's.
async fn authenticate(mut request: axum::extract::Request) -> axum::extract::Request {
    let header = request.headers()["authorization"].to_str().unwrap();
    if let Some(user) = header.strip_prefix("Bearer user-") {
        let caller = Caller::new().user(user);
        request.extensions_mut().insert(caller);
    }
    request
}

async fn serve(policy: &str) -> (String, Recorder) {
    let binding = binding(policy).identity(|context| {
        let http = context.extensions.get::<Parts>().ok_or("not HTTP")?;
        http.extensions.get::<Caller>().cloned().ok_or("bad token")
    });
    let (binding, server) = (binding.build().unwrap(), Recorder::default());
    let inner = server.clone();
    let service = StreamableHttpService::new(
        move || Ok(binding.wrap(inner.clone())),
        Arc::new(LocalSessionManager::default()),
        Default::default(),
    );
    let app = axum::Router::new()
        .route_service("/mcp", service)
        .layer(axum::middleware::map_request(authenticate));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, app).into_future());
    (url, server)
}

async fn connect(era: Era, url: &str, token: &str) -> Client {
    // Built with the workspace, reqwest has TLS and needs a provider. Another test may have set it.
    #[allow(deprecated, reason = "ring is the provider that the workspace builds")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let config = StreamableHttpClientTransportConfig::with_uri(url).auth_header(token);
    Client::connect(era, StreamableHttpClientTransport::from_config(config)).await
}

#[tokio::test]
async fn each_caller_gets_their_own_tools_and_verdicts() {
    let (url, server) = serve("allow s.look\nallow s.wipe where user = ana").await;
    for era in ERAS {
        let ana = connect(era, &url, "user-ana").await;
        let bo = connect(era, &url, "user-bo").await;
        assert_eq!(ana.tools().await, ["wipe", "look"]);
        assert_eq!(bo.tools().await, ["look"]);
        assert_eq!(bo.call("wipe", json!({"id": 2})).await, "denied");
        assert_eq!(ana.call("wipe", json!({"id": 1})).await, Value::Null);
        assert_eq!(server.take(), [r#"wipe {"id":1}"#]);
    }
}

#[tokio::test]
async fn a_failed_identity_is_refused_whatever_the_policy() {
    let (url, server) = serve("default allow").await;
    for era in ERAS {
        let stranger = connect(era, &url, "unknown").await;
        assert_eq!(stranger.call("look", json!({})).await, "denied");
        for (method, params) in [
            ("tools/list", json!({})),
            ("resources/read", json!({"uri": OPEN})),
            ("prompts/get", json!({"name": "open"})),
            ("tasks/get", json!({"taskId": "t1"})),
        ] {
            assert_eq!(stranger.refusal(method, params).await, "denied", "{method}");
        }
        assert_eq!(server.take(), [""; 0]);
    }
}

#[tokio::test]
async fn a_task_answers_only_to_the_caller_who_started_it() {
    for era in ERAS {
        let (url, server) = serve("default allow").await;
        let ana = connect(era, &url, "user-ana").await;
        let bo = connect(era, &url, "user-bo").await;
        ana.call("job", json!({})).await;
        assert_eq!(server.take(), ["job {}"]);
        for method in ["tasks/get", "tasks/update", "tasks/cancel"] {
            let task = |id| json!({"taskId": id, "inputResponses": {}});
            assert_eq!(bo.refusal(method, task("t1")).await, "invalid");
            assert_eq!(ana.refusal(method, task("t2")).await, "invalid");
            ana.result(method, task("t1")).await;
            assert_eq!(server.take(), [method]);
        }
    }
}
