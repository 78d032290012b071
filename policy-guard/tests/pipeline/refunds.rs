//! A call that the guard's side did not send spends nothing.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::SeqCst},
};

use policy_guard::*;
use serde_json::json;

use crate::{builder, calling::*, outcomes};

const POLICY: &str = "ask pay\nlimit pay to 10.5 of args.n per day";

struct Vault(Arc<AtomicBool>);

impl CredentialProvider for Vault {
    async fn token(&self, _: CredentialRequest<'_>) -> Result<Token, CredentialError> {
        self.0.load(SeqCst).then(|| Token::new("t")).ok_or_else(|| CredentialError::new("down"))
    }
}

async fn unsent(cleared: Cleared) -> Result<(), &'static str> {
    cleared.delivery().hold();
    Err("not sent")
}

#[test]
fn a_failed_token_fetch_keeps_the_approval_and_the_amount() {
    let (store, is_up) = (Store::memory(), Arc::new(AtomicBool::new(false)));
    let guard = builder(&store, POLICY).connection("c", Vault(Arc::clone(&is_up)));
    let guard = guard.safeguards("pay", Safeguards::new().connection("c")).build().unwrap();
    let call = pay(json!({"n": 10.5})).screened_by_handler();
    let id = pending(&guard, call.clone());
    guard.approvals().approve(&id, &Approver::new("bo")).unwrap();
    for _ in 0..2 {
        assert_eq!(attempt(&guard, call.clone()).unwrap_err().cause(), Cause::Credential);
    }
    is_up.store(true, SeqCst);
    assert_eq!([outcome(&guard, call.clone()), outcome(&guard, call)], ["ran", "limited"]);
    assert_eq!(outcomes(&store), ["not_run", "not_run", "ok"]);
}

#[test]
fn a_users_yes_holds_for_one_run_of_a_call_that_was_not_sent() {
    let guard = builder(&Store::memory(), "ask pay").build().unwrap();
    let call = pay(json!({})).attended();
    let Err(RunError::Question(question)) = block_on(guard.run(call.clone(), echo)) else {
        panic!()
    };
    assert!(block_on(guard.run(question.answer(true), unsent)).is_err());
    assert_eq!(outcome(&guard, pay(json!({}))), "ran");
    assert_eq!(outcome(&guard, pay(json!({}))), "pending");
}

#[test]
fn a_users_yes_does_not_stand_in_for_a_channel_that_a_reload_adds() {
    let guard = builder(&Store::memory(), "ask pay").channel(Channel::new("finance"));
    let (guard, call) = (guard.build().unwrap(), pay(json!({})).attended());
    let Err(RunError::Question(question)) = block_on(guard.run(call.clone(), echo)) else {
        panic!()
    };
    assert!(block_on(guard.run(question.answer(true), unsent)).is_err());
    guard.reload(policy(&["ask pay via finance"])).unwrap();
    assert_eq!(outcome(&guard, call), "pending");
}

#[test]
fn a_refund_leaves_what_others_spent_and_a_call_that_failed_gets_none() {
    let guard = builder(&Store::memory(), &POLICY.replace("ask", "allow")).build().unwrap();
    assert!(block_on(guard.run(pay(json!({"n": 4})), async |_| Err::<(), _>("failed"))).is_err());
    assert!(block_on(guard.run(pay(json!({"n": 6})), unsent)).is_err());
    assert_eq!([6.6, 6.5].map(|n| outcome(&guard, pay(json!({"n": n})))), ["limited", "ran"]);
}

#[test]
fn a_yes_does_not_come_back_after_a_later_no() {
    let guard = builder(&Store::memory(), "ask pay").build().unwrap();
    let answer = async |accepted| match guard.run(pay(json!({})).attended(), echo).await {
        Err(RunError::Question(question)) => question.answer(accepted),
        _ => panic!("nobody was asked"),
    };
    let declined_meanwhile = async |cleared| {
        assert!(guard.run(answer(false).await, echo).await.is_err());
        unsent(cleared).await
    };
    assert!(block_on(async { guard.run(answer(true).await, declined_meanwhile).await }).is_err());
    assert_eq!(outcome(&guard, pay(json!({}))), "pending");
}
