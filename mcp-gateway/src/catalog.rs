//! `gavel tools`: a server's whole tool list.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::{
    Endpoint, Error, runtime,
    upstream::{Deaf, Greeting, Launcher, Upstream},
};

/// Starts or connects to the server, and returns its `tools/list` result with all pages joined.
///
/// # Errors
/// When the server cannot be started or reached, stops, stays silent or refuses.
pub fn catalog(endpoint: impl Into<Endpoint>) -> Result<Value, Error> {
    runtime::run(async |children| {
        let launcher = Launcher::new(endpoint, children, Arc::new(Deaf));
        let upstream = Upstream::open(launcher.launch()?, &launcher, Greeting::own()).await?;
        Ok(json!({ "tools": upstream.list_tools().await? }))
    })
}
