//! Runs one call through the guard, asking the client's user where the guard says to.

use std::{sync::Arc, time::Instant};

use mcp_calls::{
    Invocations, Missing,
    reply::Reply,
    results::Envelope,
    rounds::{self, ANSWER_KEY},
};
use policy_guard::{Cleared, Invocation, Question, Refusal, RunError};
use serde_json::{Value, json};

use super::{
    backend::Backend,
    calls::{Subject, observed},
    forward::created_task,
    generation::{GenerationGuard, overtaken},
    screening::{Shape, screened},
};
use crate::{
    bulk,
    json::Json,
    protocol::{
        greeting::TASKS,
        message::{Era, MISSING_CAPABILITY, PROGRESS, Request, Response},
        tool::Tool,
    },
    transport::client::Context,
    upstream::inbox::Options,
};

pub(super) struct Conversation<'c> {
    pub(super) calls: &'c Invocations<'c>,
    pub(super) backend: &'c Backend,
    pub(super) context: &'c Context,
    pub(super) generation: &'c GenerationGuard,
    pub(super) subject: Subject,
    pub(super) tool: Result<Arc<Tool>, Missing>,
    /// `None` for a request about a resource that is no read of its contents.
    pub(super) envelope: Option<Envelope>,
}

pub(super) fn needs_tasks() -> Response {
    let data = json!({ "requiredCapabilities": { "extensions": { TASKS: {} } } });
    Response::error_with(MISSING_CAPABILITY, "Missing required client capability", data)
}

