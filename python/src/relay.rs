//! Threads that carry log lines and wake-ups from Rust's threads into Python.
//!
//! No other thread of a guard takes the interpreter's lock, so none can deadlock with it.

use std::{
    io::{self, Write},
    process,
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, mpsc},
    task::Wake,
    thread::{self, JoinHandle},
};

use pyo3::prelude::*;
use tracing::{Level, Metadata};
use tracing_subscriber::fmt::MakeWriter;

use crate::errors::{ConfigError, raise};

type Job = Box<dyn FnOnce(Python<'_>) -> PyResult<()> + Send>;
type Running = (mpsc::Sender<Job>, JoinHandle<()>);

struct Relay(Mutex<Option<Running>>);

// Apart, since a log handler may be slow, or may itself wait for a guarded call.
static LOGS: Relay = Relay(Mutex::new(None));
static WAKES: Relay = Relay(Mutex::new(None));

/// The process that opened the first guard.
static OWNER: OnceLock<u32> = OnceLock::new();

impl Relay {
    fn running(&self) -> MutexGuard<'_, Option<Running>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn start(&self) -> io::Result<()> {
        let mut running = self.running();
        if running.is_none() {
            let (sender, jobs) = mpsc::channel::<Job>();
            let run = |job: Job| {
                Python::try_attach(|py| job(py).unwrap_or_else(|it| it.write_unraisable(py, None)));
            };
            let thread = thread::Builder::new().name("gavel-relay".into());
            *running = Some((sender, thread.spawn(move || jobs.into_iter().for_each(run))?));
        }
        Ok(())
    }

    /// Returns false once it has stopped.
    fn send(&self, job: impl FnOnce(Python<'_>) -> PyResult<()> + Send + 'static) -> bool {
        self.running().as_ref().is_some_and(|(sender, _)| sender.send(Box::new(job)).is_ok())
    }

    fn stop(&self) {
        let running = self.running().take();
        if let Some((sender, thread)) = running {
            drop(sender);
            let _ = thread.join();
        }
    }
}

pub(crate) fn start() -> PyResult<()> {
    refuse_fork()?;
    OWNER.get_or_init(process::id);
    let log = tracing_subscriber::fmt().without_time().with_level(false).with_target(false);
    // This fails only if it has been done before.
    let _ = log.with_writer(Logging).try_init();
    Ok(LOGS.start().and(WAKES.start())?)
}

/// Delivers what is queued, before the interpreter ends.
#[pyfunction]
pub(crate) fn stop_relays(py: Python<'_>) {
    if !is_forked() {
        py.detach(|| [&LOGS, &WAKES].into_iter().for_each(Relay::stop));
    }
}

/// A forked process has none of a guard's threads, and only seems to hold its SQLite locks.
pub(crate) fn is_forked() -> bool {
    OWNER.get().is_some_and(|owner| *owner != process::id())
}

pub(crate) fn refuse_fork() -> PyResult<()> {
    let cause = "this process was forked from one that had made a Guard, and cannot use one: \
                 make the Guard after the fork, or use multiprocessing's \"spawn\" method";
    if is_forked() { Err(raise::<ConfigError>(cause)) } else { Ok(()) }
}

fn log(py: Python<'_>, level: Level, line: &str) -> PyResult<()> {
    let method = match level {
        Level::ERROR => "error",
        Level::WARN => "warning",
        _ => "info",
    };
    let logger = py.import("logging")?.call_method1("getLogger", ("gavel",))?;
    logger.call_method1(method, ("%s", line)).map(drop)
}

/// A Python function that wakes whoever waits for a call.
pub(crate) struct Callback(pub(crate) Py<PyAny>);

impl Wake for Callback {
    fn wake(self: Arc<Self>) {
        WAKES.send(move |py| self.0.call0(py).map(drop));
    }
}

struct Logging;

/// The subscriber writes each event in one piece.
struct Line(Level);

impl MakeWriter<'_> for Logging {
    type Writer = Line;

    fn make_writer(&self) -> Line {
        Line(Level::INFO)
    }

    fn make_writer_for(&self, event: &Metadata<'_>) -> Line {
        Line(*event.level())
    }
}

impl Write for Line {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (level, line) = (self.0, String::from_utf8_lossy(bytes).trim().to_owned());
        if !LOGS.send(move |py| log(py, level, &line)) && level <= Level::WARN {
            io::stderr().write_all(bytes)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
