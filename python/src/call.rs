//! One call on its way through the guard, which Python drives step by step.

use std::{
    future::poll_fn,
    mem,
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError},
    task::{Context, Poll, Waker},
};

use policy_guard::{Cleared, Delivery, Guard, Hints, Invocation, Refusal, RunError};
use pyo3::{exceptions::PyRuntimeError, prelude::*, types::PyDict};

use crate::{json, relay};

/// Who is acting.
#[pyclass(frozen, module = "gavel._native")]
pub(crate) struct Caller(pub(crate) Arc<policy_guard::Caller>);

#[pymethods]
impl Caller {
    #[new]
    #[expect(clippy::too_many_arguments, reason = "one for each attribute")]
    fn new(
        user: Option<String>,
        tenant: Option<String>,
        agent: Option<String>,
        roles: Option<Vec<String>>,
        cwd: Option<String>,
        home: Option<String>,
        claims: Option<&Bound<'_, PyDict>>,
        context: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        use policy_guard::Caller;
        let mut caller = Caller::new();
        caller = user.into_iter().fold(caller, Caller::user);
        caller = tenant.into_iter().fold(caller, Caller::tenant);
        caller = agent.into_iter().fold(caller, Caller::agent);
        caller = roles.into_iter().fold(caller, Caller::roles);
        caller = cwd.into_iter().fold(caller, Caller::cwd);
        caller = home.into_iter().fold(caller, Caller::home);
        if let Some(claims) = claims {
            caller = caller.claims(json::read(claims, "`claims`")?);
        }
        if let Some(context) = context {
            caller = caller.context(json::read(context, "`context`")?);
        }
        Ok(Self(caller.into()))
    }
}

/// What all calls of one function have in common.
#[pyclass(frozen, module = "gavel._native")]
pub(crate) struct Tool(pub(crate) Invocation);

#[pymethods]
impl Tool {
    #[new]
    fn new(
        action: String,
        function: String,
        read_only: bool,
        destructive: bool,
        command: Option<String>,
        workdir: Option<String>,
    ) -> Self {
        let hints = Hints::new().read_only(read_only).destructive(destructive);
        let tool = Invocation::new(action).tool(function).hints(hints);
        let tool = command.into_iter().fold(tool, Invocation::command_argument);
        Self(workdir.into_iter().fold(tool, Invocation::workdir_argument))
    }
}

type Run = Pin<Box<dyn Future<Output = Result<(), RunError<()>>> + Send>>;

/// Between the guard's handler and the Python function that it stands for.
#[derive(Default)]
struct Handoff {
    /// Set once the call is cleared.
    delivery: OnceLock<Delivery>,
    succeeded: OnceLock<bool>,
}

/// A call that the guard is deciding, or has cleared.
#[pyclass(frozen, module = "gavel._native")]
pub(crate) struct Call {
    run: Mutex<Option<Run>>,
    handoff: Arc<Handoff>,
}

impl Call {
    pub(crate) fn new(guard: Guard, call: Invocation) -> Self {
        let handoff = Arc::new(Handoff::default());
        let theirs = Arc::clone(&handoff);
        let handler = move |cleared: Cleared| {
            theirs.delivery.get_or_init(|| cleared.delivery().clone());
            poll_fn(move |_| match theirs.succeeded.get() {
                Some(succeeded) => Poll::Ready(succeeded.then_some(()).ok_or(())),
                None => Poll::Pending,
            })
        };
        let run: Run = Box::pin(async move { guard.run(call, handler).await });
        Self { run: Some(run).into(), handoff }
    }

    fn run(&self) -> MutexGuard<'_, Option<Run>> {
        self.run.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Dropping a run that has not returned records its outcome as unknown, or as not run.
    fn close(&self, py: Python<'_>) {
        let Some(mut run) = self.run().take() else { return };
        if relay::is_forked() {
            return mem::forget(run);
        }
        py.detach(move || {
            if self.handoff.succeeded.get().is_some() {
                let _ = run.as_mut().poll(&mut Context::from_waker(Waker::noop()));
            }
        });
    }
}

#[pymethods]
impl Call {
    /// Whether the call is cleared. If it is not yet, `wake` is called when to ask again. A refusal
    /// is raised.
    fn poll(&self, py: Python<'_>, wake: Py<PyAny>) -> PyResult<bool> {
        let ended = || PyRuntimeError::new_err("the call has ended");
        let waker = Waker::from(Arc::new(relay::Callback(wake)));
        let polled = py.detach(|| {
            let mut run = self.run();
            let polled = run.as_mut()?.as_mut().poll(&mut Context::from_waker(&waker));
            run.take_if(|_| polled.is_ready());
            Some(polled)
        });
        match polled.ok_or_else(ended)? {
            Poll::Pending => Ok(self.handoff.delivery.get().is_some()),
            Poll::Ready(Err(RunError::Refused(refusal))) => Err(exception(py, &refusal)?),
            Poll::Ready(_) => Err(ended()),
        }
    }

    /// Records how the function ended. `None` means that it was interrupted.
    fn finish(&self, py: Python<'_>, succeeded: Option<bool>) {
        if let Some(succeeded) = succeeded {
            self.handoff.succeeded.get_or_init(|| succeeded);
        }
        self.close(py);
    }

    /// Gives back what the call has spent, since its function will not run.
    fn withdraw(&self, py: Python<'_>) {
        self.handoff.delivery.get().inspect(|delivery| delivery.hold());
        self.close(py);
    }
}

fn exception(py: Python<'_>, refusal: &Refusal) -> PyResult<PyErr> {
    let details = json::to_python(py, &refusal.details())?;
    let arguments = (refusal.message(), refusal.cause().as_str(), details);
    Ok(PyErr::from_value(py.import("gavel._errors")?.call_method1("refusal", arguments)?))
}