impl Conversation<'_> {
    /// The server gets the very text that was decided, less the guard's own state.
    pub(super) async fn run(&self, mut request: Request) -> Result<Response, Reply> {
        let (greeting, size) = (&self.context.greeting, request.frame().len());
        let mut answer: Option<(String, Value)> = None;
        loop {
            if let Some(still_stands) = request.waiting.until.and(request.waiting.recheck.as_ref())
                && !still_stands().await
            {
                let cause = "the caller's token expired or changed while this call waited, so it did not run: send it again";
                return Ok(Response::failure(cause));
            }
            let turn = bulk::turn(size).await;
            let call = self.subject.call(self.calls, &request.params, self.tool.as_deref());
            let call = if greeting.takes_forms() && self.envelope.is_some() {
                call.attended()
            } else {
                call
            };
            let call = match answer.take() {
                Some((ticket, answer)) => rounds::answered(call, &ticket, &answer),
                None => self.take_round(call, &mut request),
            };
            let call = request
                .waiting
                .until
                .into_iter()
                .fold(call.host_waits(), Invocation::waiting_until);
            let start = |cleared| {
                // The guard is done with the parsed arguments.
                let sending = self.send(request.clone(), cleared);
                drop(turn);
                sending
            };
            let refusal = match self.calls.guard().run(call, start).await.map_err(RunError::flatten)
            {
                Ok(response) | Err(RunError::Handler(response)) => return Ok(response),
                Err(RunError::Refused(refusal)) => refusal,
                Err(RunError::Question(question)) if greeting.era == Era::Stateless => {
                    let asked = json!({ ANSWER_KEY: { "method": "elicitation/create", "params": form(&question) } });
                    let state = rounds::asked_state(&question);
                    return Ok(Response::ok(
                        json!({ "resultType": "input_required", "inputRequests": asked, "requestState": state }),
                    ));
                }
                Err(RunError::Question(question)) => {
                    let form = Request::new("elicitation/create", form(&question));
                    let (ticket, pending) = (question.ticket().to_owned(), question.unanswered());
                    // Somebody else may answer while the form is open.
                    let answered = tokio::select! {
                        answered = Box::pin(self.ask(form)) => answered,
                        Ok(_) = Box::pin(self.wait(pending.clone(), &request)) => Some(Value::Null),
                    };
                    if let Some(given) = answered {
                        request.waiting.until =
                            pending.waits_until().filter(|_| !rounds::is_answer(&given));
                        answer = Some((ticket, given));
                        continue;
                    }
                    pending
                }
                Err(other) => return Reply::split(other).map_or_else(Ok, Err),
            };
            let Some(until) = refusal.waits_until() else {
                return Err(Reply::of(RunError::Refused(refusal)));
            };
            tokio::select! {
                biased;
                () = self.generation.ended() => {
                    let mut response = overtaken();
                    response.waits_until = Some(Box::new(until));
                    return Ok(response);
                }
                waited = Box::pin(self.wait(refusal, &request)) => {
                    request.waiting.until = Some(waited.map_err(|it| Reply::of(RunError::Refused(it)))?);
                }
            }
        }
    }

    /// `None` if no answer came.
    async fn ask(&self, form: Request) -> Option<Value> {
        let answer = self.context.client.ask(&form, &self.context.outbox, None).await?;
        Some(read_answer(&answer.result.ok()?))
    }

    async fn wait(&self, refusal: Refusal, request: &Request) -> Result<Instant, Refusal> {
        let token = request.meta().get("progressToken");
        let report = |progress: f64, message: String| {
            if token.is_given() {
                let report = Json::from(json!({ "progress": progress, "message": message }));
                self.context
                    .outbox
                    .notify(&Request::new(PROGRESS, report.with("progressToken", token.clone())));
            }
            std::future::ready(())
        };
        let waited = self.context.client.hung_up.run_until_cancelled(refusal.clone().wait(report));
        waited.await.unwrap_or(Err(refusal))
    }

    fn take_round(&self, call: Invocation, request: &mut Request) -> Invocation {
        if self.calls.guard().mode() == policy_guard::Mode::Observe {
            return observed(call, &request.params);
        }
        let given = request.params.get("requestState").string();
        let mut state = given.clone();
        let call = rounds::take_round(call, &mut state, || {
            let answer = request.params.get("inputResponses").get(ANSWER_KEY);
            request.params = request.params.without("inputResponses");
            answer.is_given().then(|| read_answer(&answer))
        });
        if state != given {
            request.params = request
                .params
                .with("requestState", state.as_deref().map(Json::from).unwrap_or_default());
        }
        call
    }

    /// A result with `isError` is an error too, so that the guard counts it as a failure.
    fn send(
        &self,
        request: Request,
        mut cleared: Cleared,
    ) -> impl Future<Output = Result<Response, RunError<Response>>> {
        let (continuation, screen) = (cleared.take_continuation(), cleared.screen().cloned());
        let (delivery, deadline) = (cleared.delivery().clone(), cleared.deadline().clone());
        delivery.hold();
        let options =
            Options::for_call(cleared.token().cloned(), delivery, self.tool.as_ref().ok().cloned());
        drop(cleared);
        async move {
            self.generation.check().map_err(RunError::Handler)?;
            let wants_task = request.params.get("task").is_given();
            let response = self.backend.send(request, self.context, options, deadline).await;

            let (greeting, result) =
                (&self.context.greeting, &response.result.clone().unwrap_or_default());
            let [kind, is_error] = result.get_all(["resultType", "isError"]);
            let has_rounds = greeting.era == Era::Stateless || response.era == Some(Era::Stateless);
            let needs_input = has_rounds && kind.is("input_required");
            let task = (self.envelope == Some(Envelope::Tool))
                .then(|| created_task(wants_task, result))
                .flatten();
            if task.is_some() && kind.is("task") && !greeting.takes_tasks() {
                return Err(RunError::Handler(needs_tasks()));
            }
            task.iter().for_each(|task| self.calls.own_task(task, screen.clone()));
            // Whatever it calls itself, a result with content has all of its safeguards.
            let contents = result.get_all(["content", "structuredContent", "contents", "messages"]);
            let is_empty =
                |it: &Json| !it.is_given() || it.is_array() && it.items().next().is_none();
            let is_aside = (needs_input || task.is_some()) && contents.iter().all(is_empty);
            let shape = self.envelope.filter(|_| !is_aside).map_or(Shape::Aside, Shape::End);
            let has_failed = response.result.is_err() || is_error.is_true();
            let response =
                screened(response, shape, screen.as_ref()).await.map_err(RunError::Withheld)?;
            if needs_input {
                let state =
                    response.result.as_ref().ok().and_then(|it| it.get("requestState").string());
                if let Some(nested) = rounds::nest_state(state.as_deref(), continuation).await {
                    return Ok(response.map(|result| result.with("requestState", &*nested)));
                }
            }
            if has_failed { Err(RunError::Handler(response)) } else { Ok(response) }
        }
    }
}

fn form(question: &Question) -> Value {
    json!({ "mode": "form", "message": question.text(), "requestedSchema": rounds::form_schema(question) })
}

/// Only its strings, since a client may send anything.
fn read_answer(answer: &Json) -> Value {
    let members = answer.get("content").members().take(16);
    let content: serde_json::Map<_, _> =
        members.filter_map(|(key, value)| Some((key.string()?, value.string()?.into()))).collect();
    json!({ "action": answer.get("action").string(), "content": content })
}
