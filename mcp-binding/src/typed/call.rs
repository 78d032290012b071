//! What a typed tool's function knows besides its input.

use std::{fmt, sync::Arc};

use policy_guard::{Caller, Token};
use rmcp::{RoleServer, service::RequestContext};

/// A cleared call of a [`TypedTool`](crate::TypedTool).
pub struct ToolCall {
    caller: Arc<Caller>,
    context: RequestContext<RoleServer>,
}

impl ToolCall {
    pub(super) fn new(context: RequestContext<RoleServer>) -> Self {
        Self { caller: context.extensions.get().cloned().unwrap_or_default(), context }
    }

    /// Who is acting, as the policy saw them.
    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// The token for the tool's connection, if it names one. In observe mode it can be missing.
    pub fn token(&self) -> Option<&Token> {
        self.context.extensions.get()
    }

    /// rmcp's context, for progress and cancellation.
    pub fn context(&self) -> &RequestContext<RoleServer> {
        &self.context
    }
}

/// Shows nothing: over HTTP, the context holds the request's headers.
impl fmt::Debug for ToolCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ToolCall").finish_non_exhaustive()
    }
}
