//! Forwarding, shared by `gavel wrap` and `gavel serve`.
//!
//! A [`guarded::Proxy`] puts one request to the guard, and the guard has it sent to a
//! [`backend::Backend`]. Nothing here decides a call.

mod backend;
mod calls;
mod conversation;
mod forward;
mod generation;
mod guarded;
mod listen;
pub(crate) mod manifest;
pub(crate) mod pins;
mod relay;
mod screening;
pub(crate) mod serve;
pub(crate) mod server;
pub(crate) mod wrap;
