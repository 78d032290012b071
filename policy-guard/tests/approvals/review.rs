//! Open approvals and grants follow the rules in force.

use policy_guard::*;
use serde_json::json;

use crate::{bo, call, calling::*, grants::*};

fn on(store: &Store, origin: &str, text: &str, finance: Channel) -> Guard {
    let builder = Guard::builder(policy(&[text])).store(store.clone()).origin(origin);
    builder.channel(finance).build().unwrap()
}

fn only(guard: &Guard) -> Approval {
    let [approval] = &guard.approvals().list().unwrap()[..] else { panic!() };
    approval.clone()
}

#[test]
fn a_grant_ends_for_good_when_its_rule_or_a_definition_in_it_changes() {
    let first =
        "let least = 50\nlet large = (args.amount > $least)\nlet other = 1\nask pay where $large";
    for (from, to, stands) in [
        ("ask pay", "# A comment.\nallow send\nask pay", true),
        ("other = 1", "other = 2", true),
        ("where $large", "where $large because \"it is large\"", false),
        ("least = 50", "least = 5", false),
    ] {
        let guard = Guard::new(policy(&[first])).unwrap();
        granted(&guard, call());
        for text in [&first.replace(from, to), first] {
            guard.reload(policy(&[text])).unwrap();
            assert_eq!(guard.approvals().grants().unwrap().len(), usize::from(stands), "{to}");
            assert_eq!(outcome(&guard, pay(json!({"amount": 80}))) == "ran", stands, "{to}");
        }
    }
}

#[test]
fn a_grant_is_held_to_the_channel_in_force() {
    let finance = || Channel::new("finance").max_grant(HOUR);
    for stricter in [finance().approvers(2), finance().users(["cy"]), Channel::new("finance")] {
        let store = Store::memory();
        granted(&on(&store, "a", "ask pay via finance", finance()), call());
        let later = on(&store, "a", "ask pay via finance", stricter);
        assert_eq!(outcome(&later, pay(json!({}))), "pending");
    }
}

#[test]
fn an_approver_sees_what_the_new_rules_would_do() {
    let (store, finance) = (Store::memory(), Channel::new("finance").approvers(2));
    let guard = on(&store, "a", "ask pay", finance.clone());
    let id = pending(&guard, call());
    on(&store, "another", "deny pay", finance).review_approvals().unwrap();
    assert!(only(&guard).denied_by().is_none() && only(&guard).grant_offer().is_some());

    guard.reload(policy(&["ask pay\ndeny pay where user = ana"])).unwrap();
    assert_eq!(only(&guard).denied_by(), Some("deny pay where user = ana"));
    assert!(matches!(guard.approvals().approve(&id, &bo()), Err(AnswerError::Denied(_))));

    guard.reload(policy(&["allow pay"])).unwrap();
    assert!(only(&guard).is_unneeded() && only(&guard).denied_by().is_none());

    guard.reload(policy(&["ask pay via finance"])).unwrap();
    assert_eq!(only(&guard).rule(), Some("ask pay via finance"));
    assert!(!guard.approvals().approve(&id, &bo()).unwrap().is_approved());
}

#[test]
fn an_offer_that_an_approver_may_have_read_is_never_widened() {
    let guard = Guard::new(policy(&["ask pay where args.amount = 70"])).unwrap();
    let id = pending(&guard, call());
    guard.reload(policy(&["ask pay"])).unwrap();
    assert_eq!(pending(&guard, call()), id);
    assert!(matches!(guard.approvals().approve_for(&id, &bo(), HOUR), Err(AnswerError::NoGrant)));
}
