//! What is counted for actions, arguments and rules.

use std::time::{Duration, SystemTime};

use policy_guard::{Caller, Guard, Hints, Inventory, Invocation, Policy, Store};
use serde_json::json;

use crate::{observe, observer};

#[tokio::test]
async fn an_action_is_summed_up_across_guards() {
    let (store, policy) = (Store::memory(), "allow pay where args.amount <= 50\ndefault ask");
    let pay = |user: &str, args| Invocation::new("pay").caller(Caller::new().user(user)).args(args);
    let first = [
        pay("ana", json!({"amount": 10, "tags": ["a", "twelve bytes"], "urgent": true})),
        pay("bo", json!({"amount": 900, "urgent": null})),
    ];
    observe(&store, policy, first).await;
    let inventory = observe(&store, policy, [pay("ana", json!({"amount": 50}))]).await;

    let spread = |min: f64, median: f64, max: f64| json!({"min":min, "median":median, "max":max});
    let report = serde_json::to_value(&inventory).unwrap();
    let action = &report["actions"][0];
    assert_eq!((inventory.calls(), inventory.observed_calls()), (3, 3));
    assert_eq!((&action["calls"], &action["users"]), (&json!(3), &json!(2)));
    assert_eq!(action["verdicts"], json!({"allow": 2, "ask": 1, "deny": 0}));
    let rules = inventory.actions()[0].rules().iter().map(|rule| (rule.line(), rule.calls()));
    assert_eq!(rules.collect::<Vec<_>>(), [(1, 2), (2, 1)]);
    let [amount, tags, tag, urgent] = [0, 1, 2, 3].map(|index| &action["arguments"][index]);
    assert_eq!(amount["numbers"], spread(10.0, 50.0, 900.0));
    assert_eq!(tags["size"], spread(2.0, 2.0, 2.0));
    let strings = json!({"path": "args.tags[]", "types": ["string"], "present": 1,
        "size": spread(8.0, 12.0, 16.0), "distinct": 2, "numbers": null, "kinds": {"other": 2}});
    assert_eq!(tag, &strings);
    let booleans = json!({"path": "args.urgent", "types": ["null", "boolean"], "present": 2,
        "size": null, "distinct": null, "numbers": null, "kinds": {}});
    assert_eq!(urgent, &booleans);
    let age = SystemTime::now().duration_since(inventory.actions()[0].first_seen()).unwrap();
    assert!(age < Duration::from_secs(3600));
    assert!(inventory.cut().is_empty() && inventory.policy_given());
}

#[tokio::test]
async fn a_failure_counts_when_its_call_was_flushed_earlier() {
    let store = Store::memory();
    let guard = Guard::builder(Policy::compile("p", "allow a").unwrap()).store(store.clone());
    let guard = guard.build().unwrap();
    let failing = async |_| guard.flush().map_or(Ok(()), Err);
    assert!(guard.run(Invocation::new("a"), failing).await.is_err());
    guard.flush().unwrap();
    let inventory = store.inventory().unwrap();
    assert_eq!((inventory.actions()[0].calls(), inventory.actions()[0].failures()), (1, 1));
    assert_eq!(inventory.observed_calls(), 0);
}

#[test]
fn one_sighting_that_may_write_wins() {
    let store = Store::memory();
    let guard = observer(&store, "allow *").build().unwrap();
    for (action, read_only) in [("kept", true), ("relisted", false), ("idle", true)] {
        guard.note_listed(&Invocation::new(action).hints(Hints::new().read_only(read_only)));
    }
    let calls = [("kept", "read"), ("relisted", "read"), ("mixed", "write"), ("mixed", "read")];
    for (action, scope) in calls {
        guard.record(&json!({"action": action, "scope": scope})).unwrap();
        guard.flush().unwrap();
    }
    guard.record(&json!({"action": "unknown"})).unwrap();
    drop(guard);
    let inventory = store.inventory().unwrap();
    let read_only = inventory.actions().iter().filter(|it| it.read_only());
    assert_eq!(read_only.map(|it| it.action()).collect::<Vec<_>>(), ["kept"]);
    assert_eq!(inventory.never_called(), ["idle"]);
}

#[tokio::test]
async fn never_fired_is_about_the_latest_policy_and_survives_moved_lines() {
    fn unfired(inventory: &Inventory) -> Vec<(u32, &str)> {
        inventory.never_fired().iter().map(|rule| (rule.line(), rule.text())).collect()
    }
    let store = Store::memory();
    let before = "allow a\ndeny a\nask gone\nask b\ndefault deny";
    let inventory = observe(&store, before, [Invocation::new("a")]).await;
    assert_eq!(unfired(&inventory), [(3, "ask gone"), (4, "ask b")]);

    let inventory = observe(&store, "ask b\nask new\ndeny a\nallow a", []).await;
    assert_eq!(unfired(&inventory), [(1, "ask b"), (2, "ask new")]);
    assert_eq!(inventory.actions()[0].rules()[0].line(), 3);
}

#[test]
fn numbers_and_the_policy_can_be_left_out() {
    let store = Store::memory();
    let guard = Guard::builder(Policy::builder().build().unwrap()).store(store.clone());
    let guard = guard.without_numbers().build().unwrap();
    guard.record(&json!({"action": "a", "args": {"pin": 4711}})).unwrap();
    drop(guard);
    let inventory = store.inventory().unwrap();
    let pin = &inventory.actions()[0].arguments()[0];
    assert_eq!((pin.types(), pin.numbers()), (&["number"][..], None));
    assert_eq!((inventory.policy_given(), inventory.calls_without_policy()), (false, 1));
}

#[test]
fn calls_reach_the_store_with_no_flush() {
    let store = Store::memory();
    let guard = observer(&store, "allow a").build().unwrap();
    guard.record(&json!({"action": "a"})).unwrap();
    let arrived = (0..1_000).any(|_| {
        std::thread::sleep(Duration::from_millis(20));
        store.inventory().unwrap().calls() == 1
    });
    assert!(arrived);
}
