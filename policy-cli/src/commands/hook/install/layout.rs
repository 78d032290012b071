//! Where each host keeps its hooks, and how it wants one written.

use std::env;
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use agent_hooks::Host;
use jsonc_parser::cst::CstInputValue;
use jsonc_parser::json;

use crate::error::Error;

/// What Gemini CLI lists the hook as, and switches it off by.
pub(super) const HOOK_NAME: &str = "gavel";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    User,
    Project,
}

impl Scope {
    /// What chooses it, at the end of a command.
    pub(crate) fn flag(self) -> &'static str {
        if self == Self::Project { " --project" } else { "" }
    }
}

pub(super) fn user_folder(host: Host) -> Result<PathBuf, Error> {
    let set = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let (moved, name) = match host {
        Host::Claude => (set("CLAUDE_CONFIG_DIR"), ".claude"),
        Host::Codex => (set("CODEX_HOME"), ".codex"),
        Host::Gemini => (set("GEMINI_CLI_HOME").map(|home| home.join(".gemini")), ".gemini"),
        Host::Copilot => (set("COPILOT_HOME"), ".copilot"),
    };
    let folder = moved.or_else(|| Some(env::home_dir()?.join(name)));
    absolute(&folder.ok_or_else(|| Error::Install("cannot find your home directory".into()))?)
}

/// The working directory, except that Copilot looks only in the root of a repository.
pub(super) fn project_folder(host: Host) -> Result<PathBuf, Error> {
    let here = absolute(Path::new("."))?;
    let root = here.ancestors().find(|it| host == Host::Copilot && it.join(".git").exists());
    Ok(root.unwrap_or(&here).to_owned())
}

pub(crate) fn settings_path(host: Host, scope: Scope) -> Result<PathBuf, Error> {
    let (folder, file) = match host {
        Host::Claude => (".claude", "settings.json"),
        Host::Codex => (".codex", "hooks.json"),
        Host::Gemini => (".gemini", "settings.json"),
        Host::Copilot => (".github", "hooks/gavel.json"),
    };
    Ok(match scope {
        Scope::User => user_folder(host)?.join(file),
        Scope::Project => project_folder(host)?.join(folder).join(file),
    })
}

pub(super) fn absolute(path: &Path) -> Result<PathBuf, Error> {
    path::absolute(path).map_err(Error::reading(path))
}

/// The event before a call, and those after it.
pub(super) fn events(host: Host) -> (&'static str, &'static [&'static str]) {
    match host {
        Host::Claude => ("PreToolUse", &["PostToolUse", "PostToolUseFailure"]),
        Host::Codex => ("PreToolUse", &["PostToolUse"]),
        Host::Gemini => ("BeforeTool", &["AfterTool"]),
        Host::Copilot => ("preToolUse", &["postToolUse", "postToolUseFailure"]),
    }
}

/// An item of an event's list. `decides` is whether the call depends on the hook's answer.
pub(super) fn entry(host: Host, line: &str, timeout: Duration, decides: bool) -> CstInputValue {
    let seconds = timeout.as_secs();
    let handler = match host {
        Host::Copilot => return json!({"type": "command", "bash": line, "timeoutSec": seconds}),
        Host::Gemini => {
            let millis = seconds.saturating_mul(1000);
            json!({"name": HOOK_NAME, "type": "command", "command": line, "timeout": millis})
        }
        Host::Claude | Host::Codex if decides => json!({
            "type": "command",
            "command": line,
            "timeout": seconds,
            "onFailure": "block",
            "statusMessage": "gavel is deciding; if this lasts, see `gavel approvals`"
        }),
        Host::Claude | Host::Codex => {
            json!({"type": "command", "command": line, "timeout": seconds})
        }
    };
    json!({"matcher": "*", "hooks": [handler]})
}
