//! Against a token endpoint on loopback.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpListener,
    pin::pin,
    sync::mpsc::{self, Receiver, Sender},
    task::{Context, Waker},
    time::{Duration, SystemTime},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::*;
use crate::Caller;

/// Answers each request with the next reply, and waits for one if none is queued.
struct Server {
    url: String,
    replies: Sender<String>,
    requests: Receiver<String>,
}

impl Server {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/token", listener.local_addr().unwrap());
        let ((replies, queued), (seen, requests)) = (mpsc::channel::<String>(), mpsc::channel());
        thread::spawn(move || {
            for reply in queued {
                let (mut stream, mut request) =
                    (BufReader::new(listener.accept().unwrap().0), String::new());
                while stream.read_line(&mut request).unwrap() > 2 {}
                let length = request.lines().find_map(|it| it.strip_prefix("content-length: "));
                let length = length.unwrap().parse().unwrap();
                stream.by_ref().take(length).read_to_string(&mut request).unwrap();
                seen.send(request).unwrap();
                // The client hangs up on a body that is too large.
                let _ = stream.get_mut().write_all(reply.as_bytes());
            }
        });
        Self { url, replies, requests }
    }

    fn reply(&self, status: &str, body: impl ToString) {
        let (body, head) = (body.to_string(), format!("HTTP/1.1 {status}\r\nconnection: close"));
        self.replies
            .send(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()))
            .unwrap();
    }

    fn grant(&self, token: &str) {
        self.reply("200 OK", with(json!({"access_token": token})));
    }

    fn client(&self) -> ClientCredentials {
        let client = ClientCredentials::new(&self.url, "my:app", "SECRET +é").unwrap();
        ClientCredentials { clock: Clock::manual(SystemTime::now()), ..client }
    }
}

fn with(fields: Value) -> Value {
    let mut grant = json!({"access_token": "SECRET", "token_type": "bearer", "expires_in": 600});
    grant.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    grant
}

async fn ask(client: &ClientCredentials, scopes: &[&str]) -> Result<String, String> {
    let scopes: Vec<_> = scopes.iter().map(ToString::to_string).collect();
    let token = client.token(CredentialRequest::new("crm", &scopes, &Caller::new())).await;
    token.map(|token| token.expose().into()).map_err(|error| format!("{error} {error:?}"))
}

#[tokio::test]
async fn the_request_follows_the_rfc() {
    let server = Server::start();
    let client = server.client().audience("a&b=c").resource("https://api.example/");
    server.grant("one");
    assert_eq!(ask(&client, &["write", "read"]).await.unwrap(), "one");
    let request = server.requests.recv().unwrap();
    let basic = BASE64_STANDARD.encode("my%3Aapp:SECRET+%2B%C3%A9");
    assert!(request.starts_with("POST /token "), "{request}");
    assert!(request.contains(&format!("authorization: Basic {basic}\r\n")), "{request}");
    assert!(request.contains("content-type: application/x-www-form-urlencoded"), "{request}");
    assert_eq!(
        request.lines().last().unwrap(),
        "grant_type=client_credentials&scope=read+write&audience=a%26b%3Dc\
         &resource=https%3A%2F%2Fapi.example%2F"
    );
    assert_eq!(format!("{client:?}"), "ClientCredentials { .. }");
}

#[tokio::test]
async fn a_token_is_kept_for_its_set_of_scopes() {
    let server = Server::start();
    let client = server.client();
    ["both", "one", "none"].into_iter().for_each(|token| server.grant(token));
    let sets =
        [(&["a", "b"][..], "both"), (&["a"], "one"), (&["b", "a", "b"], "both"), (&[], "none")];
    for (scopes, token) in sets {
        assert_eq!(ask(&client, scopes).await.unwrap(), token);
    }
    assert!(server.requests.try_iter().last().unwrap().ends_with("=client_credentials"));
}

#[tokio::test]
async fn a_token_is_renewed_shortly_before_it_expires() {
    let lives = [(json!(600), 540), (json!("20"), 10), (json!(null), 30), (json!(1e15), 3600)];
    for (expires_in, kept) in lives {
        let server = Server::start();
        let client = server.client();
        server.reply("200 OK", with(json!({"access_token": "old", "expires_in": expires_in})));
        ["new", "newer"].into_iter().for_each(|token| server.grant(token));
        for (seconds, token) in [(0, "old"), (kept - 1, "old"), (1, "new")] {
            client.clock.advance(Duration::from_secs(seconds));
            assert_eq!(ask(&client, &[]).await.unwrap(), token, "{expires_in}");
        }
        client.clock.set(SystemTime::UNIX_EPOCH);
        assert_eq!(ask(&client, &[]).await.unwrap(), "newer");
    }
}

#[tokio::test]
async fn concurrent_calls_share_a_request_even_if_the_first_gives_up() {
    let server = Server::start();
    let (client, mut idle) = (server.client(), Context::from_waker(Waker::noop()));
    assert!(pin!(ask(&client, &["a"])).poll(&mut idle).is_pending());
    let mut calls: Vec<_> = (0..20).map(|_| Box::pin(ask(&client, &["a"]))).collect();
    assert!(calls.iter_mut().all(|call| call.as_mut().poll(&mut idle).is_pending()));
    server.grant("shared");
    for call in calls {
        assert_eq!(call.await.unwrap(), "shared");
    }
    assert_eq!(server.requests.try_iter().count(), 1);
}

