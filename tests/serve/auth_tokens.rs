//! Static tokens, and what belongs to their principals: sessions, streams and a request rate.

use reqwest::Method;
use serde_json::json;

use super::http_site::{ANA, BO, CY, Site, TOKENS, answer, call, eventually, message, status};

#[tokio::test]
async fn only_a_listed_token_in_the_header_is_accepted() {
    let site = Site::new(TOKENS);
    site.write("a.policy", "allow t.* where user = ana and tenant = acme and any roles = dev");
    let gateway = site.start().await;
    for token in ["", "token-of-an", "token-of-anaa", "TOKEN-OF-ANA"] {
        assert_eq!(status(gateway.echo(token)).await, 401, "{token}");
    }
    assert_eq!(status(gateway.echo(ANA).bearer_auth(BO)).await, 401);
    assert_eq!(status(gateway.echo("").basic_auth("ana", Some(ANA))).await, 401);
    assert_eq!(status(gateway.get(&format!("/mcp?access_token={ANA}"))).await, 400);
    assert_eq!(status(gateway.echo(BO)).await, 200);
    assert_eq!(status(gateway.echo(ANA)).await, 200);
    assert_eq!(gateway.calls_upstream(ANA).await, ["echo"]);
    assert!(!gateway.log().contains("token-of"));
}

#[tokio::test]
async fn a_repeated_or_empty_token_stops_the_start() {
    let same = "gavel.toml:11: this token has the same value as an earlier one";
    Site::new(&TOKENS.replace("\"BO\"", "\"ANA\"")).assert_will_not_start(same).await;
    Site::new(&TOKENS.replace("\"BO\"", "\"EMPTY\"")).assert_will_not_start("unset or empty").await;
}

#[tokio::test]
async fn anothers_session_looks_like_none() {
    let site = Site::new(TOKENS);
    let gateway = site.start().await;
    let session = gateway.open_session(ANA).await;
    let ask = async |method: &Method, token, id: &str| {
        let request = gateway.in_session(method.clone(), token, id).json(&call("echo", json!(1)));
        let response = request.send().await.unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    };
    for method in [Method::POST, Method::GET, Method::DELETE] {
        let unknown = ask(&method, BO, "unknown").await;
        assert_eq!(unknown.0, 404);
        assert_eq!(ask(&method, BO, &session).await, unknown);
        assert_eq!(ask(&method, "", &session).await.0, 401);
    }
    assert_eq!(ask(&Method::POST, ANA, &session).await.0, 200);
    assert_eq!(gateway.calls_upstream(ANA).await, ["echo"]);
    assert_eq!(ask(&Method::DELETE, ANA, &session).await.0, 202);
    assert_eq!(ask(&Method::POST, ANA, &session).await.0, 404);
}

#[tokio::test]
async fn a_withdrawn_token_loses_its_streams() {
    let site = Site::new(TOKENS);
    let gateway = site.start().await;
    let session = gateway.open_session(ANA).await;
    let listen =
        message("subscriptions/listen", json!({"notifications": {"toolsListChanged": true}}));
    let mut streams = Vec::new();
    for request in [gateway.in_session(Method::GET, ANA, &session), gateway.stateless(ANA, listen)]
    {
        let stream = request.send().await.unwrap();
        assert_eq!(stream.headers()["content-type"], "text/event-stream");
        streams.push(stream);
    }
    site.configure("[[auth.tokens]]\nenv = 'BO'\nuser = 'bo'");
    for stream in streams {
        stream.text().await.unwrap();
    }
    assert_eq!(status(gateway.echo(ANA)).await, 401);
    assert_eq!(status(gateway.echo(BO)).await, 200);
}

#[tokio::test]
async fn a_tenants_rate_is_shared_by_processes() {
    let site = Site::new(&format!("rate_limit = {{ requests = 4, per = '1h' }}\n{TOKENS}"));
    let gateways = [site.start().await, site.start().await];
    for gateway in &gateways {
        for token in [ANA, BO] {
            assert_eq!(status(gateway.echo("unknown")).await, 401);
            assert_eq!(status(gateway.echo(token)).await, 200);
        }
    }
    for gateway in &gateways {
        let response = gateway.echo(ANA).send().await.unwrap();
        assert_eq!(response.status(), 429);
        let wait: u32 = response.headers()["retry-after"].to_str().unwrap().parse().unwrap();
        assert!((3000..=3600).contains(&wait), "{wait}");
        assert_eq!(gateway.calls_upstream(CY).await, ["echo", "echo"]);
    }
}

#[tokio::test]
async fn a_store_that_is_down_refuses_requests_and_fails_the_health_check() {
    let site = Site::new(&format!("rate_limit = {{ requests = 999, per = '1s' }}\n{TOKENS}"));
    let gateway = site.start().await;
    let health = async || answer(gateway.get("/health").send().await.unwrap()).await;
    eventually(async || health().await == json!({"status": "ok", "upstreams": 1, "up": 1})).await;

    let store = rusqlite::Connection::open(site.path("gavel.db")).unwrap();
    store.execute_batch("ALTER TABLE records RENAME TO hidden").unwrap();
    assert_eq!(status(gateway.echo(ANA)).await, 503);
    eventually(async || status(gateway.get("/health")).await == 503).await;

    store.execute_batch("ALTER TABLE hidden RENAME TO records").unwrap();
    eventually(async || status(gateway.get("/health")).await == 200).await;
    assert!(gateway.calls_upstream(ANA).await.is_empty());
}

#[tokio::test]
async fn a_token_has_its_own_cwd_and_context_over_those_of_every_caller() {
    let own = r#"roles = ["dev"], cwd = "/ana", context = { a = { own = true } }"#;
    let shared = "[context]\nday = 2026-01-02\na = { own = false, shared = 1 }";
    let site = Site::new(&format!("{}{shared}", TOKENS.replace(r#"roles = ["dev"]"#, own)));
    site.write(
        "a.policy",
        r#"allow t.seen
        allow t.echo where cwd = "/ana" and context.a.own = true and context.a.shared = 1
        allow t.echo where user = cy and context.a.own = false and context.day = "2026-01-02""#,
    );
    let gateway = site.start().await;
    for token in [ANA, BO, CY] {
        assert_eq!(status(gateway.echo(token)).await, 200);
    }
    assert_eq!(gateway.calls_upstream(ANA).await, ["echo", "echo"]);
}

#[tokio::test]
async fn a_waiting_call_does_not_outlive_its_token() {
    let waiting = "[channels.default]\nwait = '5m'";
    let site = Site::new(&format!("{TOKENS}{waiting}"));
    site.write("a.policy", "allow t.*\nask t.echo");
    let gateway = site.start().await;
    let withdraw = async {
        gateway.logs("a call waits for approval").await;
        site.configure(&format!("[[auth.tokens]]\nenv = 'BO'\nuser = 'bo'\n{waiting}"));
        eventually(async || {
            status(gateway.stateless(ANA, message("ping", json!({})))).await == 401
        })
        .await;
        let (_, list, _) = site.0.run("approvals list", &[]);
        assert_eq!(
            site.0.run(&format!("approvals approve {}", list.get(..32).unwrap()), &[]).0,
            Some(0)
        );
    };
    let call = async { gateway.echo(ANA).send().await.unwrap().text().await.unwrap() };
    let (said, ()) = tokio::join!(call, withdraw);
    assert!(said.contains("token expired or changed"), "{said}");
    assert!(gateway.calls_upstream(BO).await.is_empty());
}
