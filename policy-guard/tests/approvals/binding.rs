//! An approval is for one action, its exact arguments and its caller.

use policy_guard::{Caller, Invocation, testing::TestGuard};
use serde_json::json;

use crate::{approved, calling::*};

#[test]
fn no_other_call_can_use_it() {
    let guard = TestGuard::new("ask *").unwrap();
    let (big, ana) = (1_u64 << 53, || Caller::new().user("ana"));
    let args = json!({"id": big, "to": ["a", "b"]});
    let same = || pay(args.clone());
    approved(&guard, same());
    let others = [
        pay(json!({"id": big + 1, "to": ["a", "b"]})),
        pay(json!({"id": big.to_string(), "to": ["a", "b"]})),
        pay(json!({"id": big, "to": ["b", "a"]})),
        pay(json!({"id": big, "to": ["ab"]})),
        pay(json!({"id": big, "to": ["a", "b"], "force": null})),
        Invocation::new("pay2").caller(ana()).args(args.clone()),
        same().resource("other"),
        same().tool("other"),
        same().scope("write"),
        same().caller(Caller::new()),
        same().caller(Caller::new().user("bo")),
        same().caller(ana().tenant("acme")),
        same().caller(ana().agent("bot")),
        same().caller(ana().cwd("/elsewhere")),
        same().caller(ana().claims(json!({"sub": "another"}))),
    ];
    assert_eq!(others.map(|other| outcome(&guard, other)), ["pending"; 15]);
    assert_eq!(guard.approvals().list().unwrap().len(), 16);
    assert_eq!(outcome(&guard, same()), "ran");
}

#[test]
fn the_order_of_keys_and_a_renewed_token_make_no_other_call() {
    let guard = TestGuard::new("ask pay").unwrap();
    let caller = |exp| Caller::new().claims(json!({"sub": "ana", "exp": exp}));
    approved(&guard, pay(json!({"a": 1, "b": 2})).caller(caller(1)));
    assert_eq!(outcome(&guard, pay(json!({"b": 2, "a": 1})).caller(caller(2))), "ran");
}

#[test]
fn a_resumed_call_has_the_exact_numbers() {
    let guard = TestGuard::new("ask pay").unwrap();
    let args = json!({"n": [(1_u64 << 53) + 1, u64::MAX, 0.1, 1.0, 5e-324]});
    let id = approved(&guard, pay(args.clone()));
    assert_eq!(settle(guard.resume(&id, Caller::new().user("ana"), echo)).unwrap(), args);
}
