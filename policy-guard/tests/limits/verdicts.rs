//! What a call past a limit gets, and how limits meet rules and approvals.

use policy_guard::{Approver, Cleared, Guard, Mode, testing::TestGuard};
use serde_json::json;

use crate::{calling::*, limited, pay_n, room};

fn approve(guard: &Guard, amount: u32) -> String {
    let id = pending(guard, pay_n(amount));
    guard.approvals().approve(&id, &Approver::new("bo")).unwrap();
    id
}

#[test]
fn a_refusal_names_the_limit_and_says_when_to_retry() {
    let guard = limited("limit pay to 1 per hour because 'the bank charges'");
    assert_eq!(outcome(&guard, pay_n(1)), "ran");
    guard.clock().advance(15 * MINUTE);
    let refusal = attempt(&guard, pay_n(1)).unwrap_err();
    assert_eq!(
        refusal.message(),
        "`pay` did not run: it would pass a limit (the bank charges). \
         Retry in 45m, at 2030-01-01T01:00:00.000Z."
    );
    let details = refusal.details();
    let facts = [&details["verdict"], &details["rule"]["line"], &details["retryAfterSeconds"]];
    assert_eq!(facts, [&json!("deny"), &json!(2), &json!(2700)]);
}

#[test]
fn a_limit_never_loosens_a_verdict() {
    for bound in [0, 9] {
        let guard = TestGuard::new(&format!("limit pay to {bound} else ask")).unwrap();
        assert_eq!(outcome(&guard, pay_n(1)), "denied");
    }
    let guard = TestGuard::new("ask pay via finance\nlimit pay to 0 else ask").unwrap();
    pending(&guard, pay_n(1));
    let approval = guard.approvals().list().unwrap().remove(0);
    let channels = approval.channels().map(|it| (it.name(), it.approvals(), it.needed()));
    assert_eq!(Vec::from_iter(channels), [("finance", 0, 1), ("default", 0, 1)]);
}

#[test]
fn limits_that_count_the_same_share_a_total_and_approved_calls_add_to_it() {
    let (soft, hard) = ("allow *\nlimit pay to 2 else ask\n", "allow *\nLIMIT 'pay' TO 3");
    for layers in [vec![soft, hard], vec![&*format!("{soft}{hard}")]] {
        let guard = Guard::new(policy(&layers)).unwrap();
        assert_eq!([1, 2].map(|n| outcome(&guard, pay_n(n))), ["ran"; 2]);
        approve(&guard, 3);
        approve(&guard, 4);
        assert_eq!([3, 4, 5].map(|n| outcome(&guard, pay_n(n))), ["ran", "limited", "limited"]);
    }
}

#[test]
fn a_call_counts_when_it_runs_and_keeps_its_approval_while_it_is_limited() {
    let guard = limited("ask pay where args.n > 5\nlimit pay to 1 per minute");
    approve(&guard, 6);
    assert_eq!([1, 6].map(|n| outcome(&guard, pay_n(n))), ["ran", "limited"]);
    guard.clock().advance(MINUTE);
    assert_eq!([6, 1].map(|n| outcome(&guard, pay_n(n))), ["ran", "limited"]);
}

#[test]
fn an_approval_ends_when_its_call_runs_because_the_limit_has_room_again() {
    let guard = limited("limit pay to 1 per minute else ask");
    assert_eq!(outcome(&guard, pay_n(1)), "ran");
    let id = approve(&guard, 2);
    guard.clock().advance(MINUTE);
    assert_eq!(outcome(&guard, pay_n(2)), "ran");
    assert_ne!(pending(&guard, pay_n(2)), id);
}

#[test]
fn a_call_whose_handler_fails_still_counts() {
    let guard = limited("limit pay to 2");
    let failure = block_on(guard.run(pay_n(1), async |_| Err::<(), _>("the bank is shut")));
    assert_eq!(failure.map_err(|it| matches!(it, policy_guard::RunError::Handler(_))), Err(true));
    assert_eq!(room(&guard, &pay_n(1)), 1);
}

#[test]
fn a_call_that_stops_for_input_counts_once() {
    let guard = limited("limit pay to 1");
    let stop = async |mut cleared: Cleared| cleared.take_continuation().unwrap().ticket(None).await;
    let ticket = block_on(guard.run(pay_n(1), stop)).unwrap();
    let next_round = || outcome(&guard, pay_n(1).continuing(&ticket, None));
    assert_eq!([next_round(), next_round()], ["ran", "limited"]);
}

#[test]
fn observing_neither_limits_nor_counts() {
    let store = policy_guard::Store::memory();
    let guard = |mode| {
        let builder = Guard::builder(policy(&["allow *\nlimit pay to 1"]));
        builder.store(store.clone()).mode(mode).build().unwrap()
    };
    let observer = guard(Mode::Observe);
    assert_eq!([1, 2].map(|n| outcome(&observer, pay_n(n))), ["ran"; 2]);
    assert_eq!(room(&guard(Mode::Enforce), &pay_n(1)), 1);
}