#[tokio::test]
async fn a_bad_answer_is_an_error_that_quotes_none_of_it_and_is_not_kept() {
    let (server, elsewhere) = (Server::start(), Server::start());
    let (client, redirect) = (server.client(), format!("302 Found\r\nlocation: {}", elsewhere.url));
    elsewhere.grant("redirected");
    for (status, body, cause) in [
        ("401 No", json!({"error": "invalid_client", "why": "SECRET"}), "401 (invalid_client)"),
        ("400 SECRET", json!({"error": "SECRET"}), "status 400"),
        (&redirect, with(json!({})), "status 302"),
        ("SECRET", json!("SECRET"), "the HTTP exchange failed"),
        ("200 OK", json!("SECRET"), "`access_token`"),
        ("200 OK", with(json!({"access_token": "SECRET\r\nx: y"})), "`access_token`"),
        ("200 OK", with(json!({"access_token": ""})), "`access_token`"),
        ("200 OK", with(json!({"token_type": "SECRET"})), "`token_type`"),
        ("200 OK", with(json!({"expires_in": "SECRET"})), "`expires_in`"),
        ("200 OK", with(json!({"expires_in": -1})), "`expires_in`"),
        ("200 OK", with(json!({"scope": "read writer SECRET"})), "the scope `write`"),
        ("200 OK", with(json!({"scope": ["SECRET"]})), "`scope`"),
        ("200 OK", with(json!({"padding": "SECRET".repeat(11_000)})), "64 KiB"),
    ] {
        server.reply(status, body);
        let error = ask(&client, &["read", "write"]).await.unwrap_err();
        assert!(error.contains(cause) && !error.contains("SECRET"), "{cause}: {error}");
    }
    assert!(elsewhere.requests.try_recv().is_err());
    server.reply("200 OK", with(json!({"access_token": "wide", "scope": "admin write read"})));
    assert_eq!(ask(&client, &["read", "write"]).await.unwrap(), "wide");
}

#[tokio::test]
async fn an_exchanged_token_is_kept_for_the_token_it_was_given_for_until_it_is_rejected() {
    let server = Server::start();
    let exchange = TokenExchange::new(server.client());
    ["one", "two", "three", "carol"].into_iter().for_each(|token| server.grant(token));
    let ask = async |token: Option<&str>| {
        let caller = Caller::new().user("same");
        let caller = token.into_iter().map(Token::new).fold(caller, Caller::access_token);
        exchange.token(CredentialRequest::new("crm", &["read".into()], &caller)).await
    };
    assert!(ask(None).await.unwrap_err().to_string().contains("no token"));
    for (subject, issued) in [("ana", "one"), ("bob", "two"), ("ana", "one")] {
        assert_eq!(ask(Some(subject)).await.unwrap().expose(), issued);
    }
    ask(Some("ana")).await.unwrap().reject();
    assert_eq!(ask(Some("ana")).await.unwrap().expose(), "three");
    assert!(ask(Some("carol")).await.unwrap_err().to_string().contains("own token back"));
}

#[tokio::test]
async fn bad_settings_are_refused_before_anything_is_sent() {
    let server = Server::start();
    for scope in ["read admin", "", "é", "a\"b"] {
        assert!(ask(&server.client(), &[scope]).await.unwrap_err().contains("not an OAuth scope"));
    }
    for (url, id, secret) in [
        ("http://id.example/SECRET", "app", "SECRET"),
        ("https://app:SECRET@id.example", "app", "SECRET"),
        (&server.url, "", "SECRET"),
        (&server.url, "app", ""),
    ] {
        let error = ClientCredentials::new(url, id, secret).unwrap_err();
        assert!(!format!("{error:?}").contains("SECRET"));
    }
}

#[test]
fn a_full_cache_drops_its_stalest_token_and_never_a_request_under_way() {
    let cache = Cache::new(MAX_SLOTS);
    let scopes = |n: usize| Key::new(Scopes::new(&[n.to_string()]).unwrap(), None);
    for n in 0..MAX_SLOTS {
        assert!(matches!(cache.look_up(&scopes(n), 0), Ok(Lookup::Missing(_))));
    }
    assert!(cache.look_up(&scopes(MAX_SLOTS), 0).is_err());
    for (n, seconds) in [(0, 9), (1, 5)] {
        let (token, reusable_for) = (Token::new("t"), Duration::from_secs(seconds));
        cache.settle(&scopes(n), 0, Ok(grant::Grant { token, reusable_for }));
    }
    assert!(matches!(cache.look_up(&scopes(MAX_SLOTS), 0), Ok(Lookup::Missing(_))));
    assert!(matches!(cache.look_up(&scopes(0), 0), Ok(Lookup::Fresh(_))));
    assert!(matches!(cache.look_up(&scopes(1), 0), Ok(Lookup::Missing(_))));
}
