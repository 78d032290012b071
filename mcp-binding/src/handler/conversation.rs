//! Runs a tool call, prompt or resource read, asking the client's user where the guard says to.

use mcp_calls::Invocations;
use policy_guard::{Cleared, Invocation, RunError, Screen};
use rmcp::model::JsonObject;

use super::{Guarded, cancel_on_timeout, equipped};
use crate::{
    Context,
    elicitation::{self, Way},
    results::{self, Screened},
    rounds::{self, Reply, Retry},
};

impl<H> Guarded<H> {
    /// `handler` gets the request without the guard's own state, and the decided arguments. The
    /// response comes with the screen that it went through.
    pub(super) async fn converse<Q: Retry + Clone, R: Reply + Screened, E: Screened, F>(
        &self,
        calls: &Invocations<'_>,
        call: Invocation,
        mut request: Q,
        context: Context,
        handler: impl Fn(Q, JsonObject, Context) -> F,
    ) -> Result<(R, Option<Screen>), RunError<E>>
    where
        F: Future<Output = Result<R, E>>,
    {
        let way = elicitation::way(&context);
        let call = if way.is_some() { call.attended() } else { call };
        let mut call = rounds::take_round(call, &mut request, self.guard().mode());
        let stop = context.ct.child_token();
        loop {
            let (request, context, handler, stop) = (&request, &context, &handler, &stop);
            let start = |mut cleared: Cleared| async move {
                let continuation = cleared.take_continuation();
                let screen = cleared.screen().cloned();
                let mut context = equipped(context.clone(), calls, &cleared);
                context.ct = stop.clone();
                let result = handler(request.clone(), cleared.into_args(), context).await;
                let mut response = results::screened(result, screen.as_ref()).await?;
                rounds::nest_state(&mut response, continuation).await;
                Ok((response, screen))
            };
            call = match self.guard().run(call, start).await.map_err(RunError::flatten) {
                Err(RunError::Question(question)) if way == Some(Way::DuringCall) => {
                    match elicitation::during_call(&question, context).await {
                        Some(accepted) => question.answer(accepted),
                        None => return Err(RunError::Refused(question.unanswered())),
                    }
                }
                Err(RunError::Question(question)) => {
                    return Ok((rounds::ask(&question).into(), None));
                }
                result => return cancel_on_timeout(result, || stop.cancel()),
            };
        }
    }
}
