//! MCP's messages, read no further than gavel needs. Both sides of the proxy use them.

pub(crate) mod eras;
pub(crate) mod greeting;
pub(crate) mod headers;
pub(crate) mod lines;
pub(crate) mod message;
pub(crate) mod pages;
pub(crate) mod requests;
pub(crate) mod server_info;
pub(crate) mod tool;
pub(crate) mod vetting;
