//! What is refused over HTTP whoever sends it, and how the server reports and stops.

use reqwest::Method;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::http_site::{Gateway, Site, answer, call, eventually, status};

/// Sends a request that may be unfinished, and returns the start of the answer.
async fn raw(gateway: &Gateway, rest: &str) -> String {
    let address = gateway.base.strip_prefix("http://").unwrap();
    let mut stream = tokio::net::TcpStream::connect(address).await.unwrap();
    let request = format!("POST /mcp HTTP/1.1\r\nHost: {address}\r\n{rest}");
    stream.write_all(request.as_bytes()).await.unwrap();
    let mut start = [0; 12];
    stream.read_exact(&mut start).await.unwrap();
    String::from_utf8_lossy(&start).into_owned()
}

#[tokio::test]
async fn oversized_bodies_and_batches_reach_no_upstream() {
    let site = Site::new("");
    let gateway = site.start().await;
    let session = gateway.open_session("").await;
    let size = (4 << 20) + 1;
    let declared = format!("Content-Length: {size}\r\n\r\n");
    let chunked = format!("Transfer-Encoding: chunked\r\n\r\n{size:x}\r\n{}", " ".repeat(size));
    assert_eq!(raw(&gateway, &declared).await, "HTTP/1.1 413");
    assert_eq!(raw(&gateway, &chunked).await, "HTTP/1.1 413");

    let echo = call("echo", json!(1));
    for (body, code) in [(format!("[{echo}]"), -32600), (format!("{echo}{echo}"), -32700)] {
        let in_session = gateway.in_session(Method::POST, "", &session).json(&echo);
        for request in [in_session, gateway.echo("")] {
            let response = request.body(body.clone()).send().await.unwrap();
            assert_eq!(response.status(), 400);
            assert_eq!(answer(response).await["error"]["code"], code);
        }
    }
    assert!(gateway.calls_upstream("").await.is_empty());
}

#[tokio::test]
async fn headers_that_disagree_with_the_body_reach_no_upstream() {
    let site = Site::new("");
    let gateway = site.start().await;
    let session = gateway.open_session("").await;
    let echo = call("echo", json!(1));
    let in_session = || gateway.in_session(Method::POST, "", &session).json(&echo);
    for (name, value) in
        [("mcp-method", "tools/list"), ("mcp-name", "t__log"), ("mcp-param-value", "=?base64?!?=")]
    {
        let mut replaced = reqwest::header::HeaderMap::new();
        replaced.insert(name, value.parse().unwrap());
        let doubled = gateway.echo("").header(name, value);
        for request in
            [in_session().header(name, value), gateway.echo("").headers(replaced), doubled]
        {
            let response = request.send().await.unwrap();
            assert_eq!(response.status(), 400, "{name}");
            let answer = answer(response).await;
            assert_eq!((&answer["id"], &answer["error"]["code"]), (&json!(1), &json!(-32020)));
        }
    }
    let agreeing = in_session().header("mcp-method", "tools/call").header("mcp-name", "t__echo");
    assert!(answer(agreeing.send().await.unwrap()).await["result"].is_object());
    assert_eq!(gateway.calls_upstream("").await, ["echo"]);
}

#[tokio::test]
async fn only_known_hosts_and_origins_are_served() {
    let names = "public_url = 'https://mcp.test/mcp'\nhosts = ['inside.test']";
    let site = Site::new(&format!("{names}\norigins = ['https://app.test']"));
    let gateway = site.start().await;
    for (header, value, expected) in [
        ("host", "localhost:1", 200),
        ("host", "[::1]", 200),
        ("host", "MCP.test", 200),
        ("host", "inside.test:8931", 200),
        ("host", "other.test", 403),
        ("host", "localhost.other.test", 403),
        ("host", "other.test@localhost", 403),
        ("origin", "https://app.test", 200),
        ("origin", "https://mcp.test", 200),
        ("origin", &gateway.base, 200),
        ("origin", "http://app.test", 403),
        ("origin", "https://app.test:8443", 403),
        ("origin", "http://localhost:1", 403),
        ("origin", "null", 403),
    ] {
        assert_eq!(status(gateway.echo("").header(header, value)).await, expected, "{value}");
    }
    assert_eq!(gateway.calls_upstream("").await.len(), 7);

    let preflight = gateway.request(Method::OPTIONS, "").header("origin", "https://app.test");
    let preflight = preflight.header("access-control-request-headers", "authorization");
    let response = preflight.send().await.unwrap();
    assert_eq!(response.headers()["access-control-allow-origin"], "https://app.test");
    assert_eq!(response.headers()["access-control-allow-headers"], "authorization");

    site.configure(names);
    let from_app = || gateway.echo("").header("origin", "https://app.test");
    eventually(async || status(from_app()).await == 403).await;
}

#[tokio::test]
async fn an_upstream_that_is_down_degrades_the_health() {
    let site = Site::new("[upstreams.gone]\ncommand = ['./no-such-program']");
    let gateway = site.start().await;
    eventually(async || {
        let response = gateway.get("/health").send().await.unwrap().error_for_status().unwrap();
        answer(response).await == json!({"status": "degraded", "upstreams": 2, "up": 1})
    })
    .await;
}

#[cfg(unix)]
#[tokio::test]
async fn a_stop_ends_streams_and_lets_a_call_finish() {
    let site = Site::new("[tools.'t.hang']\ntimeout = '3s'");
    let mut gateway = site.start().await;
    let session = gateway.open_session("").await;
    let stream = gateway.in_session(Method::GET, "", &session).send().await.unwrap();
    let hang = gateway.in_session(Method::POST, "", &session).json(&call("hang", json!(1)));
    let hang = hang.send().await.unwrap();
    eventually(async || gateway.calls_upstream("").await == ["hang"]).await;

    let kill = std::process::Command::new("kill").arg(gateway.child.id().to_string()).status();
    assert!(kill.unwrap().success());
    stream.text().await.unwrap();
    assert_eq!(answer(hang).await["id"], 1);
    assert_eq!(gateway.exit_code().await, Some(0));
    assert!(!gateway.log().contains("still in flight"));
}
