//! The one road of a call: check, admit, execute, finish.

mod admission;
mod admit;
mod check;
mod execute;
mod finish;
mod hosted;
mod listing;
mod offer;
mod resume;
mod review;
mod run;
mod run_json;
mod settle;

use self::run::Run;
use crate::{Cleared, Guard, Invocation, RunError};

impl Guard {
    /// Decides `call` and, if it is cleared and on record, runs `handler` on the decided
    /// arguments. In observe mode every call is cleared. A pending call is kept open for its
    /// channel's [wait](crate::Channel::wait).
    ///
    /// # Errors
    /// [`RunError::Refused`] when the call does not run, [`RunError::Question`] when its user is
    /// to be asked, [`RunError::Handler`] with the handler's own error, and
    /// [`RunError::Withheld`] when it times out.
    pub async fn run<T, E, F>(
        &self,
        mut call: Invocation,
        handler: impl FnOnce(Cleared) -> F,
    ) -> Result<T, RunError<E>>
    where
        F: Future<Output = Result<T, E>>,
    {
        loop {
            let (loaded, spare) = (self.loaded(), self.spare(&call));
            let mut run = Run::new(self, &loaded, &call);
            let checked = run.check(call).await.map_err(RunError::Refused)?;
            match run.admit(checked).await {
                Ok(admitted) => {
                    let result = run.execute(admitted, handler).await;
                    run.finish().await;
                    return result;
                }
                Err(stop) => {
                    call = Box::pin(admit::wait(stop, spare)).await.map_err(RunError::widen)?
                }
            }
        }
    }
}
