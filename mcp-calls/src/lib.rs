//! Says which call each MCP request is for the guard, and how the guard's answers read in MCP.
//!
//! `mcp-binding` and `mcp-gateway` differ in how they hold a message, and share everything else
//! through this crate. It offers no stable API.

mod actions;
mod completion;
mod invocations;
mod per_tool;
pub mod reply;
pub mod results;
pub mod rounds;
mod server;
mod tasks;

pub use actions::{Actions, GET_PROMPT, READ_RESOURCE};
pub use completion::{Completion, Reference};
pub use invocations::{Definition, Invocations, Missing};
pub use server::{FindResource, GuardedServer, Settings, SettingsError};
pub use tasks::TaskOwners;

/// A JSON object.
pub type Object = serde_json::Map<String, serde_json::Value>;
