//! `limit`, as the guard enforces it.

#![expect(clippy::unwrap_used, clippy::panic, reason = "test helpers fail by panicking")]

#[path = "../calling/mod.rs"]
mod calling;
mod groups;
mod lasting;
mod model;
mod sums;
mod verdicts;
mod windows;

use std::time::Duration;

use policy_guard::{Guard, Invocation, testing::TestGuard};
use serde_json::{Value, json};

use crate::calling::{attempt, outcome, pay};

/// A guard that allows all but what passes `limits`.
fn limited(limits: &str) -> TestGuard {
    TestGuard::new(&format!("allow *\n{limits}")).unwrap()
}

/// A call of `pay` with this as `args.n`.
fn pay_n(n: impl Into<Value>) -> Invocation {
    pay(json!({"n": n.into()}))
}

/// How many of these calls run before one is limited.
fn room(guard: &Guard, call: &Invocation) -> usize {
    let mut outcomes = (0..2000).map(|_| outcome(guard, call.clone())).enumerate();
    let (runs, status) = outcomes.find(|(_, status)| *status != "ran").unwrap();
    assert_eq!(status, "limited");
    runs
}

/// How long the call is told to wait.
fn wait(guard: &Guard, call: Invocation) -> Option<Duration> {
    let refusal = attempt(guard, call).unwrap_err();
    assert_eq!(refusal.status().as_str(), "limited", "{refusal}");
    refusal.retry_after()
}
