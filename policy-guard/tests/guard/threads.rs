//! What a host with several threads relies on. Losing any of it would not compile.

use std::{error::Error, fmt::Debug, io, thread};

use policy_guard::*;
use serde_json::json;

use crate::guard;

#[test]
fn public_types_can_be_shared_and_shown() {
    fn shared<T: Debug + Send + Sync + 'static>() {}
    fn error<T: Error + Send + Sync + 'static>() {}
    shared::<(Guard, GuardBuilder, Policy, Store, Clock, Watcher, RateLimit, testing::TestGuard)>();
    shared::<(Invocation, Caller, Cleared, Continuation, Safeguards, HookCall, Screen, Paused)>();
    shared::<(Channel, Approvals, Approval, Approver, AuditLog, Verification, Inventory, Token)>();
    error::<RunError<io::Error>>();
    error::<RunError<String>>();
    error::<RunError<Box<dyn Error + Send + Sync>>>();
    error::<BuildError>();
    error::<CompileError>();
    error::<AnswerError>();
    error::<AuditError>();
    error::<CredentialError>();
}

#[test]
fn calls_run_on_another_thread_with_no_timer_or_reactor() {
    let guard = guard("allow read");
    let handler = |_| async { Ok::<_, io::Error>(json!(1)) };
    let calls = async move {
        Store::memory().ping().await.unwrap();
        [
            guard.run(Invocation::new("read"), handler).await.ok(),
            guard.run_json(Invocation::new("read"), handler).await.ok(),
            guard.resume("no such id", Caller::new(), handler).await.ok(),
            guard.resume_json("no such id", Caller::new(), handler).await.ok(),
        ]
    };
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let results = thread::spawn(move || runtime.block_on(calls)).join().unwrap();
    assert_eq!(results, [Some(json!(1)), Some(json!(1)), None, None]);
}
