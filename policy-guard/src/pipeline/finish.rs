//! The last step: records how a call ended, and gives back what one that did not run has spent.

use super::run::Run;
use crate::{
    Event, Outcome, StoreError, audit,
    clock::micros_since,
    store::{Access, Scope, Table, Transaction},
};

/// It is harmless to repeat.
trait Ending: Fn(&mut dyn Transaction) -> Result<(), StoreError> + Clone + Send + 'static {}

impl<F: Fn(&mut dyn Transaction) -> Result<(), StoreError> + Clone + Send + 'static> Ending for F {}

impl Run<'_> {
    pub(super) async fn finish(&mut self) {
        let Some((outcome, scope, ending)) = self.end() else { return };
        let store = &self.guard.shared.store;
        // A refund is waited for, since the caller may send the call again at once.
        if outcome != Outcome::NotRun
            || Box::pin(store.submit(scope.clone(), ending.clone())).await.is_err()
        {
            store.post(scope, ending);
        }
    }

    pub(super) fn count_failure(&self) {
        self.loaded.recorder.iter().for_each(|it| it.failure(&self.action));
    }

    /// Tells of the outcome, once. Returns it with what the store must do, if anything.
    fn end(&mut self) -> Option<(Outcome, Scope, impl Ending + use<>)> {
        let outcome = self.outcome.take()?;
        let outcome = if self.delivery.is_held() { Outcome::NotRun } else { outcome };
        if outcome == Outcome::Error {
            self.count_failure();
        }
        if self.is_cleared {
            let (action, duration) = (&*self.action, Some(self.started.elapsed()));
            self.guard.shared.listeners.tell(Event::Finished { action, outcome, duration });
        }
        let (id, taken) = (self.id.take()?, self.taken.clone());
        let (now, latency) = (self.guard.shared.clock.now(), Some(micros_since(self.started)));
        let scope = self.guard.shared.store.scope(Access::Write, || {
            let refunded = self.keys.drain(..).filter(|_| outcome == Outcome::NotRun);
            refunded.chain([(Table::Running, id.clone())]).collect()
        });
        Some((outcome, scope, move |records: &mut dyn Transaction| {
            let was_open = audit::finish(records, &id, outcome.as_str(), now, latency)?.is_some();
            if was_open && outcome == Outcome::NotRun { taken.restore(records) } else { Ok(()) }
        }))
    }
}

/// For a call that is cancelled, or whose handler panics.
impl Drop for Run<'_> {
    fn drop(&mut self) {
        if let Some((_, scope, ending)) = self.end() {
            self.guard.shared.store.post(scope, ending);
        }
    }
}
