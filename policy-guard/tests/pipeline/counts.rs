//! The inventory's counts agree with the audit log.

use std::collections::BTreeMap;

use policy_guard::*;
use serde_json::json;

use crate::{builder, calling::*, entries};

/// Allowed, asked, denied and undecided calls, once both sources are seen to agree.
fn counts(guard: &Guard, store: &Store) -> [u64; 4] {
    guard.flush().unwrap();
    let mut first = BTreeMap::new();
    for entry in entries(store, "decision") {
        first.entry(entry["call"].to_string()).or_insert(entry["verdict"].clone());
    }
    let logged = [json!("allow"), json!("ask"), json!("deny"), json!(null)]
        .map(|verdict| first.values().filter(|it| **it == verdict).count() as u64);
    let inventory = store.inventory().unwrap();
    let action = &inventory.actions()[0];
    let [allow, ask, deny] =
        [Verdict::Allow, Verdict::Ask, Verdict::Deny].map(|it| action.verdicts(it));
    assert_eq!([allow, ask, deny, action.undecided()], logged);
    assert_eq!(inventory.calls(), first.len() as u64);
    logged
}

#[test]
fn a_call_counts_as_its_limit_or_its_flaw_left_it() {
    let store = Store::memory();
    let text = "allow pay\nlimit pay to 1 per day else ask\nlimit pay to 10 of args.n per day";
    let guard = builder(&store, text).build().unwrap();
    let calls = [json!({"n": 1}), json!({"n": 2}), json!({"n": 2}), json!({"n": 50}), json!([])];
    let statuses = calls.map(|args| outcome(&guard, pay(args)));
    assert_eq!(statuses, ["ran", "pending", "pending", "limited", "invalid"]);
    assert_eq!(counts(&guard, &store), [1, 1, 1, 1]);
    let inventory = store.inventory().unwrap();
    assert_eq!(
        Vec::from_iter(inventory.actions()[0].rules().iter().map(|it| it.line())),
        [1, 2, 3]
    );
}

#[test]
fn a_rejected_call_that_is_now_allowed_is_a_new_one_each_time() {
    let store = Store::memory();
    let guard = builder(&store, "ask pay").build().unwrap();
    let id = pending(&guard, pay(json!({})));
    guard.approvals().reject(&id, &Approver::new("bo"), None).unwrap();
    guard.reload(policy(&["allow pay"])).unwrap();
    (0..5).for_each(|_| assert_eq!(outcome(&guard, pay(json!({}))), "ran"));
    assert_eq!(counts(&guard, &store), [5, 1, 0, 0]);
    assert!(entries(&store, "decision")[1..].iter().all(|entry| entry["approval"].is_null()));
}
