//! The third step: gives a cleared call its token and its time, and runs the handler.

use std::{mem, sync::Arc};

use super::{admit::Admitted, run::Run};
use crate::{
    Cause, Cleared, Deadline, HookCall, Invocation, Mode, Object, Outcome, Refusal, RunError,
    Screen, Token, Withheld, quote::quote, safeguards::Steps,
};

impl Run<'_> {
    pub(super) async fn execute<T, E, F>(
        &mut self,
        admitted: Admitted,
        handler: impl FnOnce(Cleared) -> F,
    ) -> Result<T, RunError<E>>
    where
        F: Future<Output = Result<T, E>>,
    {
        let cleared = self.equip(admitted).await.map_err(RunError::Refused)?;
        let deadline = cleared.deadline.clone();
        // This stands if the handler panics or is dropped.
        self.outcome = Some(Outcome::Unknown);
        // The handler's future is dropped by the end of this line, and may withdraw the call then.
        let result = deadline.limit(handler(cleared)).await;
        let result = result.ok_or_else(|| self.timed_out())?;
        self.outcome = Some(if result.is_ok() { Outcome::Ok } else { Outcome::Error });
        result.map_err(RunError::Handler)
    }

    /// The call with all that its handler needs.
    pub(super) async fn equip(
        &mut self,
        Admitted { mut call, continuation, prompt }: Admitted,
    ) -> Result<Cleared, Refusal> {
        let deadline = Deadline::new(self.safeguards.timeout.flatten());
        let token = self.token(&call, &deadline).await?;
        let (screen, delivery) = (self.screen(&call, token.clone()), self.delivery.clone());
        Ok(Cleared {
            args: mem::take(&mut call.args),
            continuation,
            deadline,
            delivery,
            token,
            screen,
            prompt,
        })
    }

    fn timed_out<E>(&self) -> RunError<E> {
        let limit = self.safeguards.timeout.flatten().unwrap_or_default();
        if self.delivery.is_held() {
            return RunError::Refused(self.refused(Refusal::unsent(&self.action, limit)));
        }
        self.count_failure();
        RunError::Withheld(Withheld::timed_out(&self.action, limit))
    }

    async fn token(
        &self,
        call: &Invocation,
        deadline: &Deadline,
    ) -> Result<Option<Token>, Refusal> {
        let Some(connection) = &self.safeguards.connection else { return Ok(None) };
        let scopes = self.safeguards.scopes.as_deref().unwrap_or_default();
        let fetch = self.guard.shared.connections.token(connection, scopes, &call.caller);
        let error = match Box::pin(deadline.limit(fetch)).await {
            Some(Ok(token)) => return Ok(Some(token)),
            Some(Err(error)) => error.to_string(),
            None => "timed out".to_owned(),
        };
        tracing::warn!(connection = %quote(connection), %error, "could not get a token");
        if self.guard.mode() == Mode::Observe {
            return Ok(None);
        }
        Err(self.refused(self.refusal(Cause::Credential, "no credential could be had for it")))
    }

    fn screen(&mut self, call: &Invocation, token: Option<Token>) -> Option<Screen> {
        self.needs_screen(call).then_some(())?;
        let validator =
            self.output_schema(call).and_then(|it| self.guard.shared.validators.get(it));
        let after = mem::take(&mut self.safeguards.hooks.after);
        Some(Screen(Arc::new(Steps {
            action: call.action.clone(),
            token,
            hooks: (!after.is_empty()).then(|| (HookCall(call.clone()), after)),
            has_schema: call.output_schema.is_some(),
            validator,
            redaction: mem::take(&mut self.safeguards.redaction),
            max_bytes: self.safeguards.max_result_bytes,
        })))
    }

    /// The schema that the result is to be checked against.
    pub(super) fn output_schema<'c>(&self, call: &'c Invocation) -> Option<&'c Arc<Object>> {
        call.output_schema.as_ref().filter(|_| self.safeguards.validates_output != Some(false))
    }

    pub(super) fn needs_screen(&self, call: &Invocation) -> bool {
        let all = &self.safeguards;
        self.output_schema(call).is_some()
            || all.connection.is_some()
            || all.max_result_bytes.is_some()
            || !all.redaction.is_empty()
            || !all.hooks.after.is_empty()
    }
}
