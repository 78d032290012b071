//! Format 2; `write.rs` says what happened to these stores.

mod story;

use std::fs;

use policy_guard::{AuditHead, Clock, Outcome, Store};
use serde_json::Value;

use crate::calling::{block_on, outcome, pending};
use crate::shop::{self, ana, credit, finance, minute, refund, report};
use crate::v1::assert_holds;

fn check(store: &Store, recorded: &str, export: &str) {
    let recorded: Value = serde_json::from_str(recorded).unwrap();
    let text = |key| recorded.get(key).unwrap().as_str().unwrap();
    let clock = Clock::manual(minute(20));
    let guard = &story::guard(store, &clock);
    assert_holds(&story::view(guard, store), recorded.get("view").unwrap(), "view");

    guard.approvals().approve(&pending(guard, refund(1)), &finance("cy")).unwrap();
    assert_eq!([refund(1), refund(2)].map(|call| outcome(guard, call)), ["ran", "rejected"]);
    let refunds = ["10.5", "10.50"].map(|amount| outcome(guard, story::exact_refund(amount)));
    assert_eq!(refunds, ["pending", "ran"]);
    assert_eq!(outcome(guard, story::mail("b@example.com")), "ran", "the grant stands");

    assert_eq!([0.31, 0.3].map(|amount| outcome(guard, credit(amount))), ["limited", "ran"]);
    let rate = shop::rate(store, &clock);
    assert_eq!([(); 2].map(|()| block_on(rate.admit(&ana())).unwrap().is_ok()), [true, false]);

    assert_eq!(outcome(guard, report().continuing(text("ticket"), Some("page 2"))), "ran");
    assert!(block_on(guard.finish("call-17", "build", Outcome::Ok)).unwrap());

    guard.flush().unwrap();
    let (log, head) = (store.audit_log(), text("head").parse::<AuditHead>().unwrap());
    let verification = log.verify(Some(&head)).unwrap();
    assert_eq!((verification.findings(), verification.pruned()), (&[][..], 2));
    let mut now = Vec::new();
    log.export(&mut now).unwrap();
    assert!(now.starts_with(export.as_bytes()));
}

#[test]
fn every_record_goes_on() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("gavel.db");
    fs::write(&path, include_bytes!("gavel.db")).unwrap();
    let store = Store::sqlite_existing(path).unwrap();
    check(&store, include_str!("recorded.json"), include_str!("audit.jsonl"));
}

#[cfg(feature = "postgres")]
#[test]
#[ignore = "needs PostgreSQL"]
fn every_record_goes_on_in_postgresql() {
    let url = crate::v1::postgres::restore("v2-postgres", "format_2");
    check(
        &Store::postgres_existing(&url).unwrap(),
        include_str!("../v2-postgres/recorded.json"),
        include_str!("../v2-postgres/audit.jsonl"),
    );
}
