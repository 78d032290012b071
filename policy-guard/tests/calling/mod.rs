//! Makes calls from tests that are not async.

use std::{convert::Infallible, thread, time::Duration};

use policy_guard::{Caller, Cleared, Guard, Invocation, Policy, Refusal, RunError};
use serde_json::Value;

pub(crate) const MINUTE: Duration = Duration::from_secs(60);

pub(crate) fn policy(layers: &[&str]) -> Policy {
    let builder = Policy::builder().host_enforces_limits();
    layers.iter().fold(builder, |builder, text| builder.layer("a.policy", text)).build().unwrap()
}

/// A call of `pay` by ana.
pub(crate) fn pay(args: Value) -> Invocation {
    Invocation::new("pay").caller(Caller::new().user("ana")).args(args)
}

pub(crate) async fn echo(cleared: Cleared) -> Result<Value, Infallible> {
    Ok(cleared.into_args().into())
}

pub(crate) fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(future)
}

/// The arguments that reached [`echo`], or the refusal.
pub(crate) fn settle(
    run: impl Future<Output = Result<Value, RunError<Infallible>>>,
) -> Result<Value, Refusal> {
    block_on(run).map_err(|error| match error {
        RunError::Refused(refusal) => refusal,
        error => panic!("neither run nor refused: {error}"),
    })
}

pub(crate) fn attempt(guard: &Guard, call: Invocation) -> Result<Value, Refusal> {
    settle(guard.run(call, echo))
}

/// "ran", or the refusal's status.
pub(crate) fn outcome(guard: &Guard, call: Invocation) -> &'static str {
    attempt(guard, call).map_or_else(|refusal| refusal.status().as_str(), |_| "ran")
}

/// The id of the approval that the call waits for.
pub(crate) fn pending(guard: &Guard, call: Invocation) -> String {
    let refusal = attempt(guard, call).unwrap_err();
    assert_eq!(refusal.status().as_str(), "pending", "{refusal}");
    refusal.approval_id().unwrap().to_owned()
}

/// How many run when a thread for each guard makes the call `times` times.
pub(crate) fn race(guards: &[Guard], call: &Invocation, times: usize) -> usize {
    let start = std::sync::Barrier::new(guards.len());
    let runs = |guard| {
        start.wait();
        (0..times).filter(|_| attempt(guard, call.clone()).is_ok()).count()
    };
    thread::scope(|scope| {
        let threads: Vec<_> = guards.iter().map(|guard| scope.spawn(move || runs(guard))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    })
}

/// An SQLite store in a folder of its own.
#[cfg(feature = "sqlite")]
pub(crate) struct Disk(pub(crate) tempfile::TempDir);

#[cfg(feature = "sqlite")]
impl Disk {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A new connection, as another process would have.
    pub(crate) fn store(&self) -> policy_guard::Store {
        policy_guard::Store::sqlite(self.0.path().join("gavel.db")).unwrap()
    }

    pub(crate) fn guard(&self, text: &str) -> Guard {
        Guard::builder(policy(&[text])).store(self.store()).build().unwrap()
    }

    /// Whether the bytes of the database, or of a file beside it, hold `text`.
    pub(crate) fn holds(&self, text: &str) -> bool {
        let paths = self.0.path().read_dir().unwrap().map(|entry| entry.unwrap().path());
        let mut files = paths.filter_map(|path| std::fs::read(path).ok());
        files.any(|bytes| String::from_utf8_lossy(&bytes).contains(text))
    }
}
