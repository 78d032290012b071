//! Any traffic stays within bounds, and the inventory says what was cut.

use policy_guard::{Invocation, Store};
use serde_json::{Value, json};

use crate::{observe, observer, paths};

fn wide(prefix: &str, keys: usize) -> Value {
    (0..keys).map(|key| (format!("{prefix}{key}"), 1)).collect()
}

#[tokio::test]
async fn actions_are_bounded_in_a_recorder_and_in_the_store() {
    let store = Store::memory();
    let calls = |numbers: std::ops::Range<u32>| numbers.map(|n| Invocation::new(format!("a{n}")));
    observe(&store, "allow *", calls(0..5_010)).await;
    let inventory = observe(&store, "allow *", calls(6_000..6_005).chain(calls(0..1))).await;
    assert_eq!((inventory.actions().len(), inventory.cut().calls()), (5_000, 15));
    assert_eq!((inventory.calls(), inventory.actions()[0].calls()), (5_016, 2));
}

#[test]
fn listings_and_rules_are_bounded() {
    let store = Store::memory();
    let policy: String = (0..10_002).map(|n| format!("allow a{n}\n")).collect();
    let guard = observer(&store, &policy).build().unwrap();
    (0..10_003).for_each(|n| guard.note_listed(&Invocation::new(format!("b{n}"))));
    guard.record(&json!({"action": "a10001"})).unwrap();
    drop(guard);
    let inventory = store.inventory().unwrap();
    assert_eq!((inventory.never_called().len(), inventory.never_fired().len()), (10_000, 10_000));
    let cut = inventory.cut();
    assert_eq!((cut.listings(), cut.rules(), cut.decisions()), (3, 2, 1));
}

#[tokio::test]
async fn a_long_name_is_shortened_and_marked() {
    let names = ["é".repeat(128), "é".repeat(200), "é".repeat(300)];
    let inventory = observe(&Store::memory(), "allow *", names.map(Invocation::new)).await;
    let found = inventory.actions().iter().map(|it| (it.action().len(), it.name_shortened()));
    assert_eq!(found.collect::<Vec<_>>(), [(256, false), (258, true)]);
    assert_eq!(inventory.cut().names(), 2);
}

#[tokio::test]
async fn paths_are_bounded_for_an_action_and_for_the_store() {
    let store = Store::memory();
    let call = |action: usize, args| Invocation::new(format!("a{action}")).args(args);
    observe(&store, "allow *", [call(0, wide("x", 100))]).await;
    let inventory = observe(&store, "allow *", [call(0, wide("y", 100))]).await;
    assert_eq!((paths(&inventory).len(), inventory.cut().arguments()), (128, 1));

    let inventory = observe(&store, "allow *", (1..110).map(|n| call(n, wide("x", 100)))).await;
    assert_eq!(paths(&inventory).len(), 10_000);
}

#[tokio::test]
async fn a_deep_or_large_argument_is_cut_and_hides_no_other() {
    let deep = (0..50).fold(json!(1), |inner, _| json!([inner]));
    for (value, depth) in [(deep, 8), (json!(vec![vec![1; 300]; 300]), 3)] {
        let call = Invocation::new("a").args(json!({"big": value, "last": 1}));
        let inventory = observe(&Store::memory(), "allow *", [call]).await;
        assert_eq!(paths(&inventory)[depth..], ["args.last"]);
        assert!(inventory.actions()[0].arguments_cut());
    }
}
