//! `[connections.NAME]` in a running guard.

use std::sync::mpsc;

use serde_json::json;

use super::{Client, Desk, Era, fixture, refusal};

const CONFIG: &str = "policies = ['a.policy']
[connections.a]
env = 'A_TOKEN'
[connections.b]
token_url = 'http://127.0.0.1:1/token'
client_id = 'gavel'
client_secret_env = 'B_SECRET'";

#[test]
fn an_unusable_connection_stops_the_start_and_shows_no_secret() {
    let desk = Desk::new("allow t.*");
    let in_the_clear = CONFIG.replace("http://127.0.0.1:1", "http://id.example/hunter2");
    for (config, token, secret, cause) in [
        (CONFIG, "", "hunter2", ":3: the environment variable that `env` names"),
        (CONFIG, "hunter2", "", ":7: the environment variable that `client_secret_env` names"),
        (&CONFIG.replace("A_TOKEN", "hunter2"), "", "", ":3: the environment variable"),
        (&in_the_clear, "hunter2", "hunter2", ":5: a token URL must be https"),
    ] {
        desk.write("gavel.toml", config);
        let mut wrap = desk.command("wrap --name t --config gavel.toml", &[&fixture(), "session"]);
        let output = wrap.envs([("A_TOKEN", token), ("B_SECRET", secret)]).output().unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2), "{log}");
        assert!(log.contains(cause) && !log.contains("hunter2"), "{log}");
    }
}

#[test]
fn a_cleared_call_fetches_a_token_as_configured_and_no_result_shows_it() {
    let (runtime, (seen, forms)) = (tokio::runtime::Runtime::new().unwrap(), mpsc::channel());
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let config = CONFIG.replace("127.0.0.1:1", &listener.local_addr().unwrap().to_string());
    let grant = move |form: String| async move {
        seen.send(form).unwrap();
        r#"{"access_token":"zq9-granted","token_type":"Bearer","expires_in":3600}"#
    };
    let endpoint = axum::Router::new().route("/token", axum::routing::post(grant));
    runtime.spawn(async { axum::serve(listener, endpoint).await });

    let desk = Desk::new("allow t.echo");
    let rest =
        "audience = 'x'\nresource = 'urn:y'\n[tools.'t.*']\nconnection = 'b'\nscopes = ['z']";
    desk.write("gavel.toml", &format!("{config}\n{rest}"));
    let mut wrap = desk.command("wrap --name t --config gavel.toml", &[&fixture(), "session"]);
    wrap.envs([("A_TOKEN", "zq9-fixed"), ("B_SECRET", "zq9-secret")]);
    let mut client = Client::start(wrap, Era::Session).greeted();
    assert_eq!(refusal(&client.call("log", json!(1))), "denied");
    assert!(forms.try_recv().is_err());
    for _ in 0..2 {
        let answer = client.call("echo", json!("got zq9-granted")).to_string();
        assert!(answer.contains("got ") && !answer.contains("zq9"), "{answer}");
    }
    let form = "grant_type=client_credentials&scope=z&audience=x&resource=urn%3Ay";
    assert_eq!(Vec::from_iter(forms.try_iter()), [form]);
    let (_, log) = client.finish();
    assert!(!log.contains("zq9"), "{log}");
}

#[cfg(unix)]
#[test]
fn the_server_does_not_inherit_a_connections_secret() {
    let desk = Desk::new("allow t.*");
    desk.write("gavel.toml", CONFIG);
    let script = "echo \"sees [$A_TOKEN$B_SECRET$OTHER]\" >&2; exec \"$0\" both";
    let server = ["sh", "-c", script, &fixture()];
    let mut wrap = desk.command("wrap --name t --config gavel.toml", &server);
    wrap.envs([("A_TOKEN", "token"), ("B_SECRET", "secret"), ("OTHER", "this")]);
    let log = String::from_utf8(wrap.output().unwrap().stderr).unwrap();
    assert!(log.contains("sees [this]"), "{log}");
}

#[test]
fn a_token_in_a_file_is_read_for_each_call() {
    let desk = Desk::new("allow t.echo");
    let config =
        "policies = ['a.policy']\nconnections.a.env = 'A'\n[tools.'t.*']\nconnection = 'a'";
    desk.write("gavel.toml", config);
    desk.write("token", "zq9-first");
    let mut wrap = desk.command("wrap --name t --config gavel.toml", &[&fixture(), "session"]);
    wrap.env("A_FILE", "token");
    let mut client = Client::start(wrap, Era::Session).greeted();
    // Only the token in use is scrubbed from a result.
    let mut shows = |token: &str| client.call("echo", json!(token)).to_string().contains(token);
    assert!(!shows("zq9-first") && shows("zq9-second"));
    desk.write("token", "zq9-second\r\n");
    assert!(shows("zq9-first") && !shows("zq9-second"));
    desk.write("token", "");
    assert_eq!(refusal(&client.call("echo", json!(1))), "denied");
}
