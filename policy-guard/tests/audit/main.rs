//! The audit log, through a guard.

#![cfg(test)]

mod entries;
#[cfg(feature = "sqlite")]
mod file;
mod pruning;
#[cfg(feature = "sqlite")]
mod tampering;

use std::{
    convert::Infallible,
    time::{Duration, SystemTime},
};

use policy_guard::{Clock, Guard, GuardBuilder, Invocation, Policy, Store};
use serde_json::Value;
use sha2::{Digest, Sha256};

const POLICY: &str = "allow read\ndeny wipe\nask pay\n";

fn builder(store: &Store) -> GuardBuilder {
    Guard::builder(Policy::compile("test.policy", POLICY).unwrap()).store(store.clone())
}

fn guard(store: &Store) -> Guard {
    builder(store).build().unwrap()
}

/// Whether the handler ran.
async fn runs(guard: &Guard, call: Invocation) -> bool {
    let mut ran = false;
    let handler = |_| {
        ran = true;
        async { Ok::<_, Infallible>(()) }
    };
    let result = guard.run(call, handler).await;
    assert_eq!(result.is_ok(), ran);
    ran
}

fn second(number: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(number)
}

/// Writes `count` refusals, the first at second 1 and the others a second apart.
async fn fill(store: &Store, count: u64) {
    let clock = Clock::manual(second(0));
    let guard = builder(store).clock(clock.clone()).build().unwrap();
    for _ in 0..count {
        clock.advance(Duration::from_secs(1));
        assert!(!runs(&guard, Invocation::new("wipe")).await);
    }
}

fn export(store: &Store) -> String {
    let mut bytes = Vec::new();
    let count = store.audit_log().export(&mut bytes).unwrap();
    let text = String::from_utf8(bytes).unwrap();
    assert_eq!(text.lines().count() as u64, count);
    text
}

fn entries(store: &Store) -> Vec<Value> {
    export(store).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Each entry's event and status.
fn story(store: &Store) -> Vec<String> {
    let tell = |entry: &Value| format!("{} {}", entry["event"], entry["status"]).replace('"', "");
    entries(store).iter().map(tell).collect()
}

/// As the manual says to compute it.
fn hash_of(line: &str) -> String {
    format!("{:x}", Sha256::digest(&line.as_bytes()[75..]))
}
