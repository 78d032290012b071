//! Finds out how an upstream is now. An idle connection does not notice that its server has gone.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::Mutex,
    time::{Instant, timeout},
};

use super::routes::Connected;
use crate::{
    console::Standing,
    error::Error,
    protocol::greeting::Greeting,
    upstream::{
        children::Children,
        endpoint::Endpoint,
        inbox::NoopListener,
        link::Launcher,
        supervisor::{Job, Purpose},
    },
};

/// Somebody is waiting for a page.
const PATIENCE: Duration = Duration::from_secs(3);

/// The latest finding and its time, so that those who ask together share one.
#[derive(Default)]
pub(super) struct Checkup(Mutex<Option<(Instant, Standing)>>);

impl Connected {
    pub(super) async fn check(&self, name: &str, children: &Children) -> Standing {
        let asked = Instant::now();
        let mut latest = self.checkup.0.lock().await;
        if let Some((_, standing)) = latest.as_ref().filter(|(found, _)| *found > asked) {
            return standing.clone();
        }
        let standing = match self.plan.per_session {
            None => timeout(PATIENCE, self.check_shared()).await,
            Some(_) => timeout(PATIENCE, self.check_sessions(name, children)).await,
        };
        let silent = format!("the MCP server did not answer within {} seconds", PATIENCE.as_secs());
        let standing = standing.unwrap_or(Standing::Failing(silent));
        *latest = Some((Instant::now(), standing.clone()));
        standing
    }

    /// Lists its tools as a client would, which also finds changes that it did not announce.
    async fn check_shared(&self) -> Standing {
        let upstream = match self.supervisor.state().upstream() {
            Ok(upstream) => upstream,
            Err(error) => return self.not_connected(error),
        };
        match upstream.list_tools().await {
            Ok(_) => Standing::Up,
            Err(error) if upstream.has_stopped() || upstream.latest_tools().is_err() => {
                Standing::Down(error.to_string())
            }
            Err(error) => Standing::Failing(error.to_string()),
        }
    }

    async fn check_sessions(&self, name: &str, children: &Children) -> Standing {
        if let Err(error) = self.supervisor.state().health {
            return self.not_connected(error);
        }
        let sessions = self.session_states();
        let running = sessions.iter().filter(|it| it.health.is_ok()).count();
        let is_remote = matches!(self.plan.endpoint, Endpoint::Http(_));
        // A program is not started just to be looked at, unless it may have been mended.
        if (is_remote || running == 0 && self.contact.latest().failure.is_some())
            && let Err(error) = self.probe(name, children).await
        {
            return Standing::Down(error.to_string());
        }
        let failures = sessions.iter().filter_map(|it| it.health.as_ref().err());
        let failures: Vec<_> = failures.filter(|it| !matches!(it, Error::Starting)).collect();
        match failures.first() {
            Some(error) => {
                let (failed, all) = (failures.len(), sessions.len());
                Standing::Failing(format!("for {failed} of {all} sessions, {error}"))
            }
            None if is_remote => Standing::Up,
            None => Standing::PerSession(running),
        }
    }

    async fn probe(&self, name: &str, children: &Children) -> Result<(), Error> {
        let launcher = Launcher {
            name: name.into(),
            endpoint: self.plan.endpoint.clone(),
            children: children.clone(),
            listener: Arc::new(NoopListener),
            contact: Arc::clone(&self.contact),
        };
        let job = Job { launcher, greeting: Greeting::own(), purpose: Purpose::Probe };
        job.connect().await?.latest_tools().map(drop)
    }

    /// A server that is being tried again is down until that works.
    fn not_connected(&self, error: Error) -> Standing {
        match (error, self.contact.latest().failure) {
            (Error::Starting, None) => Standing::Starting,
            (Error::Starting, Some(error)) | (error, _) => Standing::Down(error.to_string()),
        }
    }
}
