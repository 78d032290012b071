//! The guard, used as an embedder would use it.

#![expect(clippy::unwrap_used, clippy::panic, reason = "test helpers fail by panicking")]

mod args_text;
mod run;
mod schema;
mod threads;

use std::{cell::Cell, convert::Infallible};

use policy_guard::{Guard, Invocation, Policy, Refusal, RunError};
use serde_json::Value;

fn policy(text: &str) -> Policy {
    Policy::compile("test.policy", text).unwrap()
}

fn guard(text: &str) -> Guard {
    Guard::new(policy(text)).unwrap()
}

/// The arguments that reached the handler, or the refusal of a call that did not reach it.
async fn attempt(guard: &Guard, call: Invocation) -> Result<Value, Refusal> {
    let ran = Cell::new(false);
    let result = guard.run(call, |cleared| {
        ran.set(true);
        async { Ok::<_, Infallible>(cleared.into_args().into()) }
    });
    match result.await {
        Ok(args) => Ok(args),
        Err(RunError::Refused(refusal)) if !ran.get() => Err(refusal),
        Err(error) => panic!("the handler ran, yet: {error}"),
    }
}
