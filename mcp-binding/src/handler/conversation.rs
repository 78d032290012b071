//! Runs a tool call, prompt or resource read, asking the client's user where the guard says to.

use policy_guard::{Cleared, Invocation, RunError};
use rmcp::model::JsonObject;

use super::Guarded;
use crate::{
    Context,
    elicitation::{self, Way},
    rounds::{self, Reply, Retry},
};

impl<H> Guarded<H> {
    /// `handler` gets the request without the guard's own state, and the decided arguments.
    pub(super) async fn converse<Q: Retry + Clone, R: Reply, E, F>(
        &self,
        call: Invocation,
        mut request: Q,
        context: Context,
        handler: impl Fn(Q, JsonObject, Context) -> F,
    ) -> Result<R, RunError<E>>
    where
        F: Future<Output = Result<R, E>>,
    {
        let way = elicitation::way(&context);
        let call = if way.is_some() { call.attended() } else { call };
        let mut call = rounds::take_round(call, &mut request, self.guard().mode());
        loop {
            let (request, context, handler) = (&request, &context, &handler);
            let start = |mut cleared: Cleared| async move {
                let continuation = cleared.take_continuation();
                let running = handler(request.clone(), cleared.into_args(), context.clone());
                let mut response = running.await?;
                rounds::nest_state(&mut response, continuation).await;
                Ok(response)
            };
            call = match self.guard().run(call, start).await {
                Err(RunError::Question(question)) if way == Some(Way::DuringCall) => {
                    match elicitation::during_call(&question, context).await {
                        Some(accepted) => question.answer(accepted),
                        None => return Err(RunError::Refused(question.unanswered())),
                    }
                }
                Err(RunError::Question(question)) => return Ok(rounds::ask(&question).into()),
                result => return result,
            };
        }
    }
}
