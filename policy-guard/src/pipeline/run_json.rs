//! Runs a handler whose result is plain JSON, which the guard can screen by itself.

use std::{fmt::Display, sync::Arc};

use serde_json::Value;

use crate::{Caller, Cleared, Guard, Invocation, RunError};

impl Guard {
    /// Like [`run`](Self::run), and passes the result through the call's [`Screen`](crate::Screen).
    /// The handler's error comes back as text, screened too.
    ///
    /// # Errors
    /// As for `run`, and [`RunError::Withheld`] when the result does not pass.
    pub async fn run_json<E: Display, F>(
        &self,
        call: Invocation,
        handler: impl FnOnce(Cleared) -> F,
    ) -> Result<Value, RunError<String>>
    where
        F: Future<Output = Result<Value, E>>,
    {
        let screened = |cleared: Cleared| async move {
            let screen = cleared.screen().cloned();
            let result = handler(cleared).await.map_err(|error| error.to_string());
            match (result, screen) {
                (result, None) => result.map_err(RunError::Handler),
                (Ok(result), Some(screen)) => {
                    screen.apply(result).await.map_err(RunError::Withheld)
                }
                (Err(error), Some(screen)) => Err(RunError::Handler(screen.apply_to_error(error))),
            }
        };
        self.run(call.screened_by_handler(), screened).await.map_err(RunError::flatten)
    }

    /// Like [`resume`](Self::resume), with the result screened as by [`run_json`](Self::run_json).
    ///
    /// # Errors
    /// As for those.
    pub async fn resume_json<E: Display, F>(
        &self,
        approval: &str,
        caller: impl Into<Arc<Caller>>,
        handler: impl FnOnce(Cleared) -> F,
    ) -> Result<Value, RunError<String>>
    where
        F: Future<Output = Result<Value, E>>,
    {
        let call = self.held_call(approval, caller.into()).await.map_err(RunError::Refused)?;
        self.run_json(call, handler).await
    }
}
