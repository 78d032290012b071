//! `gavel hook`, given what each host sends.

mod answers;
mod failures;
mod install;
mod protection;
mod vocabulary;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::desk::{Desk, GAVEL};

const HOSTS: [&str; 4] = ["claude", "codex", "gemini", "copilot"];

/// A home with the project `app` in it, whose policy is `agent.policy`.
struct Project {
    desk: Desk,
    home: PathBuf,
    root: String,
}

/// What a hook printed.
#[derive(Debug)]
struct Said {
    code: Option<i32>,
    answer: Value,
    log: String,
}

impl Project {
    fn new(policy: &str) -> Self {
        let desk = Desk::new("");
        desk.write("app/agent.policy", policy);
        let home = desk.0.path().canonicalize().unwrap();
        Self { root: home.join("app").to_str().unwrap().to_owned(), desk, home }
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(GAVEL);
        command.args(arguments.split_whitespace()).current_dir(&self.root).env_clear();
        command.env("HOME", &self.home).env("CLAUDE_PROJECT_DIR", &self.root);
        command.env("GAVEL_STORE", self.home.join("state/gavel.db"));
        command
    }

    fn gavel(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn start(&self, host: &str, flags: &str, payload: &str) -> Child {
        let mut command = self.command(&format!("hook {host} -p agent.policy {flags}"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        // It may have given up already.
        let _ = child.stdin.take().unwrap().write_all(payload.as_bytes());
        child
    }

    fn hook(&self, host: &str, flags: &str, payload: &Value) -> Said {
        Said::by(self.start(host, flags, &payload.to_string()))
    }

    fn before(&self, host: &str, tool: &str, input: Value) -> Value {
        let mut payload =
            json!({"cwd": self.root, "session_id": "s", "tool_name": tool, "tool_input": input});
        match host {
            "copilot" => {
                payload =
                    json!({"cwd": self.root, "sessionId": "s", "toolName": tool, "toolArgs": input})
            }
            "gemini" => payload["hook_event_name"] = "BeforeTool".into(),
            _ => {
                payload["hook_event_name"] = "PreToolUse".into();
                payload["tool_use_id"] = fastrand::u64(..).to_string().into();
            }
        }
        payload
    }

    fn line(&self, host: &str, line: &str) -> Value {
        let tool = match host {
            "gemini" => "run_shell_command",
            "copilot" => "bash",
            _ => "Bash",
        };
        self.before(host, tool, json!({"command": line}))
    }

    /// `allow`, `ask` or `deny`, whichever way the host is asked.
    fn verdict(&self, host: &str, payload: &Value) -> String {
        let said = self.hook(host, "--wait 1ms", payload);
        assert_eq!((said.code, &*said.log), (Some(0), ""), "{payload}");
        let decision = said.decision().unwrap_or("allow");
        if said.reason().contains("The user can answer") { "ask" } else { decision }.to_owned()
    }

    /// Each entry as `EVENT STATUS`.
    fn audit(&self) -> Vec<String> {
        self.gavel("audit verify");
        let told = |line| {
            let entry: Value = serde_json::from_str(line).unwrap();
            format!("{} {}", entry["event"].as_str().unwrap(), entry["status"].as_str().unwrap())
        };
        self.gavel("audit export").lines().map(told).collect()
    }
}

/// The event that follows `before` once the call has run.
fn after(before: &Value, has_failed: bool) -> Value {
    let mut payload = before.clone();
    match (before["hook_event_name"].as_str(), has_failed) {
        (None, true) => payload["error"] = "no".into(),
        (None, false) => payload["toolResult"] = json!({"resultType": "success"}),
        (Some("BeforeTool"), _) => {
            payload["hook_event_name"] = "AfterTool".into();
            payload["tool_response"] = json!({"error": has_failed.then_some("no")});
        }
        (_, true) => payload["hook_event_name"] = "PostToolUseFailure".into(),
        (_, false) => payload["hook_event_name"] = "PostToolUse".into(),
    }
    payload
}

impl Said {
    fn by(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let answer = match &*output.stdout {
            [] => Value::Null,
            text => serde_json::from_slice(text).unwrap(),
        };
        Self { code: output.status.code(), answer, log: String::from_utf8(output.stderr).unwrap() }
    }

    fn field(&self, keys: [&str; 2]) -> Option<&str> {
        let answer = self.answer.get("hookSpecificOutput").unwrap_or(&self.answer);
        keys.iter().find_map(|key| answer[key].as_str())
    }

    fn decision(&self) -> Option<&str> {
        self.field(["permissionDecision", "decision"])
    }

    fn reason(&self) -> &str {
        self.field(["permissionDecisionReason", "reason"]).unwrap_or_default()
    }
}
