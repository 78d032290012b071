//! Guards that share a store, and a journal of what reached their servers.

use std::process::Command;

use serde_json::{Value, json};

use super::Database;
use crate::wrap::{Client, Desk, Era, fixture};

/// Runs the server `$0`, and adds each message to the journal before the server has it.
const JOURNALING: &str = r#"
    while IFS= read -r line; do
        printf '%s\n' "$line" >>journal
        printf '%s\n' "$line"
    done | "$0" session"#;

pub(super) struct Site {
    desk: Desk,
    pub(super) database: Database,
}

impl Site {
    pub(super) fn new(database: Database, policy: &str) -> Self {
        Self::configured(database, policy, "")
    }

    pub(super) fn configured(database: Database, policy: &str, config: &str) -> Self {
        let desk = Desk::new(policy);
        desk.write("gavel.toml", config);
        Self { desk, database }
    }

    pub(super) fn command(&self, arguments: &str) -> Command {
        let mut command = self.desk.command(arguments, &[]);
        command.env("GAVEL_STORE", &self.database.address);
        command
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub(super) fn gavel(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(output.status.success(), "gavel {arguments}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Starts them all at once, so that on a new store they also race to create it.
    pub(super) fn guards<const N: usize>(&self) -> [Client; N] {
        let start = |_| {
            let mut command = self.command("wrap --name t -p a.policy --config gavel.toml");
            command.args(["--", "sh", "-c", JOURNALING, &fixture()]);
            Client::start(command, Era::Session)
        };
        std::array::from_fn(start).map(Client::greeted)
    }

    /// The number in each call that has reached any server, sorted.
    pub(super) fn runs(&self) -> Vec<u64> {
        let journal = std::fs::read_to_string(self.desk.0.path().join("journal")).unwrap();
        let calls = parse_lines(&journal).filter(|message| message["method"] == "tools/call");
        let number = |call: Value| call["params"]["arguments"]["value"].as_u64().unwrap();
        let mut numbers: Vec<_> = calls.map(number).collect();
        numbers.sort_unstable();
        numbers
    }

    /// The audit log, which must verify.
    pub(super) fn audit(&self) -> Vec<Value> {
        self.gavel("audit verify");
        parse_lines(&self.gavel("audit export")).collect()
    }
}

fn parse_lines(text: &str) -> impl Iterator<Item = Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap())
}

pub(super) fn entries<'a>(log: &'a [Value], event: &str, status: &str) -> Vec<&'a Value> {
    log.iter().filter(|entry| entry["event"] == event && entry["status"] == status).collect()
}

/// Makes a call without waiting for its answer.
pub(super) fn send(guard: &mut Client, tool: &str, number: u64) {
    guard.send("tools/call", json!({ "name": tool, "arguments": { "value": number } }));
}

/// The status of a refusal, or "ran".
#[track_caller]
pub(super) fn status(answer: &Value) -> &str {
    answer["result"]["_meta"]["gavel/decision"]["status"].as_str().unwrap_or_else(|| {
        assert!(answer["result"]["structuredContent"].is_object(), "{answer}");
        "ran"
    })
}

/// The number in the call, if it ran.
pub(super) fn echoed(answer: &Value) -> Option<u64> {
    answer["result"]["structuredContent"]["arguments"]["value"].as_u64()
}

#[track_caller]
pub(super) fn approval(answer: &Value) -> String {
    assert_eq!(status(answer), "pending", "{answer}");
    answer["result"]["_meta"]["gavel/decision"]["approvalId"].as_str().unwrap().to_owned()
}

/// Ends a guard in good order, so that all it has to record is in the store.
#[track_caller]
pub(super) fn stop(guard: Client) {
    let (code, log) = guard.finish();
    assert_eq!(code, Some(0), "{log}");
}

/// Sends SIGKILL, and waits until its server is gone too.
pub(super) fn kill(mut guard: Client) {
    guard.gavel.kill().unwrap();
    let (code, log) = guard.wait();
    assert_eq!(code, None, "{log}");
}
