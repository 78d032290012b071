//! The host's settings for a binding.

use std::{fmt, sync::Arc};

use mcp_calls::{GuardedServer, Settings, SettingsError};
use policy_guard::{Caller, Guard, Safeguards};
use rmcp::{RoleServer, model::JsonObject, service::RequestContext};

use crate::{
    Binding,
    binding::{Identify, Shared},
    catalog::SeenTools,
};

/// Why a [`Binding`] could not be built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    /// A pattern could not tell this server's actions from another's.
    #[error("{}", SettingsError::ServerName(.0.clone()))]
    ServerName(String),
    /// A pattern could not tell this action from others.
    #[error("{}", SettingsError::Action(.0.clone()))]
    Action(String),
    /// Safeguards name a connection that the guard was not given.
    #[error("{}", SettingsError::Connection(.0.clone()))]
    Connection(String),
    /// Safeguards name a channel that the guard was not given.
    #[error("{}", SettingsError::Channel(.0.clone()))]
    Channel(String),
    /// A typed tool's name or types are unusable.
    #[error("the tool {tool:?} cannot be used: {flaw}")]
    #[non_exhaustive]
    TypedTool {
        /// Its name.
        tool: String,
        /// What is wrong with it.
        flaw: &'static str,
    },
}

/// Builds a [`Binding`]; see [`Binding::builder`].
///
/// Wherever a method takes `tools`, that is a tool's name or a pattern in which `*` matches any
/// run of characters. A name beats a pattern, and otherwise the first one given wins.
#[must_use]
pub struct BindingBuilder {
    server: String,
    guard: Guard,
    identify: Identify,
    settings: Settings,
}

impl BindingBuilder {
    pub(crate) fn new(server: String, guard: Guard) -> Self {
        Self {
            server,
            guard,
            identify: Box::new(|_| Some(Caller::new())),
            settings: Settings::default(),
        }
    }

    /// Makes every request come from `caller`, as on stdio, where a process serves one user.
    pub fn caller(mut self, caller: Caller) -> Self {
        self.identify = Box::new(move |_| Some(caller.clone()));
        self
    }

    /// Finds the caller of each request. If `identify` fails the request is refused; its error is
    /// logged, and not sent to the client.
    ///
    /// Over HTTP, the context's `extensions` hold the `http::request::Parts`, with whatever your
    /// authentication middleware put in their own extensions.
    pub fn identity<E: fmt::Display>(
        mut self,
        identify: impl Fn(&RequestContext<RoleServer>) -> Result<Caller, E> + Send + Sync + 'static,
    ) -> Self {
        self.identify = Box::new(move |context| {
            identify(context)
                .inspect_err(|error| tracing::warn!(%error, "could not identify a caller"))
                .ok()
        });
        self
    }

    /// Decides `tools` as `action`, in place of `SERVER.TOOL`.
    pub fn action(mut self, tools: impl Into<String>, action: impl Into<String>) -> Self {
        self.settings.actions.push((tools.into(), action.into()));
        self
    }

    /// Works out `resource` for `tools` from a call's arguments. `None` leaves it unknown.
    pub fn resource(
        mut self,
        tools: impl Into<String>,
        find: impl Fn(&JsonObject) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        self.settings.resources.push((tools.into(), Arc::new(find)));
        self
    }

    /// Says that this argument of `tools` is a shell line, so that each call is decided as the
    /// line's steps. A tool whose schema lacks the argument is refused.
    pub fn command(mut self, tools: impl Into<String>, argument: impl Into<String>) -> Self {
        self.settings.commands.push((tools.into(), argument.into()));
        self
    }

    /// Says that this argument of `tools` is the directory in which their
    /// [`command`](Self::command) starts. A call without it starts in the caller's `cwd`.
    pub fn workdir(mut self, tools: impl Into<String>, argument: impl Into<String>) -> Self {
        self.settings.workdirs.push((tools.into(), argument.into()));
        self
    }

    /// Lets `tools` take arguments that their input schema does not declare.
    pub fn allow_undeclared_arguments(self, tools: impl Into<String>) -> Self {
        self.safeguards(tools, Safeguards::new().allow_undeclared_arguments(true))
    }

    /// Sets safeguards for `tools`. All that match a tool [combine](Safeguards::or). Resource
    /// reads and prompts take those that match `resources/read` and `prompts/get`, as `*` does.
    pub fn safeguards(mut self, tools: impl Into<String>, safeguards: Safeguards) -> Self {
        self.settings.safeguards.push((tools.into(), safeguards));
        self
    }

    /// Shares the record of who owns which task with a binding that this one replaces.
    #[doc(hidden)]
    pub fn keeping_tasks_of(mut self, earlier: &Binding) -> Self {
        self.settings.tasks = Arc::clone(&earlier.shared.server.tasks);
        self
    }

    /// Builds the binding.
    ///
    /// # Errors
    /// When the server's name is not a run of letters, digits, `_` and `-`, an action is
    /// unusable, or a connection or a channel is missing.
    pub fn build(self) -> Result<Binding, ConfigError> {
        let server = GuardedServer::new(&self.server, self.guard, self.settings);
        let server = server.map_err(|error| match error {
            SettingsError::ServerName(name) => ConfigError::ServerName(name),
            SettingsError::Action(action) => ConfigError::Action(action),
            SettingsError::Connection(name) => ConfigError::Connection(name),
            SettingsError::Channel(name) => ConfigError::Channel(name),
        })?;
        let shared =
            Arc::new(Shared { server, identify: self.identify, seen: SeenTools::default() });
        Ok(Binding { shared })
    }
}

impl fmt::Debug for BindingBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BindingBuilder").field("server", &self.server).finish_non_exhaustive()
    }
}
