//! `admit` and `finish`, each on a guard and a connection of its own.

use std::time::{Duration, SystemTime};

use policy_guard::*;
use serde_json::json;

use crate::{builder, calling::*, entries, outcomes};

fn guard(disk: &Disk, clock: &Clock) -> Guard {
    let text = "allow pay\nlimit pay to 2 per day";
    builder(&disk.store(), text).clock(clock.clone()).short_lived().build().unwrap()
}

#[test]
fn another_guard_finishes_a_call_once_and_refunds_one_that_did_not_run() {
    let (disk, clock) = (Disk::new(), Clock::manual(SystemTime::now()));
    let admit = |id| block_on(guard(&disk, &clock).admit(id, pay(json!({"n": 1}))));
    let finish = |id, outcome| block_on(guard(&disk, &clock).finish(id, "pay", outcome)).unwrap();
    assert_eq!(admit("a").unwrap().args()["n"], 1);
    admit("b").unwrap();
    assert!(matches!(admit("c"), Err(RunError::Refused(it)) if it.cause() == Cause::Limit));
    assert_eq!(outcomes(&disk.store()), [""; 0]);

    assert!(finish("a", Outcome::Error) && finish("b", Outcome::NotRun));
    assert!(!finish("a", Outcome::NotRun) && !finish("c", Outcome::NotRun));
    assert!(admit("d").is_ok() && admit("e").is_err());
    assert_eq!(outcomes(&disk.store()), ["error", "not_run"]);
    let inventory = disk.store().inventory().unwrap();
    assert_eq!((inventory.calls(), inventory.actions()[0].failures()), (5, 1));
}

#[test]
fn a_call_whose_end_is_never_reported_does_not_claim_to_have_run() {
    let (disk, clock) = (Disk::new(), Clock::manual(SystemTime::now()));
    for _ in 0..2 {
        block_on(guard(&disk, &clock).admit("a", pay(json!({})))).unwrap();
    }
    assert_eq!(outcomes(&disk.store()), ["unknown"]);
    clock.advance(Duration::from_secs(60 * 60));
    drop(guard(&disk, &clock));
    assert_eq!(outcomes(&disk.store()), ["unknown", "unknown"]);
}

#[test]
fn an_id_that_is_used_again_earns_no_refund() {
    let disk = Disk::new();
    let guard = guard(&disk, &Clock::manual(SystemTime::now()));
    let admit = |id| block_on(guard.admit(id, pay(json!({})))).is_ok();
    assert!(admit("a") && admit("a"));
    assert!(block_on(guard.finish("a", "pay", Outcome::NotRun)).unwrap());
    assert!(!admit("b"));
}

#[cfg(feature = "sqlite")]
#[test]
fn short_lived_guards_keep_the_log_small_and_erase_what_an_approval_held() {
    let disk = Disk::new();
    let guard = || {
        Guard::builder(policy(&["allow pay\nask pay where has args.note"]))
            .store(disk.store())
            .short_lived()
            .build()
            .unwrap()
    };
    let asked = || pay(json!({"note": "planted text"}));
    let id = pending(&guard(), asked());
    guard().approvals().approve(&id, &Approver::new("bo")).unwrap();
    assert!(disk.holds("planted text"));
    block_on(guard().admit("0", asked())).unwrap();
    assert!(!disk.holds("planted text"));
    for call in 1..=60 {
        block_on(guard().admit(&call.to_string(), pay(json!({})))).unwrap();
        assert!(disk.0.path().join("gavel.db-wal").metadata().unwrap().len() < 1 << 20);
    }
    assert_eq!(entries(&disk.store(), "decision").len(), 62);
}
