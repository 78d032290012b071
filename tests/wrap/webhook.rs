//! A channel's webhook, received on loopback.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, Mac};
use serde_json::{Value, json};

use super::client::eventually;
use super::{Client, Desk, Era, decision, fixture};

const KEY: &str = "zq9-signing-key";

fn start() -> (Desk, TcpListener, Client) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let desk = Desk::new("ask t.echo via ops");
    let url = format!("http://{}/hook", listener.local_addr().unwrap());
    desk.write(
        "gavel.toml",
        &format!("channels.ops.webhook = {{ url = '{url}', secret_env = 'K' }}"),
    );
    let mut wrap =
        desk.command("wrap --name t --config gavel.toml -p a.policy", &[&fixture(), "both"]);
    desk.write("key", "an earlier key");
    wrap.env("K_FILE", "key");
    let client = Client::start(wrap, Era::Session).greeted();
    // So each test also shows that the file is read again.
    desk.write("key", &format!("whsec_{}\n", BASE64_STANDARD.encode(KEY)));
    (desk, listener, client)
}

/// Answers one request with `status`, and returns its headers and body.
fn accept(listener: &TcpListener, status: &str) -> (HashMap<String, String>, String) {
    let mut accepted = None;
    eventually(|| {
        accepted = listener.accept().ok();
        accepted.is_some()
    });
    let (mut stream, _) = accepted.unwrap();
    stream.set_nonblocking(false).unwrap();
    let mut request = BufReader::new(&stream);
    let mut head = request.by_ref().lines().map(Result::unwrap).take_while(|it| !it.is_empty());
    assert_eq!(head.next().unwrap(), "POST /hook HTTP/1.1");
    let field = |line: String| line.split_once(": ").map(|(a, b)| (a.to_owned(), b.to_owned()));
    let headers: HashMap<_, _> = head.filter_map(field).collect();
    let mut body = String::new();
    request.take(headers["content-length"].parse().unwrap()).read_to_string(&mut body).unwrap();
    write!(stream, "HTTP/1.1 {status}\r\ncontent-length: 0\r\nconnection: close\r\n\r\n").unwrap();
    (headers, body)
}

/// The same, but returns its id and body once the signature is checked.
fn receive(listener: &TcpListener, status: &str) -> (String, Value) {
    let (headers, body) = accept(listener, status);
    let signed = format!("{}.{}.{body}", headers["webhook-id"], headers["webhook-timestamp"]);
    let signature =
        BASE64_STANDARD.decode(headers["webhook-signature"].strip_prefix("v1,").unwrap());
    let mac = Hmac::<sha2::Sha256>::new_from_slice(KEY.as_bytes()).unwrap();
    mac.chain_update(signed).verify_slice(&signature.unwrap()).unwrap();
    (headers["webhook-id"].clone(), serde_json::from_str(&body).unwrap())
}

#[test]
fn a_chat_message_links_to_the_approval_and_keeps_names_as_text() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let desk = Desk::new("ask t.echo because \"it is loud\"");
    desk.write(
        "gavel.toml",
        "channels.default.webhook = { url_env = 'URL', format = 'slack' }
         console.public_url = 'https://gavel.example.com'",
    );
    let flags = "wrap --name t --config gavel.toml -p a.policy --user <!here>";
    let mut wrap = desk.command(flags, &[&fixture(), "both"]);
    wrap.env("URL", format!("http://{}/hook", listener.local_addr().unwrap()));
    let mut client = Client::start(wrap, Era::Session).greeted();
    let answer = client.call("echo", json!("private"));
    let (_, body) = accept(&listener, "200 OK");
    let id = decision(&answer)["approvalId"].as_str().unwrap();
    assert!(body.contains(&format!("<https://gavel.example.com/approvals/{id}|")), "{body}");
    let said = &serde_json::from_str::<Value>(&body).unwrap()["blocks"][0]["text"];
    let words =
        "&lt;!here&gt; asks to run t.echo. It needs approval on default.\nReason: it is loud";
    assert_eq!((&said["type"], &said["text"]), (&json!("plain_text"), &json!(words)));
    assert!(!body.contains("private") && !body.contains("<!here>"));
    client.finish();
}

#[test]
fn a_new_approval_is_posted_signed_and_without_its_arguments() {
    let (_desk, listener, mut client) = start();
    // Answered while the receiver has yet to accept, and announced once however often it is made.
    let answer = client.call("echo", json!("private"));
    client.call("echo", json!("private"));
    let first = receive(&listener, "503 Busy");
    assert_eq!(receive(&listener, "204 Fine"), first);
    let (_, body) = first;
    assert_eq!(body["data"]["id"], decision(&answer)["approvalId"]);
    assert_eq!(
        (&body["data"]["action"], &body["data"]["channel"]),
        (&json!("t.echo"), &json!("ops"))
    );
    assert!(!body.to_string().contains("private"));
    assert!(!client.finish().1.contains("webhook"));
    assert!(listener.accept().is_err());
}

#[test]
fn a_redirect_is_not_followed_and_the_log_keeps_the_secrets() {
    let (_desk, listener, mut client) = start();
    client.call("echo", json!(1));
    receive(&listener, "302 Found\r\nlocation: /elsewhere");
    let (_, log) = client.finish();
    assert!(log.contains("a webhook was not delivered: status 302"), "{log}");
    assert!(!log.contains(KEY) && !log.contains("whsec_") && !log.contains("/hook"), "{log}");
    assert!(listener.accept().is_err());
}
