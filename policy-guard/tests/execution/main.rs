//! Safeguards around a handler, from plain Rust.

#![cfg(test)]

mod delivery;
mod hooks;
mod results;
mod slips;
mod timeouts;
mod tokens;
mod validation;

use std::convert::Infallible;

use policy_guard::{Guard, GuardBuilder, Invocation, Policy, Refusal, RunError, Safeguards, Store};
use serde_json::{Map, Value};

type Outcome = Result<Value, RunError<String>>;

fn builder(policy: &str) -> GuardBuilder {
    let policy = Policy::builder().layer("test.policy", policy).host_enforces_limits();
    Guard::builder(policy.build().unwrap())
}

fn guard(policy: &str, all: Safeguards) -> Guard {
    builder(policy).safeguards("*", all).build().unwrap()
}

fn call(args: Value) -> Invocation {
    Invocation::new("t").args(args)
}

fn object(value: Value) -> Map<String, Value> {
    serde_json::from_value(value).unwrap()
}

/// Runs a handler that returns its arguments.
async fn echo(guard: &Guard, call: Invocation) -> Outcome {
    guard.run_json(call, async |cleared| Ok::<_, Infallible>(cleared.into_args().into())).await
}

async fn returning(guard: &Guard, call: Invocation, result: Value) -> Outcome {
    guard.run_json(call, async |_| Ok::<_, Infallible>(result)).await
}

#[track_caller]
fn refusal(outcome: Outcome) -> Refusal {
    match outcome {
        Err(RunError::Refused(refusal)) => refusal,
        other => panic!("not refused: {other:?}"),
    }
}

#[track_caller]
fn withheld(outcome: Outcome) -> String {
    match outcome {
        Err(RunError::Withheld(withheld)) => withheld.to_string(),
        other => panic!("not withheld: {other:?}"),
    }
}

/// The status of each entry in the audit log.
fn audited(guard: &Guard, store: &Store) -> Vec<String> {
    guard.flush().unwrap();
    let mut log = Vec::new();
    store.audit_log().export(&mut log).unwrap();
    let entries = serde_json::Deserializer::from_slice(&log).into_iter::<Value>();
    entries.map(|entry| entry.unwrap()["status"].as_str().unwrap().to_owned()).collect()
}
