//! The real binary, run in a scratch folder.

mod audit;
mod catalogs;
mod check;
mod check_config;
mod completions;
mod config;
mod diff;
mod doctor;
mod eval;
mod files;
mod fmt;
mod hostile;
mod import;
mod init;
mod lsp;
mod observe;
mod report;
mod requests;
mod search;
mod suggest;
mod terminal;
mod test;

use std::fs;
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const POLICY: &str = "\
allow git.*
ask git.commit where scope=write
deny git.push where args.force = true because \"history is shared\"
allow refund
ask refund where args.amount > 50 via finance
limit refund to 9 per day
";

const FORMATS: [&str; 4] = ["text", "json", "markdown", "html"];

pub(crate) struct Sandbox(TempDir);

#[derive(Debug, PartialEq)]
pub(crate) struct Run {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A folder that holds `a.policy`.
    pub(crate) fn with_policy(text: impl AsRef<[u8]>) -> Self {
        Self::new().file("a.policy", text)
    }

    pub(crate) fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// `arguments` are split at white space; nothing is unquoted.
    pub(crate) fn run(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    /// Records `calls` with `gavel observe` and these further options.
    #[track_caller]
    fn observe(self, options: &str, calls: impl IntoIterator<Item = Value>) -> Self {
        let lines: String = calls.into_iter().map(|call| format!("{call}\n")).collect();
        let sandbox = self.file("calls", lines);
        sandbox.output(&format!("observe --requests calls {options}"));
        sandbox
    }

    /// What a command prints, which must succeed without a warning.
    #[track_caller]
    fn output(&self, arguments: &str) -> String {
        let run = self.run(arguments);
        assert_eq!((run.status, &*run.stderr), (0, ""), "{run:#?}");
        run.stdout
    }

    fn report(&self, format: &str) -> String {
        self.output(&format!("report --format {format}"))
    }

    fn inventory(&self) -> Value {
        serde_json::from_str(&self.report("json")).unwrap()
    }

    fn spawn(&self, arguments: &str) -> Child {
        self.command(arguments).stdin(Stdio::piped()).spawn().unwrap()
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gavel"));
        command
            .args(arguments.split_whitespace())
            .current_dir(self.0.path())
            .env("GAVEL_STORE", "gavel.db")
            .envs(crate::desk::NO_HOSTS)
            .env_remove("NO_COLOR")
            .env_remove("CLICOLOR_FORCE")
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Run {
    fn json_lines(&self) -> Vec<Value> {
        let lines = self.stdout.lines();
        lines.map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    fn assert_prints(&self, status: i32, stdout: &str) {
        assert_eq!((self.status, &*self.stdout, &*self.stderr), (status, stdout, ""));
    }

    /// The command could not do its job: no result, and a message that holds `cause`.
    #[track_caller]
    fn assert_refused(&self, cause: &str) {
        assert_eq!((self.status, &*self.stdout), (2, ""), "{self:#?}");
        assert!(self.stderr.contains(cause), "{self:#?}");
    }
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}
