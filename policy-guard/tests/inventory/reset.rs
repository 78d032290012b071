//! Emptying the inventory under a running guard.

use std::{
    thread,
    time::{Duration, SystemTime},
};

use policy_guard::{Policy, Selection, Store};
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

#[test]
fn a_shadows_differences_are_narrowed_and_deleted_too() {
    let store = Store::memory();
    let shadow = Policy::compile("shadow.policy", "deny *").unwrap();
    let guard = observer(&store, "allow a.x, b.x").shadow(shadow).build().unwrap();
    for action in ["a.x", "b.x"] {
        guard.record(&json!({"action": action})).unwrap();
    }
    guard.flush().unwrap();
    let differing = |selection: Selection| -> Vec<_> {
        let inventory = store.inventory_of(&selection).unwrap();
        inventory
            .shadows()
            .iter()
            .flat_map(|it| &it.differences)
            .map(|it| it.action.clone())
            .collect()
    };
    let (all, now, day) = (Selection::default, SystemTime::now(), Duration::from_secs(86_400));
    assert_eq!(differing(all().server("b").since(now - day)), ["b.x"]);
    assert!(differing(all().since(now + day)).is_empty());
    store.reset_inventory().unwrap();
    assert!(store.inventory().unwrap().shadows().is_empty());
}
