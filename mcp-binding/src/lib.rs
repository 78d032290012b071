//! Guards an rmcp server with a gavel policy.
//!
//! [`Binding::wrap`] turns any [`rmcp::ServerHandler`] into one that decides every tool call,
//! resource read and prompt before the inner handler sees it.
//!
//! ```
//! use mcp_binding::{Binding, Guard, Policy};
//!
//! # struct Notes;
//! # impl rmcp::ServerHandler for Notes {}
//! let guard = Guard::new(Policy::compile("notes.policy", "allow notes.* where scope = read")?)?;
//! let server = Binding::new("notes", guard)?.wrap(Notes);
//! // Serve it as you served `Notes`: `server.serve(rmcp::transport::stdio())`.
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Binding::builder`] says who is calling, and gives tools their own actions and resources.

mod binding;
mod builder;
mod catalog;
mod completion;
mod elicitation;
mod handler;
mod invocations;
mod per_tool;
mod reply;
mod results;
mod rounds;
mod tasks;
mod typed;

pub use binding::Binding;
pub use builder::{BindingBuilder, ConfigError};
pub use handler::Guarded;
pub use policy_guard::{
    Call, Caller, Channel, Deadline, Guard, Mode, Paused, Policy, Safeguards, Store, Token,
};
pub use typed::{ToolCall, TypedBuilder, TypedServer, TypedTool};

type Context = rmcp::service::RequestContext<rmcp::RoleServer>;
