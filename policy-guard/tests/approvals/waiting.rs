//! A call that stays open until it is answered.

use std::{thread, time::Duration};

use policy_guard::*;

use crate::{bo, call, calling::*};

fn guard(channel: Channel) -> Guard {
    Guard::builder(policy(&["ask pay"])).channel(channel).build().unwrap()
}

/// Does `answer` from another thread, once `run` has opened an approval.
fn while_waiting<T: Send>(
    run: impl FnOnce(&Guard) -> T + Send,
    answer: impl Fn(&Guard, &str),
) -> T {
    let (asked, ids) = std::sync::mpsc::channel();
    let notify =
        move |approval: &Approval, _: &Approvals| asked.send(approval.id().to_owned()).unwrap();
    let guard = guard(Channel::new("default").wait(MINUTE).notify(notify));
    thread::scope(|scope| {
        let waiting = scope.spawn(|| run(&guard));
        answer(&guard, &ids.recv().unwrap());
        waiting.join().unwrap()
    })
}

fn approve(guard: &Guard, id: &str) {
    guard.approvals().approve(id, &bo()).unwrap();
}

#[test]
fn it_ends_as_soon_as_it_is_settled() {
    let run = |guard: &Guard| outcome(guard, call());
    assert_eq!(while_waiting(run, approve), "ran");
    let reject = |guard: &Guard, id: &str| drop(guard.approvals().reject(id, &bo(), None).unwrap());
    assert_eq!(while_waiting(run, reject), "rejected");
    for (text, expected) in [("deny pay", "denied"), ("allow pay", "ran")] {
        assert_eq!(while_waiting(run, |guard, _| guard.reload(policy(&[text])).unwrap()), expected);
    }
}

#[test]
fn a_host_that_runs_the_call_itself_waits_too() {
    let admit = |guard: &Guard| block_on(guard.admit("1", call())).unwrap().into_args();
    assert_eq!(while_waiting(admit, approve)["amount"], 70);
}

#[test]
fn past_the_wait_it_is_pending_and_can_still_be_approved() {
    let guard = guard(Channel::new("default").wait(Duration::from_millis(150)));
    approve(&guard, &pending(&guard, call()));
    assert_eq!(outcome(&guard, call()), "ran");
}

#[test]
fn it_does_not_outlast_its_approval() {
    let clock = Clock::manual(std::time::SystemTime::now());
    let passing = clock.clone();
    let channel =
        Channel::new("default").wait(MINUTE).notify(move |_, _| passing.advance(60 * MINUTE));
    let guard = Guard::builder(policy(&["ask pay"])).channel(channel).clock(clock).build().unwrap();
    let brief =
        self::guard(Channel::new("default").wait(MINUTE).expires(Duration::from_millis(150)));
    for guard in [guard, brief] {
        assert_eq!(attempt(&guard, call()).unwrap_err().cause(), Cause::ApprovalEnded);
    }
}
