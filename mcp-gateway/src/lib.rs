//! Puts MCP servers behind a gavel policy.
//!
//! This is the inside of the `gavel` command, and offers no stable Rust API.
//!
//! A message stays the text that it came as (`json`), and only what the decision needs is read
//! (`protocol`). It comes in through `transport`, is put to the guard by `proxy`, and goes out
//! through `upstream`. None of them decides anything.

mod auth;
mod bulk;
mod catalog;
mod console;
mod error;
mod http_client;
mod json;
mod log;
pub mod login;
mod output;
mod protocol;
mod proxy;
mod runtime;
pub mod search;
mod sync;
mod telemetry;
mod transport;
mod upstream;

pub use auth::{Auth, ClaimNames, ClaimPath, Jwt, JwtKeys, StaticTokens, Surroundings};
pub use catalog::catalog;
pub use console::{
    Console, ConsoleSettings, ConsoleSnapshot, ConsoleUsers, Listing, Wording, random_secret,
};
pub use error::{Error, UrlError};
pub use http_client::secure_url;
pub use json::Json;
pub use log::{log_to_stderr, warn_on_stderr};
pub use protocol::tool::{Tool, ToolList};
pub use proxy::{
    manifest::{Manifest, ManifestTool},
    pins::Pins,
    serve::{
        Plan, Remote, SessionLimits, Source, Updates, UpstreamPlan, name_flaw, serve,
        tool_name_flaw,
    },
    server::ProxiedServer,
    wrap::{Reloads, wrap, wrap_url},
};
pub use telemetry::{metrics::note_event, reloads::note_reload};
pub use transport::http::HttpSettings;
pub use upstream::{
    endpoint::{Endpoint, ServerUrl},
    process::ServerCommand,
};
