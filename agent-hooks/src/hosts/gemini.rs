//! Gemini CLI. An ask hangs it when headless, and an allow grants nothing.

use policy_guard::Outcome;
use serde_json::json;

use super::{Description, Host};
use crate::{Event, event::Payload, tool::Tool};

pub(super) const HOST: Description = Description {
    name: "gemini",
    read,
    tool,
    answer: |answer| answer.refusal().map(|reason| json!({ "decision": "deny", "reason": reason })),
    home_variable: ("GEMINI_CLI_HOME", ".gemini"),
    settings: &[(".gemini", &["settings.json", "trustedFolders.json", ".env"])],
};

fn read(mut payload: Payload) -> Option<Event> {
    let has_failed = payload.tool_response.get("error").is_some_and(|it| !it.is_null());
    let end = match payload.hook_event_name.as_deref()? {
        "BeforeTool" => None,
        "AfterTool" => Some(if has_failed { Outcome::Error } else { Outcome::Ok }),
        _ => return None,
    };
    let mcp = payload.mcp_context.take().map(|it| (it.server_name, it.tool_name));
    let mut event = payload.into_event(Host::Gemini, end);
    event.mcp.extend(mcp);
    Some(event)
}

fn tool(name: &str) -> Option<Tool> {
    Some(match name {
        "run_shell_command" => Tool::Shell,
        "read_file" => Tool::Read("file_path"),
        "list_directory" => Tool::Read("dir_path"),
        "write_file" | "replace" => Tool::Write("file_path"),
        "glob" => Tool::Search(&["pattern"]),
        "grep_search" | "search_file_content" => Tool::Search(&["include_pattern", "include"]),
        "read_many_files" => Tool::Search(&["include"]),
        "web_fetch" => Tool::FetchByPrompt,
        "google_web_search" => Tool::WebSearch,
        _ => return None,
    })
}
