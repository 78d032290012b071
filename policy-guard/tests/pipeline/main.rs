//! A call's road: what it spends, what is counted and told, and a host that runs it itself.

#![cfg(test)]

#[path = "../calling/mod.rs"]
#[allow(dead_code, reason = "other test programs use the rest")]
mod calling;
mod counts;
mod events;
#[cfg(feature = "sqlite")]
mod hosted;
mod refunds;
mod shell;

use policy_guard::{Guard, GuardBuilder, Store};
use serde_json::Value;

fn builder(store: &Store, policy: &str) -> GuardBuilder {
    Guard::builder(calling::policy(&[policy])).store(store.clone())
}

/// The audit log's entries of this kind.
fn entries(store: &Store, event: &str) -> Vec<Value> {
    let mut text = Vec::new();
    store.audit_log().export(&mut text).unwrap();
    let all = serde_json::Deserializer::from_slice(&text).into_iter::<Value>().map(Result::unwrap);
    all.filter(|entry| entry["event"] == event).collect()
}

fn outcomes(store: &Store) -> Vec<Value> {
    entries(store, "outcome").iter().map(|entry| entry["status"].clone()).collect()
}
