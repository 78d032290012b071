//! A folder to run gavel in, a fixture server, and a client that writes raw JSON on stdio.

pub(crate) mod client;

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

use self::client::{Client, Era};

pub(crate) const GAVEL: &str = env!("CARGO_BIN_EXE_gavel");

/// These keep `gavel doctor` from the hooks of whoever runs the tests.
pub(crate) const NO_HOSTS: [(&str, &str); 4] = [
    ("CLAUDE_CONFIG_DIR", "absent"),
    ("CODEX_HOME", "absent"),
    ("GEMINI_CLI_HOME", "absent"),
    ("COPILOT_HOME", "absent"),
];

/// Each era of client with each era of server.
pub(crate) const PAIRS: [(Era, &str); 4] = [
    (Era::Session, "session"),
    (Era::Session, "stateless"),
    (Era::Stateless, "session"),
    (Era::Stateless, "stateless"),
];

pub(crate) fn fixture() -> String {
    let name = format!("examples/wrap-fixture{}", std::env::consts::EXE_SUFFIX);
    let path = Path::new(GAVEL).with_file_name(name);
    assert!(path.exists(), "run `cargo build -p policy-cli --examples`, or plain `cargo test`");
    path.to_str().unwrap().to_owned()
}

/// What gavel says of a call that it refused, or null for one that ran.
pub(crate) fn decision(answer: &Value) -> &Value {
    assert!(answer["result"].is_object(), "{answer}");
    &answer["result"]["_meta"]["gavel/decision"]
}

pub(crate) fn refusal(answer: &Value) -> &Value {
    &decision(answer)["status"]
}

/// A folder with a policy `a.policy`, where gavel runs and keeps its store.
pub(crate) struct Desk(pub(crate) TempDir);

impl Desk {
    pub(crate) fn new(policy: &str) -> Self {
        let desk = Self(TempDir::new().unwrap());
        desk.write("a.policy", policy);
        desk
    }

    pub(crate) fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    /// `gavel wrap` must give up for this cause before it starts the server.
    #[track_caller]
    pub(crate) fn assert_will_not_start(&self, flags: &str, cause: &str) -> String {
        let (status, out, log) = self.run(&format!("wrap {flags}"), &[&fixture(), "session"]);
        assert_eq!((status, &*out), (Some(2), ""), "{log}");
        assert!(log.contains(cause) && !log.contains("is up"), "{log}");
        log
    }

    /// `arguments` are split at white space; `server` follows them after `--`.
    pub(crate) fn command(&self, arguments: &str, server: &[&str]) -> Command {
        let mut command = Command::new(GAVEL);
        command.current_dir(self.0.path()).env("GAVEL_STORE", "gavel.db").envs(NO_HOSTS);
        command.args(arguments.split_whitespace());
        if !server.is_empty() {
            command.arg("--").args(server);
        }
        command
    }

    /// Runs to the end with no input.
    pub(crate) fn run(&self, arguments: &str, server: &[&str]) -> (Option<i32>, String, String) {
        let Output { status, stdout, stderr } = self.command(arguments, server).output().unwrap();
        (status.code(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
    }

    /// A client that has greeted the fixture of this kind, wrapped as `t`.
    pub(crate) fn connect(&self, flags: &str, era: Era, kind: &str) -> Client {
        println!("{era:?} client, {kind} server, {flags}");
        let command = self.command(&format!("wrap --name t {flags}"), &[&fixture(), kind]);
        Client::start(command, era).greeted()
    }

    pub(crate) fn report(&self) -> Value {
        serde_json::from_str(&self.run("report --format json", &[]).1).unwrap()
    }
}
