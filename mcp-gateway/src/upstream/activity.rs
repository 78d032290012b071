//! What a server is working on, and when it answers: a busy server is not a hung one.

use std::time::Duration;

use tokio::{
    sync::{Notify, futures::Notified},
    time::sleep,
};

use crate::sync::{Registered, Registry};

/// Looking now and then spares each call from waking anybody.
const POLL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Activity {
    /// The ids of the open requests that may keep the server from answering others.
    work: Registry<u64>,
    answers: Notify,
}

impl Activity {
    /// The request counts as work until the result is dropped.
    pub(super) fn begin(&self, method: &str, id: u64) -> Option<Registered<u64>> {
        let is_work = !matches!(method, "ping" | "server/discover" | "subscriptions/listen");
        is_work.then(|| self.work.add(id))
    }

    pub(super) fn note_answer(&self) {
        self.answers.notify_waiters();
    }

    pub(super) fn next_answer(&self) -> Notified<'_> {
        self.answers.notified()
    }

    /// Resolves once the requests that are open now have ended. Later ones do not hold it up.
    pub(super) fn present_work(&self) -> impl Future<Output = ()> {
        let newest = self.work.all().into_iter().max();
        async move {
            while self.work.last(|id| Some(*id) <= newest).is_some() {
                sleep(POLL).await;
            }
        }
    }
}
