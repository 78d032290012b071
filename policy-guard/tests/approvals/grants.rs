//! One answer for many calls, and all that it must not cover.

use std::time::{Duration, SystemTime};

use policy_guard::*;
use serde_json::json;

use crate::{bo, call, calling::*};

pub(crate) const HOUR: Duration = Duration::from_secs(3600);

fn guard(text: &str) -> Guard {
    Guard::new(policy(&[text])).unwrap()
}

/// Makes the call and has bo approve it for an hour.
pub(crate) fn granted(guard: &Guard, call: Invocation) -> String {
    let id = pending(guard, call);
    assert!(guard.approvals().approve_for(&id, &bo(), HOUR).unwrap().granted_until().is_some());
    id
}

fn amount(amount: impl Into<serde_json::Value>) -> Invocation {
    pay(json!({"amount": amount.into()}))
}

fn line(line: &str) -> Invocation {
    let call = Invocation::new("shell.run").caller(Caller::new().user("ana").cwd("/app"));
    call.args(json!({"command": line})).command_argument("command")
}

#[test]
fn it_covers_the_same_callers_calls_for_which_the_same_rules_are_true() {
    let guard = guard(
        "ask pay, send where args.amount > 50
         ask pay where args.amount > 500
         deny pay where args.amount > 5000",
    );
    granted(&guard, call());
    let by = |caller| amount(80).caller(caller);
    for (call, expected) in [
        (call(), "ran"),
        (call(), "ran"),
        (amount(499), "ran"),
        (amount(501), "pending"),
        (amount(5001), "denied"),
        (amount(80).tool("other"), "pending"),
        (by(Caller::new().user("bo")), "pending"),
        (by(Caller::new().user("ana").tenant("t")), "pending"),
        (by(Caller::new().user("ana").cwd("/elsewhere")), "pending"),
        (
            Invocation::new("send").caller(Caller::new().user("ana")).args(json!({"amount": 80})),
            "pending",
        ),
    ] {
        assert_eq!(outcome(&guard, call), expected);
    }
}

#[test]
fn it_covers_nothing_unsure() {
    for (text, sure, unsure) in [
        ("default allow\nask pay where args.amount > 50", call(), amount("70")),
        ("ask pay\nask pay where args.amount > 500", call(), amount("70")),
        ("ask pay\ndeny pay where args.amount > 500 if unsure ask", call(), amount("70")),
        ("default ask\nallow pay where args.amount < 50", call(), amount("70")),
        ("default allow\nask shell.run", line("make"), line("$BUILD")),
    ] {
        let guard = guard(text);
        granted(&guard, sure);
        let id = pending(&guard, unsure);
        let refused = guard.approvals().approve_for(&id, &bo(), HOUR);
        assert!(matches!(refused, Err(AnswerError::NoGrant)), "{text}");
    }
}

#[test]
fn where_a_default_or_a_safeguard_asked_it_covers_only_the_same_arguments() {
    let always = Safeguards::new().channel("default");
    let guarded = Guard::builder(policy(&["allow pay"])).safeguards("pay", always).build().unwrap();
    for guard in [guard("default ask"), guard("default ask\nask pay if allowed"), guarded] {
        granted(&guard, call());
        let outcomes = [call(), call(), amount(71)].map(|call| outcome(&guard, call));
        assert_eq!(outcomes, ["ran", "ran", "pending"]);
        assert!(
            guard.approvals().grants().unwrap()[0].covers().contains("the very same arguments")
        );
    }
}

#[test]
fn where_a_default_asked_about_a_line_it_covers_the_same_steps() {
    let guard =
        guard("default ask\nallow file.read\nallow shell.run where runs [ls, tail, cd, echo]");
    granted(&guard, line("build 'a b'"));
    granted(&guard, line("echo 1 | interpret"));
    for (text, expected) in [
        ("build 'a b'", "ran"),
        ("ls && build \"a b\" | tail -n 5", "ran"),
        ("build a b", "pending"),
        ("build 'a b' > out", "pending"),
        ("cd /etc && build 'a b'", "pending"),
        ("echo more | build 'a b'", "pending"),
        ("echo 1 | interpret", "ran"),
        ("echo 2 | interpret", "pending"),
    ] {
        assert_eq!(outcome(&guard, line(text)), expected, "{text}");
    }
    let covers = guard
        .approvals()
        .grants()
        .unwrap()
        .iter()
        .map(|it| it.covers().to_owned())
        .collect::<String>();
    assert!(covers.contains("only for the step `shell.run build 'a b'`"), "{covers}");
}

#[test]
fn a_step_is_not_the_same_with_other_arguments_beside_it() {
    let guard = guard("default ask");
    let query = |input| line("").args(json!({"command": "query", "stdin": input}));
    granted(&guard, query("select 1"));
    assert_eq!(
        ["select 1", "drop table t"].map(|it| outcome(&guard, query(it))),
        ["ran", "pending"]
    );
}

