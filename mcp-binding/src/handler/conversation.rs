//! Runs a tool call, prompt or resource read, asking the client's user where the guard says to.

use std::time::Instant;

use mcp_calls::{
    Invocations,
    rounds::{answered, is_answer},
};
use policy_guard::{Cleared, Invocation, Refusal, RunError, Screen};
use rmcp::model::{JsonObject, ProgressNotificationParam};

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
        let mut call = rounds::take_round(call.host_waits(), &mut request, self.guard().mode());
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
            let spare = self.guard().may_wait().then(|| call.clone());
            let refusal = match self.guard().run(call, start).await.map_err(RunError::flatten) {
                Err(RunError::Question(question)) if way == Some(Way::DuringCall) => {
                    let (ticket, pending) =
                        (question.ticket().to_owned(), question.pending().clone());
                    // Somebody else may answer while the form is open.
                    let settled = async {
                        if wait(pending.clone(), context).await.is_err() {
                            std::future::pending().await
                        }
                    };
                    if let Some(answer) =
                        Box::pin(elicitation::during_call(&question, context, settled)).await
                    {
                        let until = pending.waits_until().filter(|_| !is_answer(&answer));
                        call = answered(question.into_call(), &ticket, &answer);
                        call = until.into_iter().fold(call, Invocation::waiting_until);
                        continue;
                    }
                    pending
                }
                Err(RunError::Question(question)) => {
                    return Ok((rounds::ask(&question).into(), None));
                }
                Err(RunError::Refused(refusal)) => refusal,
                result => return cancel_on_timeout(result, || stop.cancel()),
            };
            let Some(spare) = spare else { return Err(RunError::Refused(refusal)) };
            call = spare
                .waiting_until(Box::pin(wait(refusal, context)).await.map_err(RunError::Refused)?);
        }
    }
}

/// A call that its client has given up must not run on a later approval.
async fn wait(refusal: Refusal, context: &Context) -> Result<Instant, Refusal> {
    let report = |progress, message: String| async move {
        if let Some(token) = context.meta.get_progress_token() {
            let report = ProgressNotificationParam::new(token, progress).with_message(message);
            if context.peer.notify_progress(report).await.is_err() {
                context.ct.cancel();
            }
        }
    };
    let waited = context.ct.run_until_cancelled(refusal.clone().wait(report)).await;
    waited
        .filter(|_| !context.ct.is_cancelled() && !context.peer.is_transport_closed())
        .unwrap_or(Err(refusal))
}
