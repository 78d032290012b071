//! The warning, on every page, that a file has changed and did not load.

use askama::Template;

use super::{page::Failure, text::shown};
use crate::telemetry::reloads;

#[derive(Template)]
#[template(path = "faults.html")]
struct Banner {
    faults: [(&'static str, Vec<String>); 2],
}

/// Empty while the files in force are those on disk.
pub(super) fn banner() -> askama::Result<String> {
    let reloads::Faults { config, policy } = reloads::faults();
    Banner { faults: [("configuration", config), ("policy", policy)] }.render()
}

/// For a page that is open already.
pub(super) async fn alone() -> Result<axum::response::Html<String>, Failure> {
    Ok(banner()?.into())
}
