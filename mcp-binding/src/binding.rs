//! What all the handlers of one guarded server share.

use std::{fmt, sync::Arc};

use mcp_calls::GuardedServer;
use policy_guard::{Caller, Guard};
use rmcp::ServerHandler;

use crate::{BindingBuilder, ConfigError, Context, Guarded, catalog::SeenTools};

pub(crate) type Identify = Box<dyn Fn(&Context) -> Option<Caller> + Send + Sync>;

/// How one MCP server's requests are put to a [`Guard`].
///
/// Clones are cheap and share their record of who owns which task. Over HTTP, where rmcp makes a
/// handler for each session or request, build one binding and [`wrap`](Self::wrap) each with it.
#[derive(Clone)]
pub struct Binding {
    pub(crate) shared: Arc<Shared>,
}

pub(crate) struct Shared {
    pub(crate) server: GuardedServer,
    pub(crate) identify: Identify,
    pub(crate) seen: SeenTools,
}

impl Binding {
    /// A binding in which a tool's action is `SERVER.TOOL` and nothing is known of the caller.
    ///
    /// # Errors
    /// As for [`BindingBuilder::build`].
    pub fn new(server: impl Into<String>, guard: Guard) -> Result<Self, ConfigError> {
        Self::builder(server, guard).build()
    }

    /// Starts a binding with an identity function, or with settings for some tools.
    pub fn builder(server: impl Into<String>, guard: Guard) -> BindingBuilder {
        BindingBuilder::new(server.into(), guard)
    }

    /// Puts the guard in front of `handler`.
    pub fn wrap<H: ServerHandler>(&self, handler: H) -> Guarded<H> {
        Guarded::new(handler, self.clone())
    }
}

impl fmt::Debug for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Binding")
            .field("server", &self.shared.server.name())
            .finish_non_exhaustive()
    }
}
