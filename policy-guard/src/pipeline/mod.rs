//! The one road of a call: check, admit, execute, finish.

mod admission;
mod admit;
mod check;
mod execute;
mod finish;
mod hosted;
mod listing;
mod resume;
mod run;
mod run_json;

use self::run::Run;
use crate::{Cleared, Guard, Invocation, RunError};

impl Guard {
    /// Decides `call` and, if it is cleared and on record, runs `handler` on the decided
    /// arguments. In observe mode every call is cleared.
    ///
    /// # Errors
    /// [`RunError::Refused`] when the call does not run, [`RunError::Question`] when its user is
    /// to be asked, [`RunError::Handler`] with the handler's own error, and
    /// [`RunError::Withheld`] when it times out.
    pub async fn run<T, E, F>(
        &self,
        call: Invocation,
        handler: impl FnOnce(Cleared) -> F,
    ) -> Result<T, RunError<E>>
    where
        F: Future<Output = Result<T, E>>,
    {
        let loaded = self.loaded();
        let mut run = Run::new(self, &loaded, &call);
        let checked = run.check(call).await.map_err(RunError::Refused)?;
        let admitted = run.admit(checked).await.map_err(RunError::widen)?;
        let result = run.execute(admitted, handler).await;
        run.finish().await;
        result
    }
}
