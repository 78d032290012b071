//! An approval, from the ask to its end.

use std::time::Duration;

use policy_guard::{AnswerError, Caller, Status, testing::TestGuard};
use serde_json::json;

use crate::{approved, bo, call, calling::*};

fn asking() -> TestGuard {
    TestGuard::new("ask pay because 'it is money'").unwrap()
}

#[test]
fn a_repeat_finds_the_same_approval_and_approvers_see_the_call() {
    let guard = asking();
    let id = pending(&guard, call());
    guard.clock().advance(MINUTE);
    let refusal = attempt(&guard, call()).unwrap_err();
    assert!(refusal.message().contains(&id), "{refusal}");
    assert_eq!(refusal.details()["expiresAt"], "2030-01-01T01:00:00.000Z");
    let listed = guard.approvals().list().unwrap();
    let seen =
        listed.iter().map(|it| json!([it.id(), it.action(), it.args(), it.user(), it.reason()]));
    assert_eq!(Vec::from_iter(seen), [json!([id, "pay", {"amount": 70}, "ana", "it is money"])]);
}

#[test]
fn an_approved_call_runs_once() {
    let guard = asking();
    let id = approved(&guard, call());
    assert_eq!(attempt(&guard, call()).unwrap(), json!({"amount": 70}));
    assert!(guard.approvals().list().unwrap().is_empty());
    assert!(matches!(guard.approvals().approve(&id, &bo()), Err(AnswerError::NotOpen)));
    assert_ne!(pending(&guard, call()), id);
}

#[test]
fn racing_threads_run_it_once() {
    let guard = asking();
    approved(&guard, call());
    assert_eq!(race(&vec![guard.guard(); 8], &call(), 3), 1);
}

#[test]
fn only_its_caller_resumes_it_by_id_and_only_once() {
    let guard = asking();
    let id = pending(&guard, call());
    let resume = |id, user| {
        settle(guard.resume(id, Caller::new().user(user), echo)).map_err(|it| it.status())
    };
    assert_eq!(resume(&id, "ana"), Err(Status::Pending));
    guard.approvals().approve(&id, &bo()).unwrap();
    assert_eq!(resume(&id, "bo"), Err(Status::Denied));
    assert_eq!(resume("unknown", "ana"), Err(Status::Denied));
    assert_eq!(resume(&id, "ana"), Ok(json!({"amount": 70})));
    assert_eq!(resume(&id, "ana"), Err(Status::Denied));
    assert!(guard.approvals().list().unwrap().is_empty());
}

#[test]
fn it_expires_whether_or_not_it_was_approved() {
    let (guard, other) = (asking(), pay(json!({})));
    let (granted, waiting) = (approved(&guard, call()), pending(&guard, other));
    guard.clock().advance(60 * MINUTE - Duration::from_millis(1));
    assert_eq!(guard.approvals().list().unwrap().len(), 2);
    guard.clock().advance(Duration::from_millis(1));
    assert!(matches!(guard.approvals().approve(&waiting, &bo()), Err(AnswerError::NotOpen)));
    assert_ne!(pending(&guard, call()), granted);
    assert_eq!(guard.approvals().list().unwrap().len(), 1);
}

#[test]
fn a_rejection_reaches_the_model_and_stands_until_the_expiry() {
    let guard = asking();
    let id = approved(&guard, call());
    guard.approvals().reject(&id, &bo(), Some("wrong account")).unwrap();
    assert!(matches!(guard.approvals().approve(&id, &bo()), Err(AnswerError::NotOpen)));
    for _ in 0..2 {
        let refusal = attempt(&guard, call()).unwrap_err();
        assert_eq!(refusal.status(), Status::Rejected);
        assert!(refusal.message().contains("wrong account"), "{refusal}");
        guard.clock().advance(30 * MINUTE);
    }
    assert_ne!(pending(&guard, call()), id);
}

#[test]
fn one_caller_has_at_most_a_hundred_open() {
    let (guard, nth) = (asking(), |n: usize| pay(json!({"n": n})));
    let ids: Vec<_> = (0..100).map(|n| pending(&guard, nth(n))).collect();
    assert_eq!(outcome(&guard, nth(100)), "limited");
    assert_eq!(outcome(&guard, nth(100).caller(Caller::new().user("cy"))), "pending");
    assert_eq!(approved(&guard, nth(0)), ids[0]);
    assert_eq!([0, 100, 101].map(|n| outcome(&guard, nth(n))), ["ran", "pending", "limited"]);
    guard.approvals().reject(&ids[1], &crate::bo(), None).unwrap();
    assert_eq!([101, 102].map(|n| outcome(&guard, nth(n))), ["pending", "limited"]);
    guard.clock().advance(60 * MINUTE);
    assert_eq!(outcome(&guard, nth(102)), "pending");
}
