//! What a session needs to know of a policy that is enforced.

use std::sync::Arc;

use policy_eval::Policy;
use tokio::sync::watch;

/// A policy that is enforced, and not only observed.
pub struct Enforced {
    /// The policy at start. Its rules that match no tool are logged.
    pub policy: Arc<Policy>,
    /// Tools, by name or pattern, that are decided as another action. The first match wins.
    pub actions: Vec<(String, String)>,
    /// Clients are told to list again after each.
    pub reloads: Reloads,
}

/// Carries word of a reload from the watcher's thread to each session.
#[derive(Default)]
pub struct Reloads(pub(crate) watch::Sender<()>);

impl Reloads {
    /// What to call after each reload.
    pub fn announcer(&self) -> impl Fn() + Send + use<> {
        let sessions = self.0.clone();
        move || sessions.send_replace(())
    }
}
