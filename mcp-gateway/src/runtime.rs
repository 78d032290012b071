//! Runs one job with a server, and leaves no process behind.

use std::io;

use tokio::runtime::Builder;
use tokio_util::sync::CancellationToken;

use crate::{bulk::STACK_BYTES, error::Error, telemetry::Exporter, upstream::children::Children};

/// Runs `job` until it ends or a signal does, then stops every child that it started.
///
/// One thread serves both sides: waking a second one costs more than forwarding a call.
pub(crate) fn run<T>(job: impl AsyncFnOnce(Children) -> Result<T, Error>) -> Result<T, Error> {
    run_on(Builder::new_current_thread(), async |children, stop| {
        stop.run_until_cancelled(job(children)).await.unwrap_or(Err(Error::Interrupted))
    })
}

/// [`run`] for a session on stdio, where a signal is no failure: clients end their servers that way.
pub(crate) fn run_session(
    job: impl AsyncFnOnce(Children) -> Result<(), Error>,
) -> Result<(), Error> {
    match run(job) {
        Err(Error::Interrupted) => Ok(()),
        other => other,
    }
}

/// [`run`] on every core, for a job that winds down by itself once its token is cancelled.
pub(crate) fn run_service<T>(
    job: impl AsyncFnOnce(Children, CancellationToken) -> Result<T, Error>,
) -> Result<T, Error> {
    run_on(Builder::new_multi_thread(), job)
}

fn run_on<T>(
    mut threads: Builder,
    job: impl AsyncFnOnce(Children, CancellationToken) -> Result<T, Error>,
) -> Result<T, Error> {
    let runtime = threads.enable_all().thread_stack_size(STACK_BYTES).build()?;
    let result = runtime.block_on(async {
        let (signalled, stop) = (signalled()?, CancellationToken::new());
        let signal = stop.clone();
        tokio::spawn(async move {
            signalled.await;
            signal.cancel();
        });
        let children = Children::default();
        Exporter::start();
        let result = job(children.clone(), stop).await;
        children.stop_all().await;
        if let Some(exporter) = Exporter::current() {
            exporter.flush().await;
        }
        result
    });
    // A blocking read of a terminal cannot be cancelled, so it is not waited for.
    runtime.shutdown_background();
    result
}

/// The handlers are in place on return, before any child exists.
#[cfg(unix)]
fn signalled() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}

#[cfg(windows)]
fn signalled() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}
