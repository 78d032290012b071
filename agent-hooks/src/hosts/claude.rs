//! Claude Code. Copilot CLI and VS Code run its hooks too, with their own argument keys.

use policy_guard::Outcome;
use serde_json::{Value, json};

use super::{Answer, Description, Host};
use crate::{
    Event,
    event::{Payload, splits},
    tool::Tool,
};

pub(super) const HOST: Description = Description {
    name: "claude",
    read,
    tool,
    answer: |it| Some(answer(it)),
    home_variable: ("CLAUDE_CONFIG_DIR", ""),
    settings: &[(".claude", &["settings.json", "settings.local.json"])],
};

fn read(payload: Payload) -> Option<Event> {
    // Only the hosts that borrow its hooks send a time.
    let can_prompt = payload.timestamp.is_none();
    let mut event = read_as(Host::Claude, payload)?;
    event.can_prompt = can_prompt;
    Some(event)
}

pub(super) fn read_as(host: Host, payload: Payload) -> Option<Event> {
    let end = match payload.hook_event_name.as_deref()? {
        "PreToolUse" => None,
        "PostToolUse" => Some(Outcome::Ok),
        "PostToolUseFailure" => Some(Outcome::Error),
        _ => return None,
    };
    let mut event = payload.into_event(host, end);
    event.mcp = event.tool.strip_prefix("mcp__").map(|it| splits(it, "__")).unwrap_or_default();
    Some(event)
}

fn tool(name: &str) -> Option<Tool> {
    Some(match name {
        "Bash" | "Monitor" => Tool::Shell,
        "PowerShell" => Tool::OtherShell,
        "Read" => Tool::Read("file_path"),
        "Write" | "Edit" | "MultiEdit" => Tool::Write("file_path"),
        "NotebookEdit" => Tool::Write("notebook_path"),
        "Glob" => Tool::Search(&["pattern"]),
        "Grep" => Tool::Search(&["glob"]),
        "WebFetch" => Tool::Fetch,
        "WebSearch" => Tool::WebSearch,
        _ => return None,
    })
}

pub(super) fn answer(answer: Answer<'_>) -> Value {
    let (decision, reason) = answer.parts();
    json!({ "hookSpecificOutput": {
        "hookEventName": "PreToolUse",
        "permissionDecision": decision,
        "permissionDecisionReason": reason,
    } })
}
