//! Who may answer.

use std::{sync::mpsc, time::Duration};

use policy_guard::{
    AnswerError, Approver, BuildError, Caller, Channel, Guard, RunError, testing::TestGuard,
};

use crate::{bo, call, calling::*};

fn finance() -> Channel {
    Channel::new("finance")
}

fn via(channel: Channel) -> TestGuard {
    TestGuard::with_channels("ask pay via finance", [channel]).unwrap()
}

#[test]
fn only_those_whom_the_channel_admits_may_approve_or_reject() {
    let listed = || finance().users(["bo"]).roles(["cfo"]);
    let cases = [
        (finance(), bo(), true),
        (finance(), Approver::new("ana"), false),
        (finance().requester_may_answer(true), Approver::new("ana"), true),
        (finance(), bo().tenant("acme"), true),
        (finance(), bo().tenant("rival"), false),
        (listed(), bo(), true),
        (listed(), Approver::new("cy").roles(["dev", "cfo"]), true),
        (listed(), Approver::new("cy").roles(["dev"]), false),
        (listed(), Approver::new("ana").roles(["cfo"]), false),
    ];
    for (case, (channel, approver, may)) in cases.into_iter().enumerate() {
        let (guard, call) = (via(channel), call().caller(Caller::new().user("ana").tenant("acme")));
        let id = pending(&guard, call.clone());
        assert_eq!(guard.approvals().approve(&id, &approver).is_ok(), may, "case {case}");
        if !may {
            let rejection = guard.approvals().reject(&id, &approver, None);
            assert!(matches!(rejection, Err(AnswerError::NotAllowed)), "case {case}");
        }
        assert_eq!(outcome(&guard, call), if may { "ran" } else { "pending" }, "case {case}");
    }
}

#[test]
fn approvers_must_be_distinct() {
    let guard = via(finance().approvers(2));
    let id = pending(&guard, call());
    let outcomes = [bo(), bo().roles(["other"]), Approver::new("cy")].map(|approver| {
        guard.approvals().approve(&id, &approver).unwrap();
        outcome(&guard, call())
    });
    assert_eq!(outcomes, ["pending", "pending", "ran"]);
}

#[test]
fn each_channel_of_each_layer_must_approve_within_the_shortest_expiry() {
    let guard = Guard::builder(policy(&["ask pay via finance", "ask pay via legal"]))
        .channel(finance().users(["bo"]))
        .channel(Channel::new("legal").users(["cy"]).expires(5 * MINUTE));
    let guard = guard.build().unwrap();
    let id = pending(&guard, call());
    let approval = guard.approvals().approve(&id, &bo()).unwrap();
    let channels = approval.channels().map(|it| (it.name(), it.approvals(), it.needed()));
    assert_eq!(Vec::from_iter(channels), [("finance", 1, 1), ("legal", 0, 1)]);
    assert_eq!(approval.expires_at(), approval.created_at() + 5 * MINUTE);
    assert_eq!(pending(&guard, call()), id);
    guard.approvals().approve(&id, &Approver::new("cy")).unwrap();
    assert_eq!(outcome(&guard, call()), "ran");
}

#[test]
fn the_default_channel_needs_no_configuration_and_lets_the_requester_answer() {
    let guard = Guard::new(policy(&["default ask"])).unwrap();
    guard.approvals().approve(&pending(&guard, call()), &Approver::new("ana")).unwrap();
    assert_eq!(outcome(&guard, call()), "ran");
    let Err(RunError::Question(question)) = block_on(guard.run(call().attended(), echo)) else {
        panic!("the user was not asked");
    };
    assert_eq!(outcome(&guard, question.answer(true)), "ran");
}

#[test]
fn no_other_channel_is_answered_from_within_the_call() {
    let two_people = Channel::new("default").approvers(2);
    let guards = [
        via(finance().requester_may_answer(true)),
        TestGuard::new("ask pay\nask pay via finance").unwrap(),
        TestGuard::with_channels("ask pay", [two_people]).unwrap(),
    ];
    for guard in guards {
        let id = pending(&guard, call().attended());
        assert_eq!(pending(&guard, call().attended().answer(&id, true)), id);
    }
}

#[test]
fn a_channel_is_told_once_of_each_of_its_own_approvals() {
    let (sender, told) = mpsc::channel();
    let channel =
        finance().notify(move |approval, _| sender.send(approval.id().to_owned()).unwrap());
    let guard = TestGuard::with_channels("ask pay via finance\nask other", [channel]).unwrap();
    let id = pending(&guard, call());
    pending(&guard, call());
    pending(&guard, policy_guard::Invocation::new("other"));
    assert_eq!(Vec::from_iter(told.try_iter()), [id]);
}

#[test]
fn a_missing_or_unusable_channel_stops_the_guard_from_starting() {
    let builder = || Guard::builder(policy(&["allow a\nask pay via finance"]));
    let error = builder().build().unwrap_err();
    assert_eq!(error.to_string(), "a.policy:2: no channel named `finance` is configured");
    let unusable = [
        builder().channel(finance().approvers(0)),
        builder().channel(finance().expires(Duration::ZERO)),
        builder().channel(finance().users(["bo"]).approvers(2)),
        builder().channel(finance()).channel(finance()),
    ];
    for builder in unusable {
        assert!(matches!(builder.build(), Err(BuildError::BadChannel { .. })));
    }
}

#[test]
fn the_callers_own_no_does_not_end_another_channels_approval() {
    let guard = TestGuard::with_channels("ask pay via legal", [Channel::new("legal")]).unwrap();
    let id = pending(&guard, call());
    assert_eq!(pending(&guard, call().attended().answer(&id, false)), id);
}
