//! Work on large messages, kept off the threads that serve everybody else.

use std::sync::LazyLock;

use tokio::{
    runtime::{Builder, Runtime},
    sync::{Semaphore, SemaphorePermit},
    task::JoinHandle,
};

/// A message of this size takes a millisecond or more to parse.
const LARGE: usize = 128 << 10;

/// As the main thread has. Unoptimised, a call's nested futures overflow the usual 2 MiB.
pub(crate) const STACK_BYTES: usize = 8 << 20;

pub(crate) fn is_large(bytes: usize) -> bool {
    bytes > LARGE
}

/// Starts the work on a message of this size.
pub(crate) fn spawn<F>(bytes: usize, work: F) -> JoinHandle<F::Output>
where
    F: Future<Output: Send> + Send + 'static,
{
    static APART: LazyLock<Option<Runtime>> = LazyLock::new(|| {
        let mut one = Builder::new_multi_thread();
        one.worker_threads(1).thread_name("gavel-bulk").thread_stack_size(STACK_BYTES);
        let log = |error: &_| tracing::warn!("large messages will hold up the others: {error}");
        one.enable_all().build().inspect_err(log).ok()
    });
    match is_large(bytes).then(|| APART.as_ref()).flatten() {
        Some(runtime) => runtime.spawn(work),
        None => tokio::spawn(work),
    }
}

/// Parsed, a message can take a hundred times its size, so the large ones take turns.
pub(crate) async fn turn(bytes: usize) -> Option<SemaphorePermit<'static>> {
    static TURN: Semaphore = Semaphore::const_new(1);
    if is_large(bytes) { TURN.acquire().await.ok() } else { None }
}
