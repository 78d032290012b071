//! `by`, and which calls a limit counts.

use policy_guard::{Caller, Invocation};
use serde_json::json;

use crate::{calling::*, limited, pay_n, room};

#[test]
fn each_value_has_a_total_and_calls_without_one_share_another() {
    let guard = limited("limit * to 2 by user, action");
    let call = |action, user| Invocation::new(action).caller(Caller::new().user(user));
    let calls = [call("a", "bc"), call("ab", "c"), call("a", "null"), Invocation::new("a")];
    assert_eq!(calls.map(|call| room(&guard, &call)), [2; 4]);
    assert_eq!(room(&guard, &Invocation::new("a").caller(Caller::new().agent("other"))), 0);
}

#[test]
fn values_are_compared_by_meaning() {
    let guard = limited("limit pay to 1 by args.n");
    let values = [json!(1), json!(1.0), json!("1"), json!(1_u64 << 53), json!((1_u64 << 53) + 1)];
    assert_eq!(values.map(|value| room(&guard, &pay_n(value))), [1, 0, 1, 1, 1]);
}

#[test]
fn objects_and_broken_paths_share_the_total_of_calls_without_a_value() {
    let guard = limited("limit pay to 4 by args.n.id");
    let values = [json!({"id": {"a": 1}}), json!("broken"), json!({"id": []}), json!({})];
    assert_eq!(values.map(|value| outcome(&guard, pay_n(value))), ["ran"; 4]);
    assert_eq!(room(&guard, &pay_n(json!({"id": {"a": 2}}))), 0);
}

#[test]
fn a_list_is_no_way_out_of_a_total() {
    let guard = limited("limit pay to 2 by args.n");
    assert_eq!(outcome(&guard, pay_n("a")), "ran");
    assert_eq!(room(&guard, &pay_n(json!(["b", ["a"], "b"]))), 1);
    assert_eq!(["a", "b"].map(|value| room(&guard, &pay_n(value))), [0, 1]);
    let refusal = attempt(&guard, pay_n(Vec::from_iter(0..65))).unwrap_err();
    assert!(refusal.message().contains("more than 64"), "{refusal}");
    assert_eq!(room(&guard, &pay_n(Vec::from_iter(0..64))), 2);
}

#[test]
fn a_limit_counts_its_actions_together_when_it_is_true_or_unsure() {
    let guard = limited("limit p* except peek where args.n > 5 to 3");
    let call = |action, n| Invocation::new(action).args(json!({"n": n}));
    let counted = [call("pay", json!(6)), call("post", json!("6")), call("pay", json!(null))];
    let free = [call("pay", json!(5)), call("peek", json!(6)), call("read", json!(6))];
    assert_eq!(free.clone().map(|call| outcome(&guard, call)), ["ran"; 3]);
    assert_eq!(counted.clone().map(|call| outcome(&guard, call)), ["ran"; 3]);
    assert_eq!(counted.map(|call| outcome(&guard, call)), ["limited"; 3]);
    assert_eq!(free.map(|call| outcome(&guard, call)), ["ran"; 3]);
}
