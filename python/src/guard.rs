//! A running guard. Whatever may wait does so without the interpreter's lock.

use std::{
    mem,
    path::PathBuf,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use policy_guard::{Approver, Guard, Mode, Watcher};
use pyo3::prelude::*;

use crate::{
    call::{Call, Caller, Tool},
    errors::{AnswerError, ConfigError, StoreError, raise},
    json,
    policy::{Layers, Policy},
    relay,
    settings::{self, ChannelSettings},
};

struct Running {
    _watchers: Vec<Watcher>,
    guard: Guard,
}

/// What `gavel.Guard` is built on.
#[pyclass(frozen, weakref, module = "gavel._native")]
pub(crate) struct Core {
    running: Mutex<Option<Running>>,
    follows_files: bool,
}

/// Who answers an approval: a user, their roles and their tenant.
type Person = (String, Vec<String>, Option<String>);

fn approver((user, roles, tenant): Person) -> Approver {
    tenant.into_iter().fold(Approver::new(user).roles(roles), Approver::tenant)
}

impl Core {
    fn running(&self) -> MutexGuard<'_, Option<Running>> {
        self.running.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn guard(&self) -> PyResult<Guard> {
        relay::refuse_fork()?;
        let guard = self.running().as_ref().map(|running| running.guard.clone());
        guard.ok_or_else(|| raise::<ConfigError>("the guard is closed"))
    }
}

#[pymethods]
impl Core {
    /// `policy` and `files` are alternatives. All paths are absolute, but for the store's.
    #[new]
    #[expect(clippy::too_many_arguments, reason = "one for each setting")]
    fn new(
        py: Python<'_>,
        policy: Option<&Policy>,
        files: Vec<PathBuf>,
        origin: String,
        mode: &str,
        store: Option<PathBuf>,
        channels: Vec<ChannelSettings>,
        shadow: Vec<PathBuf>,
        keep_numbers: bool,
    ) -> PyResult<Self> {
        let (mode, follows_files) = (settings::mode(mode)?, !files.is_empty());
        if policy.is_none() && !follows_files && mode != Mode::Observe {
            return Err(raise::<ConfigError>("a Guard needs a policy, unless it only observes"));
        }
        relay::start()?;
        py.detach(|| {
            let compiled = match policy {
                Some(policy) => policy.layers.compile_for_guard()?,
                None => Layers::read(&files)?.compile_for_guard()?,
            };
            // One program can have several guards, whose policies need have no names.
            let origin =
                policy.map_or(origin.clone(), |it| format!("{origin}{}", it.layers.digest()));
            let mut builder = Guard::builder(compiled).mode(mode).origin(origin);
            for channel in channels {
                builder = builder.channel(channel.start()?);
            }
            if !keep_numbers {
                builder = builder.without_numbers();
            }
            let guard = builder.store(settings::open_store(store)?).build();
            let guard = guard.map_err(raise::<ConfigError>)?;
            guard.review_approvals().map_err(raise::<StoreError>)?;
            let watchers = [
                follows_files.then(|| guard.watch(files, || ())),
                (!shadow.is_empty()).then(|| guard.watch_shadow(shadow)),
            ];
            let watchers = watchers.into_iter().flatten().collect::<Result<_, _>>();
            let running = Running { _watchers: watchers.map_err(raise::<ConfigError>)?, guard };
            Ok(Self { running: Some(running).into(), follows_files })
        })
    }

    fn require_open(&self, py: Python<'_>) -> PyResult<()> {
        py.detach(|| self.guard().map(drop))
    }

    /// Tells the inventory of a tool, so that it can name those never called.
    fn note_listed(&self, py: Python<'_>, tool: &Tool) -> PyResult<()> {
        py.detach(|| self.guard().map(|guard| guard.note_listed(&tool.0)))
    }

    /// With a `fault`, the call is invalid.
    fn start(
        &self,
        py: Python<'_>,
        tool: &Tool,
        caller: Option<&Caller>,
        arguments: &str,
        fault: Option<String>,
    ) -> PyResult<Call> {
        py.detach(|| {
            let call = tool.0.clone().args_text(arguments);
            let call = caller.into_iter().fold(call, |call, it| call.caller(it.0.clone()));
            let call = fault.into_iter().fold(call, |call, why| call.invalid(why));
            Ok(Call::new(self.guard()?, call))
        })
    }

    fn reload(&self, py: Python<'_>, policy: &Policy) -> PyResult<()> {
        if self.follows_files {
            return Err(raise::<ConfigError>("this guard follows its files: change those instead"));
        }
        py.detach(|| {
            self.guard()?.reload(policy.layers.compile_for_guard()?).map_err(raise::<ConfigError>)
        })
    }

    fn approvals<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let open = py.detach(|| self.guard()?.approvals().list().map_err(raise::<StoreError>))?;
        json::to_python(py, &serde_json::json!(open))
    }

    fn approve(
        &self,
        py: Python<'_>,
        id: &str,
        person: Person,
        lasting: Option<Duration>,
    ) -> PyResult<bool> {
        py.detach(|| {
            let (approvals, approver) = (self.guard()?.approvals(), approver(person));
            let approval = match lasting {
                Some(lasting) => approvals.approve_for(id, &approver, lasting),
                None => approvals.approve(id, &approver),
            };
            approval.map(|it| it.is_approved()).map_err(not_taken)
        })
    }

    fn reject(
        &self,
        py: Python<'_>,
        id: &str,
        person: Person,
        reason: Option<&str>,
    ) -> PyResult<()> {
        py.detach(|| {
            self.guard()?
                .approvals()
                .reject(id, &approver(person), reason)
                .map(drop)
                .map_err(not_taken)
        })
    }

    fn flush(&self, py: Python<'_>) -> PyResult<()> {
        py.detach(|| self.guard()?.flush().map_err(raise::<StoreError>))
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        if relay::is_forked() {
            return Ok(());
        }
        py.detach(|| {
            let running = self.running().take();
            running.map_or(Ok(()), |it| it.guard.flush().map_err(raise::<StoreError>))
        })
    }
}

fn not_taken(error: policy_guard::AnswerError) -> PyErr {
    match error {
        policy_guard::AnswerError::Store(error) => raise::<StoreError>(error),
        error => raise::<AnswerError>(error),
    }
}

impl Drop for Core {
    fn drop(&mut self) {
        let Some(running) = self.running().take() else { return };
        // It would wait for threads that a forked process lacks.
        if relay::is_forked() {
            return mem::forget(running);
        }
        Python::try_attach(|py| py.detach(|| drop(running)));
    }
}
