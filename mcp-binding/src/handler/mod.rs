//! The guarded handler, and the checks that its methods share.

mod conversation;
mod methods;

use policy_guard::{Cleared, Guard, Invocation, Mode, RunError};
use rmcp::{ErrorData, model::CacheScope};

use crate::{Binding, Context, invocations::Invocations, reply};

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
        &self.binding.shared.guard
    }

    fn is_observing(&self) -> bool {
        self.guard().mode() == Mode::Observe
    }

    fn calls(&self, context: &Context) -> Invocations<'_> {
        Invocations::new(&self.binding.shared, context)
    }

    async fn run<T, F>(
        &self,
        call: Invocation,
        handler: impl FnOnce(Cleared) -> F,
    ) -> Result<T, ErrorData>
    where
        F: Future<Output = Result<T, ErrorData>>,
    {
        let result = self.guard().run(call, handler).await;
        result.map_err(reply::protocol_error)
    }

    /// Fails with the guard's refusal of `call`, if it has one.
    async fn require(&self, call: Invocation) -> Result<(), ErrorData> {
        self.run(call, |_| std::future::ready(Ok(()))).await
    }

    /// For a request that the binding itself bars. An observer neither refuses nor counts it.
    async fn refuse(&self, call: Invocation) -> Result<(), ErrorData> {
        if self.is_observing() { Ok(()) } else { self.require(call).await }
    }

    /// For a method that no rule covers, but that is served only to a known caller.
    async fn identify(
        &self,
        method: &str,
        context: &Context,
    ) -> Result<Invocations<'_>, ErrorData> {
        let calls = self.calls(context);
        if !calls.is_identified() {
            self.refuse(calls.method(method)).await?;
        }
        Ok(calls)
    }

    /// For a list, which is on record before it is served.
    async fn list(&self, method: &str, context: &Context) -> Result<Invocations<'_>, ErrorData> {
        let calls = self.identify(method, context).await?;
        let noted = self.guard().note_list_request(&calls.method(method)).await;
        noted.map_err(|refusal| reply::protocol_error(RunError::Refused(refusal)))?;
        Ok(calls)
    }

    /// Someone else's task gets the same answer as one that does not exist.
    async fn require_owner(
        &self,
        method: &str,
        task: &str,
        context: &Context,
    ) -> Result<(), ErrorData> {
        let calls = self.calls(context);
        let owns = |caller| self.binding.shared.tasks.owns(caller, task);
        if calls.principal().is_some_and(owns) {
            return Ok(());
        }
        let call = calls.method(method).invalid("this caller has no such task");
        self.refuse(call).await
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
