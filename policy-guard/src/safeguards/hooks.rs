//! The host's own code, run before and after a handler.

use std::{
    fmt::{self, Display},
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use serde_json::{Map, Value};

use crate::{Caller, Invocation, Object, quote::quote};

pub(crate) type Boxed<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// A call as a hook or an authorizer sees it.
#[derive(Debug, Clone)]
pub struct HookCall(pub(crate) Invocation);

impl HookCall {
    /// What the policy decides.
    pub fn action(&self) -> &str {
        &self.0.action
    }

    /// What runs: the action, unless the call [names a tool](Invocation::tool).
    pub fn tool(&self) -> &str {
        self.0.tool.as_deref().unwrap_or(&self.0.action)
    }

    /// Who is acting.
    pub fn caller(&self) -> &Caller {
        &self.0.caller
    }

    /// What is acted on, if that is known.
    pub fn resource(&self) -> Option<&str> {
        self.0.resource.as_deref()
    }

    /// The kind of access, if that is known.
    pub fn scope(&self) -> Option<&str> {
        self.0.effective_scope()
    }

    /// The arguments, as earlier hooks left them.
    pub fn args(&self) -> &Map<String, Value> {
        &self.0.args
    }

    /// Takes the arguments, for a before hook to return.
    pub fn into_args(self) -> Map<String, Value> {
        self.0.args
    }
}

pub(crate) struct Hook<I, O> {
    /// Its place among all hooks, so that their order does not depend on whose settings win.
    place: u64,
    pub(crate) name: String,
    run: Box<dyn Fn(I) -> Boxed<'static, Result<O, String>> + Send + Sync>,
}

impl<I, O> Hook<I, O> {
    pub(crate) fn new<F, E: Display>(
        name: String,
        hook: impl Fn(I) -> F + Send + Sync + 'static,
    ) -> Arc<Self>
    where
        F: Future<Output = Result<O, E>> + Send + 'static,
    {
        static ADDED: AtomicU64 = AtomicU64::new(0);
        let run = move |input| -> Boxed<'static, _> {
            let running = hook(input);
            Box::pin(async { running.await.map_err(|error| error.to_string()) })
        };
        Arc::new(Self { place: ADDED.fetch_add(1, Ordering::Relaxed), name, run: Box::new(run) })
    }

    /// The cause of a failure goes to the operator, and not to the model.
    pub(crate) async fn run(&self, input: I) -> Option<O> {
        let log = |error: &String| {
            let (hook, error) = (quote(&self.name), policy_eval::printable(error));
            tracing::warn!(%hook, %error, "a hook failed");
        };
        (self.run)(input).await.inspect_err(log).ok()
    }
}

impl<I, O> fmt::Debug for Hook<I, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Hook").field(&self.name).finish()
    }
}

pub(crate) type After = Arc<Hook<(HookCall, Value), Value>>;

#[derive(Debug, Clone, Default)]
pub(crate) struct Hooks {
    pub(crate) before: Vec<Arc<Hook<HookCall, Object>>>,
    pub(crate) after: Vec<After>,
    pub(crate) authorizers: Vec<Arc<Hook<HookCall, bool>>>,
    pub(crate) excluded: Vec<String>,
}

impl Hooks {
    pub(crate) fn add(&mut self, other: &Self) {
        merge(&mut self.before, &other.before);
        merge(&mut self.after, &other.after);
        merge(&mut self.authorizers, &other.authorizers);
        self.excluded.extend_from_slice(&other.excluded);
    }

    pub(crate) fn drop_excluded(&mut self) {
        self.before.retain(|hook| !self.excluded.contains(&hook.name));
        self.after.retain(|hook| !self.excluded.contains(&hook.name));
    }
}

fn merge<I, O>(hooks: &mut Vec<Arc<Hook<I, O>>>, others: &[Arc<Hook<I, O>>]) {
    hooks.extend_from_slice(others);
    hooks.sort_by_key(|hook| hook.place);
    hooks.dedup_by_key(|hook| hook.place);
}
