//! The same road in two halves, for a host that runs the call itself.

use std::{convert::Infallible, time::Duration};

use hmac::Mac;

use super::{admit, run::Run};
use crate::{
    Cleared, Event, Guard, Invocation, Mode, Outcome, RunError, StoreError, audit, ids,
    store::{Access, Table},
};

impl Guard {
    /// Does all that [`run`](Self::run) does before the handler. The host then runs the call on
    /// the arguments that it gets back, applies any timeout, and calls [`finish`](Self::finish).
    ///
    /// `id` is the host's own name for this call. If its end is not reported within an hour, or
    /// before the id is used again, its outcome is [`Outcome::Unknown`].
    ///
    /// # Errors
    /// [`RunError::Refused`] or [`RunError::Question`], as for `run`.
    pub async fn admit(
        &self,
        id: &str,
        mut call: Invocation,
    ) -> Result<Cleared, RunError<Infallible>> {
        loop {
            let spare = self.spare(&call);
            match self.admit_once(id, call).await {
                Ok(cleared) => return Ok(cleared),
                Err(stop) => call = admit::wait(stop, spare).await?,
            }
        }
    }

    async fn admit_once(
        &self,
        id: &str,
        call: Invocation,
    ) -> Result<Cleared, RunError<Infallible>> {
        let loaded = self.loaded();
        let mut run = Run::new(self, &loaded, &call);
        run.is_hosted = true;
        run.id = (self.mode() != Mode::Observe).then(|| self.hosted_run(id, &call.action));
        let checked = run.check(call).await.map_err(RunError::Refused)?;
        let admitted = run.admit(checked).await?;
        let cleared = run.equip(admitted).await;
        run.outcome.take_if(|_| cleared.is_ok());
        run.finish().await;
        cleared.map_err(RunError::Refused)
    }

    /// Records how a call that was [admitted](Self::admit) with this id and action has ended. Any
    /// guard on the same store can, in any process. [`Outcome::NotRun`] takes the call off its
    /// limits, and its approval stays used.
    ///
    /// Returns false, and records nothing, if no such call is under way. An observer cannot tell.
    ///
    /// # Errors
    /// When the store fails. It is safe to try again.
    pub async fn finish(
        &self,
        id: &str,
        action: &str,
        outcome: Outcome,
    ) -> Result<bool, StoreError> {
        let mut duration = None;
        if self.mode() != Mode::Observe {
            let (run, now, status) =
                (self.hosted_run(id, action), self.shared.clock.now(), outcome.as_str());
            // Only the run's record says which totals a refund touches.
            let scope = match outcome {
                Outcome::NotRun => Access::Write.into(),
                _ => self.shared.store.scope(Access::Write, || vec![(Table::Running, run.clone())]),
            };
            let ending = self
                .shared
                .store
                .submit(scope, move |records| audit::finish(records, &run, status, now, None));
            let Some(micros) = ending.await? else { return Ok(false) };
            duration = (outcome != Outcome::Unknown).then(|| Duration::from_micros(micros));
        }
        if outcome == Outcome::Error {
            self.loaded().recorder.iter().for_each(|it| it.failure(action));
        }
        self.shared.listeners.tell(Event::Finished { action, outcome, duration });
        Ok(true)
    }

    /// A digest, so that an id of any length and content is a short key that names no other run.
    fn hosted_run(&self, id: &str, action: &str) -> String {
        let parts: [&[u8]; 4] =
            [b"hosted", &(id.len() as u64).to_le_bytes(), id.as_bytes(), action.as_bytes()];
        ids::hex(
            &parts.iter().fold(self.shared.store.mac(), Mac::chain_update).finalize().into_bytes(),
        )
    }
}