#[test]
fn a_number_with_two_readings_needs_the_channels_of_both() {
    let builder = Guard::builder(policy(&["ask pay\nask pay where args.amount > 100 via finance"]));
    let guard = builder.channel(Channel::new("finance")).build().unwrap();
    granted(&guard, call());
    let id = pending(&guard, call().args_text(r#"{"amount":100.00000000000000000001}"#));
    let open = guard.approvals().list().unwrap().into_iter().find(|it| it.id() == id).unwrap();
    assert_eq!(open.channels().map(|it| it.name()).collect::<Vec<_>>(), ["default", "finance"]);
}

#[test]
fn the_id_of_one_that_was_replaced_still_revokes() {
    let guard = guard("ask pay");
    let ids = [1, 2].map(|it| pending(&guard, amount(it)));
    ids.iter().for_each(|id| drop(guard.approvals().approve_for(id, &bo(), HOUR).unwrap()));
    guard.approvals().revoke(&ids[0], &bo()).unwrap();
    assert_eq!([1, 2, 3].map(|it| outcome(&guard, amount(it))), ["pending"; 3]);
}

#[test]
fn it_never_beats_a_limit_or_a_rejection() {
    for (limit, past) in [("", "limited"), ("else ask", "pending")] {
        let guard = guard(&format!("ask pay\nlimit pay to 2 {limit}"));
        let rejected = pending(&guard, amount(1));
        guard.approvals().reject(&rejected, &bo(), None).unwrap();
        granted(&guard, call());
        let outcomes = [1, 2, 3, 4].map(|it| outcome(&guard, amount(it)));
        assert_eq!(outcomes, ["rejected", "ran", "ran", past]);
    }
}

#[test]
fn it_needs_the_quorum_and_lasts_for_the_shortest_answer() {
    let clock = Clock::manual(SystemTime::UNIX_EPOCH + HOUR);
    let finance = Channel::new("finance").approvers(2).max_grant(2 * HOUR).expires(9 * HOUR);
    let builder = Guard::builder(policy(&["ask pay via finance"])).channel(finance);
    let guard = builder.clock(clock.clone()).build().unwrap();
    let (approvals, cy, id) = (guard.approvals(), Approver::new("cy"), pending(&guard, call()));
    let too_long = approvals.approve_for(&id, &bo(), 3 * HOUR);
    assert!(matches!(too_long, Err(AnswerError::GrantTooLong(max)) if max == 2 * HOUR));
    for _ in 0..2 {
        assert!(!approvals.approve_for(&id, &bo(), 2 * HOUR).unwrap().is_approved());
    }
    assert_eq!(approvals.approve(&id, &cy).unwrap().granted_until(), None);
    assert_eq!(outcome(&guard, amount(1)), "pending");

    approvals.approve_for(&id, &cy, HOUR).unwrap();
    assert!(approvals.list().unwrap().iter().all(Approval::is_approved));
    clock.advance(HOUR - MINUTE);
    assert_eq!(outcome(&guard, amount(1)), "ran");
    clock.advance(MINUTE);
    assert_eq!(outcome(&guard, amount(1)), "pending");
    assert!(approvals.grants().unwrap().is_empty());
}

#[test]
fn only_the_default_channel_allows_one_unless_it_is_set() {
    let builder = Guard::builder(policy(&["ask pay\nask pay where args.amount > 99 via finance"]));
    let guard = builder.channel(Channel::new("finance")).build().unwrap();
    pending(&guard, call());
    pending(&guard, amount(100));
    let mut offers: Vec<_> =
        guard.approvals().list().unwrap().iter().map(Approval::grant_offer).collect();
    offers.sort_by_key(Option::is_some);
    let [None, Some(offer)] = &offers[..] else { panic!("{offers:?}") };
    assert_eq!(offer.choices(), [15 * MINUTE, HOUR, 8 * HOUR]);
    assert_eq!(
        offer.covers(),
        "this caller's calls of `pay` that need approval only for the rule `ask pay`"
    );
}

#[test]
fn revoking_or_rejecting_ends_it_and_all_is_audited() {
    let store = Store::memory();
    let guard = Guard::builder(policy(&["ask pay"])).store(store.clone()).build().unwrap();
    let (approvals, id) = (guard.approvals(), granted(&guard, call()));
    assert_eq!(outcome(&guard, amount(1)), "ran");
    let outsider = Approver::new("cy").tenant("other");
    assert!(matches!(approvals.revoke(&id, &outsider), Err(AnswerError::NotAllowed)));
    approvals.revoke(&id, &bo()).unwrap();
    assert!(matches!(approvals.revoke(&id, &bo()), Err(AnswerError::NoSuchGrant)));
    assert_eq!(pending(&guard, call()), id);

    approvals.approve_for(&id, &bo(), HOUR).unwrap();
    approvals.reject(&id, &bo(), None).unwrap();
    assert_eq!(outcome(&guard, amount(1)), "pending");
    let log = store.audit_log().list(&AuditQuery::new()).unwrap();
    let story = log.iter().rev().filter(|entry| entry.grant.as_ref() == Some(&id));
    let story: Vec<_> = story.map(|entry| entry.status.as_deref().unwrap()).collect();
    assert_eq!(story, ["granted", "cleared", "revoked", "granted", "revoked"]);
}

#[test]
fn the_callers_own_user_can_give_one_within_the_bound() {
    let clock = Clock::manual(SystemTime::UNIX_EPOCH + HOUR);
    let guard = Guard::builder(policy(&["ask pay"])).clock(clock.clone()).build().unwrap();
    let ask = |call: Invocation| match block_on(guard.run(call.attended(), echo)) {
        Err(RunError::Question(question)) => question,
        other => panic!("{other:?}"),
    };
    assert_eq!(outcome(&guard, ask(call()).answer(true)), "ran");
    assert_eq!(outcome(&guard, ask(call()).answer_for(100 * HOUR)), "ran");
    assert_eq!(outcome(&guard, amount(1).attended()), "ran");
    clock.advance(8 * HOUR);
    assert_eq!(ask(amount(1)).grant_offer().unwrap().max(), 8 * HOUR);
}
