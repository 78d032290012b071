//! What differs between hosts, with a file for each.

mod claude;
mod codex;
mod copilot;
mod gemini;

use serde_json::Value;

use crate::{Event, PayloadError, event::Payload, tool::Tool};

/// A coding agent that runs hooks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Host {
    /// Claude Code.
    Claude,
    /// Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// Copilot CLI.
    Copilot,
}

/// What a hook tells its host. An allow is silence, so that the host's own prompts still apply.
#[derive(Debug, Clone, Copy)]
pub enum Answer<'a> {
    /// Run it without a prompt.
    Grant,
    /// Ask the user, for this reason.
    Ask(&'a str),
    /// Do not run it, for this reason.
    Deny(&'a str),
}

pub(crate) struct Description {
    name: &'static str,
    /// `None` for an event that is not about a call.
    read: fn(Payload) -> Option<Event>,
    pub(crate) tool: fn(&str) -> Option<Tool>,
    answer: fn(Answer<'_>) -> Option<Value>,
    /// The variable that moves the user's folder, and where that folder then is below it.
    pub(crate) home_variable: (&'static str, &'static str),
    /// Each folder in a home or a project, with the files there that can add or stop hooks. The
    /// user's folder comes first.
    pub(crate) settings: &'static [(&'static str, &'static [&'static str])],
}

impl Host {
    /// All of them.
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Gemini, Self::Copilot];

    pub(crate) fn description(self) -> &'static Description {
        match self {
            Self::Claude => &claude::HOST,
            Self::Codex => &codex::HOST,
            Self::Gemini => &gemini::HOST,
            Self::Copilot => &copilot::HOST,
        }
    }

    /// Its name on the command line, in actions, and as `agent`.
    pub fn name(self) -> &'static str {
        self.description().name
    }

    /// Reads what it wrote to a hook's standard input.
    ///
    /// # Errors
    /// If that is not one of its events about a call.
    pub fn read(self, payload: &[u8]) -> Result<Event, PayloadError> {
        (self.description().read)(Payload::parse(payload)?).ok_or(PayloadError::Shape)
    }

    /// What to print, if anything. A host that cannot ask is told to deny.
    pub fn answer(self, answer: Answer<'_>) -> Option<String> {
        (self.description().answer)(answer).map(|it| it.to_string())
    }

    /// The project's root, from what the model cannot move. Claude Code runs a hook wherever the
    /// last `cd` went, and the others run it in the root.
    pub fn project(self) -> Option<std::path::PathBuf> {
        match self {
            Self::Claude => std::env::var_os("CLAUDE_PROJECT_DIR").map(Into::into),
            _ => std::env::current_dir().ok(),
        }
    }
}

impl<'a> Answer<'a> {
    fn parts(self) -> (&'static str, &'a str) {
        match self {
            Self::Grant => ("allow", "gavel: the policy allows it"),
            Self::Ask(reason) => ("ask", reason),
            Self::Deny(reason) => ("deny", reason),
        }
    }

    fn refusal(self) -> Option<&'a str> {
        match self {
            Self::Grant => None,
            Self::Ask(reason) | Self::Deny(reason) => Some(reason),
        }
    }
}
