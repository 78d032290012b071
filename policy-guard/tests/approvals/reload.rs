//! The policy and the channels in force when a call runs decide it.

use policy_guard::{Approver, Caller, Channel, Guard, Status, Store, testing::TestGuard};

use crate::{approved, call, calling::*};

#[test]
fn an_approval_never_beats_a_deny() {
    let guard = TestGuard::new("ask pay").unwrap();
    let (id, hash) = (approved(&guard, call()), guard.policy_hash());
    guard.reload(policy(&["ask pay\ndeny pay where args.amount > 50"])).unwrap();
    assert_ne!(guard.policy_hash(), hash);
    assert_eq!(outcome(&guard, call()), "denied");
    let resumed = settle(guard.resume(&id, Caller::new().user("ana"), echo));
    assert_eq!(resumed.unwrap_err().status(), Status::Denied);
}

#[test]
fn a_caller_who_has_lost_a_role_cannot_use_their_approval() {
    let guard = TestGuard::new("ask pay where any roles = clerk").unwrap();
    let ana = |role| Caller::new().user("ana").roles([role]);
    approved(&guard, call().caller(ana("clerk")));
    assert_eq!(outcome(&guard, call().caller(ana("guest"))), "denied");
}

#[test]
fn a_channel_that_the_policy_adds_must_approve_too() {
    let guard = TestGuard::with_channels("ask pay", [Channel::new("legal").users(["cy"])]).unwrap();
    let id = approved(&guard, call());
    guard.reload(policy(&["ask pay\nask pay via legal"])).unwrap();
    assert_eq!(pending(&guard, call()), id);
    guard.approvals().approve(&id, &Approver::new("cy")).unwrap();
    assert_eq!(outcome(&guard, call()), "ran");
}

#[test]
fn an_approval_is_held_to_its_channels_new_terms() {
    let finance = || Channel::new("finance");
    for stricter in [finance().approvers(2), finance().users(["cy"])] {
        let store = Store::memory();
        let guard = |channel| {
            let builder = Guard::builder(policy(&["ask pay via finance"]));
            builder.store(store.clone()).channel(channel).build().unwrap()
        };
        let id = approved(&guard(finance()), call());
        let guard = guard(stricter);
        assert_eq!(pending(&guard, call()), id);
        assert!(store.approvals().approve(&id, &Approver::new("cy")).unwrap().is_approved());
        assert_eq!(outcome(&guard, call()), "ran");
    }
}

#[test]
fn an_approval_is_held_to_its_channels_new_expiry() {
    let (store, clock) = (Store::memory(), policy_guard::Clock::manual(std::time::UNIX_EPOCH));
    let guard = |minutes: u32| {
        let builder =
            Guard::builder(policy(&["ask pay"])).store(store.clone()).clock(clock.clone());
        builder.channel(Channel::new("default").expires(minutes * MINUTE)).build().unwrap()
    };
    let id = approved(&guard(60), call());
    clock.advance(10 * MINUTE);
    assert_ne!(pending(&guard(5), call()), id);
}

#[test]
fn a_policy_that_cannot_be_loaded_leaves_the_last_one_in_force() {
    let guard = TestGuard::new("allow pay").unwrap();
    let hash = guard.policy_hash();
    assert!(guard.reload(policy(&["ask pay via nobody"])).is_err());
    assert_eq!((guard.policy_hash(), outcome(&guard, call())), (hash, "ran"));
}

#[test]
fn a_call_never_sees_half_of_each_policy() {
    let policies = [["allow pay", "deny pay"], ["deny pay", "allow pay"]];
    let guard = Guard::new(policy(&policies[0])).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| (0..100).for_each(|n| guard.reload(policy(&policies[n % 2])).unwrap()));
        assert_eq!(race(&[guard.clone(), guard.clone()], &call(), 200), 0);
    });
}

#[test]
fn a_call_that_no_longer_needs_its_approval_still_uses_it_up() {
    let guard = TestGuard::new("ask pay").unwrap();
    let id = approved(&guard, call());
    guard.reload(policy(&["allow pay"])).unwrap();
    assert_eq!(outcome(&guard, call()), "ran");
    let resumed = settle(guard.resume(&id, Caller::new().user("ana"), echo));
    assert_eq!(resumed.unwrap_err().status(), Status::Denied);
    guard.reload(policy(&["ask pay"])).unwrap();
    assert_ne!(pending(&guard, call()), id);
}

#[test]
fn a_channel_that_joins_late_is_told_and_gets_its_own_time() {
    let (tell, told) = std::sync::mpsc::channel();
    let legal = Channel::new("legal").notify(move |it, _| tell.send(it.id().to_owned()).unwrap());
    let channels = [Channel::new("finance").expires(600 * MINUTE), legal];
    let guard = TestGuard::with_channels("ask pay via finance", channels).unwrap();
    let id = pending(&guard, call());
    guard.clock().advance(300 * MINUTE);
    guard.reload(policy(&["ask pay via finance\nask pay via legal"])).unwrap();
    assert_eq!(pending(&guard, call()), id);
    guard.clock().advance(59 * MINUTE);
    assert_eq!(pending(&guard, call()), id);
    assert_eq!(told.try_iter().collect::<Vec<_>>(), [id.as_str()]);
    guard.clock().advance(MINUTE);
    assert_ne!(pending(&guard, call()), id);
}
