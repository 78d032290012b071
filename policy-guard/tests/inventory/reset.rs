//! Emptying the inventory under a running guard.

use std::thread;

use policy_guard::Store;
use serde_json::json;

use crate::observer;

#[test]
fn a_running_guard_starts_afresh_with_its_rules() {
    let store = Store::memory();
    let guard = observer(&store, "allow a\nallow b\nallow c").build().unwrap();
    let record = |action| guard.record(&json!({"action": action})).unwrap();
    ["a", "b"].into_iter().for_each(record);
    guard.flush().unwrap();
    assert_eq!(store.reset_inventory().unwrap(), 2);
    assert!(store.inventory().unwrap().actions().is_empty());

    record("a");
    guard.flush().unwrap();
    let inventory = store.inventory().unwrap();
    assert!(inventory.policy_given() && inventory.cut().is_empty());
    assert_eq!((inventory.calls(), inventory.actions()[0].rules()[0].text()), (1, "allow a"));
    let unfired: Vec<_> = inventory.never_fired().iter().map(|rule| rule.text()).collect();
    assert_eq!(unfired, ["allow b", "allow c"]);
}

#[test]
fn each_call_is_either_deleted_or_kept() {
    let store = Store::memory();
    let guard = observer(&store, "allow a").build().unwrap();
    let deleted: u64 = thread::scope(|scope| {
        scope.spawn(|| {
            for _ in 0..300 {
                guard.record(&json!({"action": "a"})).unwrap();
                guard.flush().unwrap();
            }
        });
        (0..100).map(|_| store.reset_inventory().unwrap()).sum()
    });
    let inventory = store.inventory().unwrap();
    let kept: u64 = inventory.actions().iter().map(|action| action.calls()).sum();
    assert_eq!((inventory.calls(), deleted + kept), (kept, 300));
    assert!(inventory.cut().is_empty());
}
