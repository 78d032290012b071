//! `gavel tools`: a server's whole tool list.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::{
    Error, ServerCommand, runtime,
    upstream::{Deaf, Greeting, Launcher, Upstream},
};

/// Starts the server, and returns its `tools/list` result with all pages joined.
///
/// # Errors
/// When the server cannot be started, stops, stays silent or refuses.
pub fn catalog(command: ServerCommand) -> Result<Value, Error> {
    runtime::run(async |children| {
        let launcher = Launcher::new(command, children, Arc::new(Deaf));
        let upstream = Upstream::open(launcher.launch()?, &launcher, Greeting::own()).await?;
        Ok(json!({ "tools": upstream.list_tools().await? }))
    })
}
