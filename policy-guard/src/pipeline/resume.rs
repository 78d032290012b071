//! Takes a call up again from the approval that holds it.

use std::sync::Arc;

use crate::{
    Caller, Cause, Cleared, Guard, Invocation, Mode, Refusal, RunError,
    approvals::Record,
    call::{invocation::Round, refusal::NO_SUCH_APPROVAL},
    store::Access,
};

impl Guard {
    /// Runs the call that an approval holds, as repeating it would. `caller` must be who made it.
    ///
    /// # Errors
    /// As for [`run`](Self::run). An approval that has ended is refused, and none is opened.
    pub async fn resume<T, E, F>(
        &self,
        approval: &str,
        caller: impl Into<Arc<Caller>>,
        handler: impl FnOnce(Cleared) -> F,
    ) -> Result<T, RunError<E>>
    where
        F: Future<Output = Result<T, E>>,
    {
        let call = self.held_call(approval, caller.into()).await.map_err(RunError::Refused)?;
        self.run(call, handler).await
    }

    pub(super) async fn held_call(
        &self,
        approval: &str,
        caller: Arc<Caller>,
    ) -> Result<Invocation, Refusal> {
        let (id, now) = (approval.to_owned(), self.shared.clock.now());
        let found =
            self.shared.store.submit(Access::Read, move |records| Record::open(records, &id, now));
        let found = found.await.map_err(|error| Refusal::unrecorded(approval, &error))?;
        if self.mode() == Mode::Observe {
            return Err(Refusal::ended(approval));
        }
        let Some((record, held)) = found else {
            return Ok(Invocation::new(approval)
                .caller(caller)
                .barred(Cause::ApprovalEnded, NO_SUCH_APPROVAL));
        };
        let mut call = held.invocation(&record.action).caller(caller);
        call.round = Round::Held(record.id);
        call.is_hooked = true;
        if held.digits.is_some() {
            return Ok(
                call.invalid("resuming would change how its numbers are written, so repeat it")
            );
        }
        if held.must_be_repeated {
            return Ok(
                call.invalid("it has safeguards of its own, so repeat it instead of resuming")
            );
        }
        Ok(call)
    }
}
