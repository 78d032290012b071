//! One thread that carries log lines and wake-ups from Rust's threads into Python.
//!
//! No other thread of a guard takes the interpreter's lock, so none can deadlock with it.

use std::{
    io::{self, Write},
    process,
    sync::{Arc, Mutex, OnceLock, PoisonError, mpsc},
    task::Wake,
    thread::{self, JoinHandle},
};

use pyo3::prelude::*;
use tracing::{Level, Metadata};
use tracing_subscriber::fmt::MakeWriter;

use crate::errors::{ConfigError, raise};

enum Message {
    Log(Level, String),
    Wake(Arc<Callback>),
}

static RELAY: Mutex<Option<(mpsc::Sender<Message>, JoinHandle<()>)>> = Mutex::new(None);

/// The process that opened the first guard.
static OWNER: OnceLock<u32> = OnceLock::new();

pub(crate) fn start() -> PyResult<()> {
    refuse_fork()?;
    let mut relay = RELAY.lock().unwrap_or_else(PoisonError::into_inner);
    if relay.is_none() {
        OWNER.get_or_init(process::id);
        let (sender, messages) = mpsc::channel();
        let deliver_all = || messages.into_iter().for_each(deliver);
        *relay =
            Some((sender, thread::Builder::new().name("gavel-relay".into()).spawn(deliver_all)?));
        let log = tracing_subscriber::fmt().without_time().with_level(false).with_target(false);
        // This fails only if it has been done before.
        let _ = log.with_writer(Logging).try_init();
    }
    Ok(())
}

/// Delivers what is queued, before the interpreter ends.
#[pyfunction]
pub(crate) fn stop_relay(py: Python<'_>) {
    if is_forked() {
        return;
    }
    let relay = RELAY.lock().unwrap_or_else(PoisonError::into_inner).take();
    if let Some((sender, thread)) = relay {
        drop(sender);
        let _ = py.detach(|| thread.join());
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

fn send(message: Message) {
    let relay = RELAY.lock().unwrap_or_else(PoisonError::into_inner);
    match (&*relay, message) {
        (Some((sender, _)), message) => drop(sender.send(message)),
        (None, Message::Log(level, line)) if level <= Level::WARN => {
            drop(writeln!(io::stderr(), "{line}"));
        }
        (None, _) => {}
    }
}

fn deliver(message: Message) {
    Python::try_attach(|py| {
        let delivered = match message {
            Message::Wake(callback) => callback.0.call0(py).map(drop),
            Message::Log(level, line) => log(py, level, &line),
        };
        delivered.unwrap_or_else(|error| error.write_unraisable(py, None));
    });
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
        send(Message::Wake(self));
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
        send(Message::Log(self.0, String::from_utf8_lossy(bytes).trim().to_owned()));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
