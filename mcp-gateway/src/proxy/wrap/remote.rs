//! Looks after the connection to a remote server, which may end while the server lives on.

use std::{sync::Arc, time::Duration};

use tokio::time::sleep;

use super::session::WrapSession;
use crate::{sync::lock, upstream::Upstream};

/// How often a lost server is tried for a client that waits for updates, and so may send nothing.
const RETRY: Duration = Duration::from_secs(5);

impl WrapSession {
    /// Ends `upstream` if it stops answering. The client's next request then connects again.
    pub(super) fn tend(self: Arc<Self>, upstream: Arc<Upstream>, is_return: bool) {
        tokio::spawn(self.follow(upstream, is_return));
    }

    async fn follow(self: Arc<Self>, upstream: Arc<Upstream>, is_return: bool) {
        let (name, stop) = (self.server.name(), self.launcher.children.stop_token());
        if is_return {
            tracing::info!("`{name}` is connected again");
            self.resume_watches(&upstream).await;
            self.announce_lists();
        }
        let cause = upstream.lost().await;
        if stop.is_cancelled() || !self.note_loss(&upstream, &cause) {
            return;
        }
        tracing::warn!("`{name}` is down, and is tried again at the next request: {cause}");
        upstream.close().await;
        while stop.run_until_cancelled(sleep(RETRY)).await.is_some() {
            if lock(&self.watches).is_empty() || self.connect(&upstream.greeting).await.is_ok() {
                return;
            }
        }
    }

    async fn resume_watches(&self, upstream: &Upstream) {
        let uris: Vec<_> = lock(&self.watches).keys().cloned().collect();
        for uri in uris {
            match upstream.watch(&uri).await {
                Ok(watch) => {
                    // The client may have unsubscribed meanwhile.
                    if let Some(kept) = lock(&self.watches).get_mut(&uri) {
                        *kept = watch;
                    }
                }
                Err(error) => {
                    tracing::warn!("a subscription to `{}` is lost: {error}", self.server.name());
                }
            }
        }
    }
}
