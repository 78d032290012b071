//! The guarded handler, and the checks that its methods share.

mod conversation;
mod methods;

use std::sync::Arc;

use mcp_calls::Invocations;
use policy_guard::{Cleared, Guard, Invocation, Mode, RunError, Screen};
use rmcp::{
    ErrorData,
    model::{CacheScope, Tool},
};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    Binding, Context,
    catalog::definition,
    reply::{self, error_data},
    results::{self, Aside},
};

/// A [`rmcp::ServerHandler`] behind a guard; see [`Binding::wrap`].
#[derive(Debug, Clone)]
pub struct Guarded<H> {
    inner: H,
    binding: Binding,
}

impl<H> Guarded<H> {
    pub(crate) fn new(inner: H, binding: Binding) -> Self {
        Self { inner, binding }
    }

    fn guard(&self) -> &Guard {
        &self.binding.shared.server.guard
    }

    fn is_observing(&self) -> bool {
        self.guard().mode() == Mode::Observe
    }

    fn calls(&self, context: &Context) -> Invocations<'_> {
        let shared = &self.binding.shared;
        Invocations::new(&shared.server, (shared.identify)(context).map(Arc::new))
    }

    /// Runs a request about a resource that is no read of its contents.
    async fn run<T: Serialize + DeserializeOwned + Send, F>(
        &self,
        calls: &Invocations<'_>,
        call: Invocation,
        mut context: Context,
        handler: impl FnOnce(Context) -> F,
    ) -> Result<T, ErrorData>
    where
        F: Future<Output = Result<T, ErrorData>>,
    {
        context.ct = context.ct.child_token();
        let stop = context.ct.clone();
        let start = |cleared: Cleared| async move {
            let result = handler(equipped(context, calls, &cleared)).await.map(Aside);
            results::screened(result, cleared.screen()).await
        };
        let result = self.guard().run(call, start).await.map_err(RunError::flatten);
        let result = cancel_on_timeout(result, || stop.cancel());
        result.map(|Aside(result)| result).map_err(reply::protocol_error)
    }

    /// Makes the tool's output schema fit its redacted results.
    fn advertise(&self, calls: &Invocations<'_>, tool: &mut Tool) {
        if tool.output_schema.is_some() {
            tool.output_schema =
                self.guard().output_schema(&calls.tool(&tool.name, definition(tool)));
        }
    }

    /// For a method that no rule covers, but that is served only to a known caller.
    async fn identify(
        &self,
        method: &str,
        context: &Context,
    ) -> Result<Invocations<'_>, ErrorData> {
        let calls = self.calls(context);
        calls.require_caller(method).await.map_err(error_data)?;
        Ok(calls)
    }

    /// For a list, which is on record before it is served.
    async fn list(&self, method: &str, context: &Context) -> Result<Invocations<'_>, ErrorData> {
        let calls = self.calls(context);
        calls.note_list(method).await.map_err(error_data)?;
        Ok(calls)
    }

    /// Gives the task's screen.
    async fn require_owner(
        &self,
        method: &str,
        task: &str,
        context: &Context,
    ) -> Result<Option<Screen>, ErrorData> {
        self.calls(context).require_owner(method, task).await.map_err(error_data)
    }

    /// Keeps the items of a list that the caller could use.
    fn filter<T>(
        &self,
        scope: &mut Option<CacheScope>,
        items: &mut Vec<T>,
        call: impl Fn(&T) -> Invocation,
    ) {
        items.retain(|item| self.guard().could_run(&call(item)));
        self.make_private(scope);
    }

    /// What one caller may see must not be served to another from a shared cache.
    fn make_private(&self, scope: &mut Option<CacheScope>) {
        if !self.is_observing() {
            *scope = Some(CacheScope::Private);
        }
    }
}

/// Gives the inner handler what the guard has for it.
fn equipped(mut context: Context, calls: &Invocations<'_>, cleared: &Cleared) -> Context {
    context.extensions.insert(cleared.deadline().clone());
    if let Some(caller) = calls.caller() {
        context.extensions.insert(Arc::clone(caller));
    }
    if let Some(token) = cleared.token() {
        context.extensions.insert(token.clone());
    }
    context
}

/// Dropping the handler's future does not reach the work that it spawned.
fn cancel_on_timeout<T, E>(
    result: Result<T, RunError<E>>,
    cancel: impl FnOnce(),
) -> Result<T, RunError<E>> {
    if matches!(&result, Err(RunError::Withheld(withheld)) if withheld.is_timeout()) {
        cancel();
    }
    result
}
