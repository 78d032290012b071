//! The host's settings for a binding.

use std::{fmt, sync::Arc};

use policy_guard::{Caller, Guard, Safeguards};
use rmcp::{RoleServer, model::JsonObject, service::RequestContext};

use crate::{
    Binding,
    binding::{FindResource, Identify, Shared},
    catalog::SeenTools,
    invocations::is_ambiguous,
    per_tool::PerTool,
    tasks::TaskOwners,
};

/// Why a [`Binding`] could not be built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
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
    actions: Vec<(String, String)>,
    resources: Vec<(String, FindResource)>,
    safeguards: Vec<(String, Safeguards)>,
    tasks: Arc<TaskOwners>,
}

impl BindingBuilder {
    pub(crate) fn new(server: String, guard: Guard) -> Self {
        Self {
            server,
            guard,
            identify: Box::new(|_| Some(Caller::new())),
            actions: Vec::new(),
            resources: Vec::new(),
            safeguards: Vec::new(),
            tasks: Arc::default(),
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
        self.actions.push((tools.into(), action.into()));
        self
    }

    /// Works out `resource` for `tools` from a call's arguments. `None` leaves it unknown.
    pub fn resource(
        mut self,
        tools: impl Into<String>,
        find: impl Fn(&JsonObject) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        self.resources.push((tools.into(), Arc::new(find)));
        self
    }

    /// Lets `tools` take arguments that their input schema does not declare.
    pub fn allow_undeclared_arguments(self, tools: impl Into<String>) -> Self {
        self.safeguards(tools, Safeguards::new().allow_undeclared_arguments(true))
    }

    /// Sets safeguards for `tools`. All that match a tool [combine](Safeguards::or). Resource
    /// reads and prompts take those that match `resources/read` and `prompts/get`, as `*` does.
    pub fn safeguards(mut self, tools: impl Into<String>, safeguards: Safeguards) -> Self {
        self.safeguards.push((tools.into(), safeguards));
        self
    }

    /// Shares the record of who owns which task with a binding that this one replaces.
    #[doc(hidden)]
    pub fn keeping_tasks_of(mut self, earlier: &Binding) -> Self {
        self.tasks = Arc::clone(&earlier.shared.tasks);
        self
    }

    /// Builds the binding.
    ///
    /// # Errors
    /// When the server's name is not a run of letters, digits, `_` and `-`, an action is
    /// unusable, or a connection or a channel is missing.
    pub fn build(self) -> Result<Binding, ConfigError> {
        let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
        if self.server.is_empty() || !self.server.chars().all(is_plain) {
            return Err(ConfigError::ServerName(self.server));
        }
        for (_, action) in &self.actions {
            let (server, name) = action.split_once('.').unwrap_or_default();
            let is_reserved = server == self.server && is_ambiguous(name);
            if action.is_empty() || action.contains('*') || is_reserved {
                return Err(ConfigError::Action(action.clone()));
            }
        }
        if let Some(name) =
            self.safeguards.iter().find_map(|(_, it)| self.guard.missing_connection(it))
        {
            return Err(ConfigError::Connection(name.to_owned()));
        }
        if let Some(name) =
            self.safeguards.iter().find_map(|(_, it)| self.guard.missing_channel(it))
        {
            return Err(ConfigError::Channel(name.to_owned()));
        }
        let shared = Arc::new(Shared {
            server: self.server,
            guard: self.guard,
            identify: self.identify,
            actions: PerTool::new(self.actions),
            resources: PerTool::new(self.resources),
            safeguards: PerTool::new(self.safeguards),
            tasks: self.tasks,
            seen: SeenTools::default(),
        });
        Ok(Binding { shared })
    }
}

impl fmt::Debug for BindingBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BindingBuilder").field("server", &self.server).finish_non_exhaustive()
    }
}
