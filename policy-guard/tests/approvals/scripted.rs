//! The scripted approvers of `testing`.

use policy_guard::{
    AnswerError, Approver, Channel,
    testing::{Answer, SetupError, TestGuard},
};
use serde_json::json;

use crate::{bo, call, calling::*};

#[test]
fn each_approval_takes_one_turn_from_the_queue_and_then_from_the_closure() {
    let channels = [Channel::new("legal").approvers(2)];
    let guard = TestGuard::with_channels("ask pay\nask pay via legal", channels).unwrap();
    guard.queue([bo(), Approver::new("cy")].map(Answer::Approve));
    guard.queue([]);
    guard.answer_with(|approval| {
        vec![Answer::Reject(bo(), format!("not {}", approval.args()["n"]))]
    });
    let calls = [1, 2, 3].map(|n| pay(json!({"n": n})));
    assert_eq!(calls.clone().map(|call| outcome(&guard, call)), ["pending"; 3]);
    assert_eq!(calls.clone().map(|call| outcome(&guard, call)), ["ran", "pending", "rejected"]);
    assert_eq!(attempt(&guard, calls[2].clone()).unwrap_err().details()["rejection"], "not 3");
    assert!(guard.take_answer_errors().is_empty());
}

#[test]
fn a_scripted_answer_is_held_to_the_channels_terms() {
    let guard = TestGuard::new("ask pay via finance").unwrap();
    guard.queue([Answer::Approve(Approver::new("ana"))]);
    assert_eq!(pending(&guard, call()), pending(&guard, call()));
    assert!(matches!(guard.take_answer_errors()[..], [AnswerError::NotAllowed]));
}

#[test]
fn a_broken_policy_makes_no_guard() {
    assert!(matches!(TestGuard::new("permit pay"), Err(SetupError::Policy(_))));
}
