//! One server behind a guard, with the settings for its tools.

use std::sync::Arc;

use policy_guard::{Guard, Mode, Safeguards};

use crate::{Actions, Object, TaskOwners, actions::is_ambiguous, per_tool::PerTool};

/// Works out `resource` from a call's arguments.
pub type FindResource = Arc<dyn Fn(&Object) -> Option<String> + Send + Sync>;

/// Settings for tools, each by name or by pattern. A name beats a pattern, and otherwise the first
/// one wins.
#[derive(Default)]
pub struct Settings {
    /// Actions in place of `SERVER.TOOL`.
    pub actions: Vec<(String, String)>,
    /// How to find `resource`.
    pub resources: Vec<(String, FindResource)>,
    /// The argument that holds a shell line.
    pub commands: Vec<(String, String)>,
    /// The argument that holds the directory in which it starts.
    pub workdirs: Vec<(String, String)>,
    /// All that match a tool combine.
    pub safeguards: Vec<(String, Safeguards)>,
    /// Shared with the server that this one replaces, if any.
    pub tasks: Arc<TaskOwners>,
}

/// Why [`Settings`] cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    /// A pattern could not tell this server's actions from another's.
    #[error("{0:?} cannot name a server: use only letters, digits, `_` and `-`, and no dot")]
    ServerName(String),
    /// A pattern could not tell this action from others.
    #[error(
        "{0:?} cannot be a tool's action: it is empty, holds `*`, or is the action for \
         reading a resource or getting a prompt"
    )]
    Action(String),
    /// Safeguards name a connection that the guard was not given.
    #[error("no connection named {0:?} is configured")]
    Connection(String),
    /// Safeguards name a channel that the guard was not given.
    #[error("no channel named {0:?} is configured")]
    Channel(String),
}

/// One server behind a guard.
pub struct GuardedServer {
    /// Decides its calls.
    pub guard: Guard,
    /// Its name, and its tools' actions.
    pub actions: Actions,
    /// Who was given which of its tasks.
    pub tasks: Arc<TaskOwners>,
    pub(crate) resources: PerTool<FindResource>,
    pub(crate) commands: PerTool<String>,
    pub(crate) workdirs: PerTool<String>,
    pub(crate) safeguards: PerTool<Safeguards>,
}

impl GuardedServer {
    /// # Errors
    /// When the name or an action is unusable, or a connection or a channel is missing.
    pub fn new(name: &str, guard: Guard, settings: Settings) -> Result<Self, SettingsError> {
        let Settings { actions, resources, commands, workdirs, safeguards, tasks } = settings;
        let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
        if name.is_empty() || !name.chars().all(is_plain) {
            return Err(SettingsError::ServerName(name.to_owned()));
        }
        for (_, action) in &actions {
            let (server, rest) = action.split_once('.').unwrap_or_default();
            if action.is_empty() || action.contains('*') || server == name && is_ambiguous(rest) {
                return Err(SettingsError::Action(action.clone()));
            }
        }
        if let Some(name) = safeguards.iter().find_map(|(_, it)| guard.missing_connection(it)) {
            return Err(SettingsError::Connection(name.to_owned()));
        }
        if let Some(name) = safeguards.iter().find_map(|(_, it)| guard.missing_channel(it)) {
            return Err(SettingsError::Channel(name.to_owned()));
        }
        Ok(Self {
            guard,
            actions: Actions::new(name, actions),
            tasks,
            resources: PerTool::new(resources),
            commands: PerTool::new(commands),
            workdirs: PerTool::new(workdirs),
            safeguards: PerTool::new(safeguards),
        })
    }

    /// Its name in actions.
    pub fn name(&self) -> &str {
        self.actions.server()
    }

    /// Whether nothing is enforced.
    pub fn is_observing(&self) -> bool {
        self.guard.mode() == Mode::Observe
    }
}
