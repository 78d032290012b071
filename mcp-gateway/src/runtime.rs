//! Runs one job with a server, and leaves no process behind.

use std::io;

use crate::{Error, upstream::Children};

/// Runs `job` until it ends or a signal does, then stops every child that it started.
///
/// One thread serves both sides: waking a second one costs more than forwarding a call.
pub(crate) fn run<T>(job: impl AsyncFnOnce(Children) -> Result<T, Error>) -> Result<T, Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(async {
        let signalled = signalled()?;
        let children = Children::default();
        let result = tokio::select! {
            result = job(children.clone()) => result,
            () = signalled => Err(Error::Interrupted),
        };
        children.stop_all().await;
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
