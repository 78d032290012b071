//! `gavel import`

mod claude;
mod codex;
mod never_looser;

use policy_eval::{JsonRequest, Policy, Verdict};
use serde_json::{Value, json};

use super::Sandbox;

const SETTINGS: &str = ".claude/settings.json";

struct Imported {
    text: String,
    warnings: String,
    policy: Policy,
}

impl Imported {
    #[track_caller]
    fn new(host: &str, file: &str, content: &str) -> Self {
        let sandbox = Sandbox::new().file(file, content).file("home/.claude/unused", "");
        let mut command = sandbox.command(&format!("import {host} {file}"));
        command.env("HOME", sandbox.0.path().join("home")).env_remove("CLAUDE_CONFIG_DIR");
        let run = super::Run::from(command.output().unwrap());
        assert_eq!(run.status, 0, "{content}\n{run:#?}");
        let policy = Policy::compile("imported", &run.stdout).unwrap();
        Self { text: run.stdout, warnings: run.stderr, policy }
    }

    #[track_caller]
    fn claude(permissions: Value) -> Self {
        Self::new("claude", SETTINGS, &json!({"permissions": permissions}).to_string())
    }

    #[track_caller]
    fn codex(rules: &str) -> Self {
        Self::new("codex", "default.rules", rules)
    }

    /// `subject` is a line, a path or a URL, as the action needs.
    fn verdict(&self, action: &str, subject: &str) -> Verdict {
        let mut call = json!({"action": action, "cwd": "/src/app", "home": "/home/me"});
        match action {
            "shell.run" => call["command"] = subject.into(),
            "web.fetch" => call["args"] = json!({"url": subject}),
            _ => call["args"] = json!({"path": subject}),
        }
        self.policy.decide(&JsonRequest::parse(&call.to_string()).unwrap()).verdict()
    }

    /// Each line is a verdict, an action and its subject.
    #[track_caller]
    fn decides(&self, cases: &str) -> &Self {
        for case in cases.lines().map(str::trim).filter(|it| !it.is_empty()) {
            let (verdict, call) = case.split_once(' ').unwrap();
            let (action, subject) = call.split_once(' ').unwrap_or((call, ""));
            assert_eq!(self.verdict(action, subject).as_str(), verdict, "{case}\n{}", self.text);
        }
        self
    }

    /// The warning is on standard error, and in a comment.
    #[track_caller]
    fn warns(&self, message: &str) -> &Self {
        assert!(self.warnings.contains(message), "{}", self.warnings);
        assert!(self.text.lines().any(|it| it.starts_with("# WARNING") && it.contains(message)));
        self
    }

    #[track_caller]
    fn passes(&self, check: &str) -> &Self {
        let sandbox = Sandbox::with_policy(&self.text);
        for command in [check, "fmt --check"] {
            let run = sandbox.run(&format!("{command} a.policy"));
            assert_eq!(run.status, 0, "{}\n{}{}", self.text, run.stdout, run.stderr);
        }
        self
    }
}
