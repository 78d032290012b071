//! The one place that maps a tool to its action.

use crate::per_tool::PerTool;

/// What follows a server's name in the action for reading a resource.
pub const READ_RESOURCE: &str = "resources/read";

/// What follows a server's name in the action for getting a prompt.
pub const GET_PROMPT: &str = "prompts/get";

/// The actions of one server's tools.
#[derive(Clone)]
pub struct Actions {
    server: String,
    mapped: PerTool<String>,
}

impl Actions {
    /// `mapped` holds tools, by name or pattern, that are decided as another action.
    pub fn new(server: &str, mapped: Vec<(String, String)>) -> Self {
        Self { server: server.to_owned(), mapped: PerTool::new(mapped) }
    }

    /// The server's name.
    pub fn server(&self) -> &str {
        &self.server
    }

    /// What a call of `tool` is decided as.
    pub fn of(&self, tool: &str) -> String {
        self.mapped.get(tool).cloned().unwrap_or_else(|| self.own(tool))
    }

    /// `SERVER.NAME`, whatever is mapped.
    pub fn own(&self, name: &str) -> String {
        [&self.server, ".", name].concat()
    }

    pub(crate) fn is_mapped(&self, tool: &str) -> bool {
        self.mapped.get(tool).is_some()
    }

    /// Whether some tool is mapped to `action`.
    pub(crate) fn is_taken(&self, action: &str) -> bool {
        self.mapped.settings().any(|mapped| mapped == action)
    }
}

/// Whether no pattern could tell a tool of this name from other actions.
pub(crate) fn is_ambiguous(tool: &str) -> bool {
    tool.contains('*') || tool == READ_RESOURCE || tool == GET_PROMPT
}
