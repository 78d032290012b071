//! Copilot CLI. Its events have no name, and an MCP tool's is `SERVER-TOOL`.

use policy_guard::Outcome;
use serde_json::{Value, json};

use super::{Description, Host};
use crate::{
    Event,
    event::{Payload, splits},
    tool::Tool,
};

/// The one that comes with it.
const OWN_SERVER: &str = "github-mcp-server";

pub(super) const HOST: Description = Description {
    name: "copilot",
    read,
    tool,
    answer: |answer| {
        let (decision, reason) = answer.parts();
        Some(json!({ "permissionDecision": decision, "permissionDecisionReason": reason }))
    },
    home_variable: ("COPILOT_HOME", ""),
    settings: &[
        (".copilot", &["hooks", "settings.json", "config.json"]),
        (".github", &["hooks", "copilot/settings.json", "copilot/settings.local.json"]),
    ],
};

fn read(payload: Payload) -> Option<Event> {
    // An event with a name is another host's, which would not understand the answer.
    payload.hook_event_name.is_none().then_some(())?;
    let end = match payload.tool_result.get("resultType").and_then(Value::as_str) {
        _ if payload.error.is_some() => Some(Outcome::Error),
        _ if payload.tool_result.is_null() => None,
        Some("success") => Some(Outcome::Ok),
        Some("failure") => Some(Outcome::Error),
        _ => Some(Outcome::Unknown),
    };
    let mut event = payload.into_event(Host::Copilot, end);
    (event.can_prompt, event.mcp) = (true, splits(&event.tool, "-"));
    if event.mcp.iter().any(|(server, _)| server == OWN_SERVER) {
        event.mcp.retain(|(server, _)| server == OWN_SERVER);
    }
    Some(event)
}

fn tool(name: &str) -> Option<Tool> {
    Some(match name {
        "bash" => Tool::Shell,
        "powershell" | "write_bash" | "write_powershell" => Tool::OtherShell,
        "view" => Tool::Read("path"),
        "create" | "edit" | "str_replace_editor" => Tool::Write("path"),
        "apply_patch" => Tool::Patch,
        "glob" => Tool::Search(&["pattern"]),
        "grep" | "rg" => Tool::Search(&["glob"]),
        "web_fetch" => Tool::Fetch,
        "web_search" => Tool::WebSearch,
        _ => return None,
    })
}
