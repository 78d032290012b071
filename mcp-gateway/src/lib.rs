//! Puts MCP servers behind a gavel policy.
//!
//! This is the inside of the `gavel` command, and offers no stable Rust API.
//!
//! `upstream` is one connection to one server. `forward` is an rmcp handler that serves one client
//! from it. Neither decides anything: [`wrap()`] and [`serve()`] put the handler behind
//! `mcp-binding`.

mod auth;
mod catalog;
mod console;
mod enforced;
mod error;
mod forward;
mod http;
mod lines;
mod log;
mod manifest;
mod pins;
mod runtime;
pub mod search;
mod serve;
mod stdio;
mod unmatched;
mod upstream;
mod wrap;

pub use auth::{Auth, ClaimNames, Jwt, JwtKeys, StaticTokens};
pub use catalog::{catalog, catalog_within};
pub use console::{Console, ConsoleSettings, ConsoleUsers, Listing, Scene, Wording, random_secret};
pub use enforced::{Enforced, Reloads};
pub use error::Error;
pub use http::{HttpSettings, secure_url};
pub use log::log_to_stderr;
pub use manifest::{Manifest, ManifestTool};
pub use pins::Pins;
pub use serve::{Plan, Remote, Server, Source, Updates, UpstreamPlan, caller_of, name_flaw, serve};
pub use upstream::{Endpoint, ServerCommand, ServerUrl, UrlError};
pub use wrap::wrap;

type Context = rmcp::service::RequestContext<rmcp::RoleServer>;

/// No update under these locks can be left half done, so a poisoned one is still good.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
