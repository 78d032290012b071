//! `gavel tools`: a server's whole tool list.

use std::{sync::Arc, time::Duration};

use serde_json::{Value, json};

use crate::{
    Endpoint, Error, runtime,
    upstream::{Children, Deaf, Greeting, Launcher, Upstream},
};

/// Starts or connects to the server, and returns its `tools/list` result with all pages joined.
///
/// # Errors
/// When the server cannot be started or reached, stops, stays silent or refuses.
pub fn catalog(endpoint: impl Into<Endpoint>) -> Result<Value, Error> {
    runtime::run(async |children| list(endpoint.into(), children).await)
}

/// Like [`catalog`], but gives up after `limit`.
///
/// # Errors
/// As for [`catalog`].
pub fn catalog_within(endpoint: Endpoint, limit: Duration) -> Result<Value, Error> {
    runtime::run(async |children| {
        let listed = tokio::time::timeout(limit, list(endpoint, children)).await;
        listed.unwrap_or(Err(Error::Silent(limit.as_secs())))
    })
}

async fn list(endpoint: Endpoint, children: Children) -> Result<Value, Error> {
    let launcher = Launcher::new(endpoint, children, Arc::new(Deaf));
    let upstream = Upstream::open(launcher.launch()?, &launcher, Greeting::own()).await?;
    Ok(json!({ "tools": upstream.list_tools().await? }))
}
