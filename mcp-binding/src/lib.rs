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
//! [`TypedBuilder`] makes a guarded server from Rust functions.
//!
//! This is the only gavel crate that a server needs. The commonest types of [`policy_guard`] are
//! re-exported here, and the rest are under `mcp_binding::policy_guard`. The features `sqlite`,
//! `postgres`, `oauth` and `webhook` turn on that crate's, and are off by default.

mod binding;
mod builder;
mod catalog;
mod elicitation;
mod handler;
// The pages are outside the package, which only doctests would notice.
#[cfg(all(doctest, feature = "oauth", feature = "sqlite"))]
mod manual;
mod reply;
mod results;
mod rounds;
mod typed;

pub use binding::Binding;
pub use builder::{BindingBuilder, ConfigError};
pub use handler::Guarded;
pub use policy_guard::{
    self, BuildError, Caller, Channel, CompileError, Deadline, Guard, GuardBuilder, HookCall, Mode,
    Paused, Policy, Safeguards, Store, StoreError, Token,
};
pub use typed::{ToolCall, TypedBuilder, TypedServer, TypedTool};

type Context = rmcp::service::RequestContext<rmcp::RoleServer>;
