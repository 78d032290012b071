//! `gavel wrap` and `gavel tools`, between a client that writes raw JSON and the fixture server.

mod approvals;
mod client;
mod config;
mod connections;
mod forwarding;
mod guarding;
#[cfg(unix)]
mod processes;
#[cfg(unix)]
#[path = "../races/mod.rs"]
mod races;
mod reload;
mod safeguards;
mod tools;
mod webhook;

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

use self::client::{Client, Era};

const GAVEL: &str = env!("CARGO_BIN_EXE_gavel");

/// Each era of client with each era of server.
const PAIRS: [(Era, &str); 4] = [
    (Era::Session, "session"),
    (Era::Session, "stateless"),
    (Era::Stateless, "session"),
    (Era::Stateless, "stateless"),
];

fn fixture() -> String {
    let name = format!("examples/wrap-fixture{}", std::env::consts::EXE_SUFFIX);
    let path = Path::new(GAVEL).with_file_name(name);
    assert!(path.exists(), "run `cargo build -p policy-cli --examples`, or plain `cargo test`");
    path.to_str().unwrap().to_owned()
}

/// What gavel says of a call that it refused, or null for one that ran.
fn decision(answer: &Value) -> &Value {
    assert!(answer["result"].is_object(), "{answer}");
    &answer["result"]["_meta"]["gavel/decision"]
}

fn refusal(answer: &Value) -> &Value {
    &decision(answer)["status"]
}

/// A folder with a policy `a.policy`, where gavel runs and keeps its store.
struct Desk(TempDir);

impl Desk {
    fn new(policy: &str) -> Self {
        let desk = Self(TempDir::new().unwrap());
        desk.write("a.policy", policy);
        desk
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    /// `gavel wrap` must give up for this cause before it starts the server.
    #[track_caller]
    fn assert_will_not_start(&self, flags: &str, cause: &str) -> String {
        let (status, out, log) = self.run(&format!("wrap {flags}"), &[&fixture(), "session"]);
        assert_eq!((status, &*out), (Some(2), ""), "{log}");
        assert!(log.contains(cause) && !log.contains("is up"), "{log}");
        log
    }

    /// `arguments` are split at white space; `server` follows them after `--`.
    fn command(&self, arguments: &str, server: &[&str]) -> Command {
        let mut command = Command::new(GAVEL);
        command.current_dir(self.0.path()).env("GAVEL_STORE", "gavel.db");
        command.args(arguments.split_whitespace());
        if !server.is_empty() {
            command.arg("--").args(server);
        }
        command
    }

    /// Runs to the end with no input.
    fn run(&self, arguments: &str, server: &[&str]) -> (Option<i32>, String, String) {
        let Output { status, stdout, stderr } = self.command(arguments, server).output().unwrap();
        (status.code(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
    }

    /// A client that has greeted the fixture of this kind, wrapped as `t`.
    fn connect(&self, flags: &str, era: Era, kind: &str) -> Client {
        println!("{era:?} client, {kind} server, {flags}");
        let command = self.command(&format!("wrap --name t {flags}"), &[&fixture(), kind]);
        Client::start(command, era).greeted()
    }

    fn report(&self) -> Value {
        serde_json::from_str(&self.run("report --format json", &[]).1).unwrap()
    }
}

/// Runs `test` for each pair of eras, observing and then enforcing a policy that allows all.
fn in_every_setting(test: impl Fn(&mut Client, &str)) {
    for (era, kind) in PAIRS {
        for flags in ["--observe", "-p a.policy"] {
            let desk = Desk::new("allow t.*");
            let mut client = desk.connect(flags, era, kind);
            test(&mut client, kind);
            let (status, log) = client.finish();
            assert_eq!(status, Some(0), "{log}");
        }
    }
}
