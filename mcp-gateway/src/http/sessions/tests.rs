use std::time::Duration;

use axum::{body::Body, http::Request};
use policy_guard::Caller;
use rmcp::{ServerHandler, transport::StreamableHttpService};
use serde_json::json;

use super::*;

fn user(number: usize) -> Principal {
    Caller::new().user(number.to_string()).principal()
}

#[test]
fn seats_are_bounded_and_given_back() {
    let sessions = Sessions::default();
    let seat = |number| sessions.seat(&user(number));
    let mut seats: Vec<_> = (0..MAX_IN_ALL).map(|it| seat(it / MAX_FOR_ONE).unwrap()).collect();
    assert_eq!(seat(0).err(), Some(Full::ForOne));
    assert_eq!(seat(99).err(), Some(Full::ForAll));
    seats.swap_remove(0);
    assert!(seat(0).is_ok());
    seats.clear();
    let counts = lock(&sessions.counts);
    assert_eq!((counts.all, counts.each.len()), (0, 0));
}

#[tokio::test]
async fn an_idle_session_leaves_nothing_behind() {
    struct Idle;
    impl ServerHandler for Idle {}

    let mut sessions = Sessions::default();
    sessions.local.session_config.keep_alive = Some(Duration::from_millis(50));
    let sessions = Arc::new(sessions);
    let service =
        StreamableHttpService::new(|| Ok(Idle), View::new(&sessions, user(0)), <_>::default());
    let client = json!({"name": "test", "version": "1"});
    let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    let message = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
    let request = Request::post("http://localhost/mcp")
        .header("accept", "application/json, text/event-stream")
        .header("content-type", "application/json");
    let response = service.handle(request.body(Body::from(message.to_string())).unwrap()).await;
    assert!(response.headers().contains_key("mcp-session-id"));

    let emptied = async {
        while lock(&sessions.counts).all > 0 {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), emptied).await.unwrap();
    assert!(lock(&sessions.seats).is_empty() && sessions.local.sessions.read().await.is_empty());
}
