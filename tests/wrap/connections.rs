//! `[connections.NAME]` in a running guard.

use super::{Desk, fixture};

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
