//! Tools that are Rust functions, with schemas that come from their types.

mod builder;
mod call;
mod server;
mod tool;

pub use self::{builder::TypedBuilder, call::ToolCall, server::TypedServer, tool::TypedTool};
