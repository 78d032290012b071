//! `gavel tools` and `gavel doctor`: what a server lists.

use std::{sync::Arc, time::Duration};

use crate::{
    error::Error,
    protocol::{greeting::Greeting, message::Era, tool::ToolList},
    runtime,
    upstream::{Upstream, endpoint::Endpoint, inbox::NoopListener, link::Launcher},
};

/// Starts or connects to a server, and returns its tools from all pages. `name` is for logs.
///
/// # Errors
/// When the server cannot be started or reached, stops, refuses, or is not done within `limit`.
pub fn catalog(
    name: &str,
    endpoint: Endpoint,
    limit: Option<Duration>,
) -> Result<Arc<ToolList>, Error> {
    runtime::run(async |children| {
        let launcher = Launcher {
            name: name.into(),
            endpoint,
            children,
            listener: Arc::new(NoopListener),
            contact: Arc::default(),
        };
        let list = async {
            let upstream =
                Upstream::open(launcher.launch()?, &launcher, Greeting::own(), Era::Session);
            upstream.await?.list_tools().await
        };
        let Some(limit) = limit else { return list.await };
        tokio::time::timeout(limit, list).await.unwrap_or(Err(Error::Silent(limit.as_secs())))
    })
}
