//! Codex. It runs the call on an ask, and takes an allow for a hook that failed.

use super::{Answer, Description, Host, claude};
use crate::tool::Tool;

pub(super) const HOST: Description = Description {
    name: "codex",
    read: |payload| claude::read_as(Host::Codex, payload),
    tool,
    answer: |answer| answer.refusal().map(|reason| claude::answer(Answer::Deny(reason))),
    home_variable: ("CODEX_HOME", ""),
    settings: &[(".codex", &["hooks.json", "config.toml"])],
};

fn tool(name: &str) -> Option<Tool> {
    Some(match name {
        "Bash" => Tool::Shell,
        "apply_patch" => Tool::Patch,
        "view_image" => Tool::Read("path"),
        _ => return None,
    })
}
