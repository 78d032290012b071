//! Format 1, as gavel 0.1.0 wrote it; `write.rs` says what happened to this store.

#[cfg(feature = "postgres")]
pub(crate) mod postgres;
pub(crate) mod shop;

use std::fs;

use policy_guard::{AnswerError, Approver, AuditHead, AuditQuery, Clock, Guard, Store, Verdict};
use serde_json::{Value, json};
use tempfile::TempDir;

use self::shop::{HOUR, ana, credit, finance, lookup, mail, minute, refund, report, trial};
use crate::calling::{MINUTE, attempt, block_on, echo, outcome, pending, settle};

/// A copy of the store, opened ten minutes after its last call.
struct Opened {
    guard: Guard,
    store: Store,
    clock: Clock,
    /// What its writer saw, and its export.
    written: [&'static str; 2],
    _folder: TempDir,
}

fn open() -> Opened {
    open_after("")
}

fn open_after(sql: &str) -> Opened {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("gavel.db");
    fs::write(&path, include_bytes!("gavel.db")).unwrap();
    rusqlite::Connection::open(&path).unwrap().execute_batch(sql).unwrap();
    let written = [include_str!("recorded.json"), include_str!("audit.jsonl")];
    Opened::new(Store::sqlite_existing(&path).unwrap(), written, folder)
}

impl Opened {
    fn new(store: Store, written: [&'static str; 2], folder: TempDir) -> Self {
        let clock = Clock::manual(minute(20));
        let guard = shop::builder(&store, &clock).build().unwrap();
        Self { guard, store, clock, written, _folder: folder }
    }

    /// What the writer saw, at a JSON Pointer.
    fn recorded(&self, pointer: &str) -> Value {
        let all: Value = serde_json::from_str(self.written[0]).unwrap();
        all.pointer(pointer).unwrap().clone()
    }

    fn text(&self, pointer: &str) -> String {
        self.recorded(pointer).as_str().unwrap().to_owned()
    }
}

/// Equal, but for the fields that later versions add.
pub(crate) fn assert_holds(found: &Value, expected: &Value, place: &str) {
    match (found, expected) {
        (Value::Object(found), Value::Object(expected)) => expected.iter().for_each(|(key, it)| {
            assert_holds(found.get(key).unwrap(), it, &format!("{place}.{key}"));
        }),
        (Value::Array(found), Value::Array(expected)) if found.len() == expected.len() => {
            found.iter().zip(expected).for_each(|(found, it)| assert_holds(found, it, place));
        }
        _ => assert_eq!(found, expected, "{place}"),
    }
}

fn check_inventory(opened @ Opened { guard, store, .. }: &Opened) {
    let inventory = store.inventory().unwrap();
    assert_holds(&json!(inventory), &opened.recorded("/inventory"), "inventory");
    // The used refund and its repeat are one call.
    assert_eq!((inventory.calls(), inventory.observed_calls()), (16, 1));
    assert_eq!(inventory.never_called(), ["orders.archive"]);

    // The user, the value and the rule are each known again, and not counted as new.
    assert_eq!(outcome(guard, lookup(20)), "ran");
    guard.flush().unwrap();
    let inventory = store.inventory().unwrap();
    let get = inventory.actions().iter().find(|it| it.action() == "orders.get").unwrap();
    assert_eq!((get.verdicts(Verdict::Allow), get.failures(), get.users()), (4, 1, 1));
    assert_eq!(Vec::from_iter(get.rules().iter().map(|it| (it.line(), it.calls()))), [(3, 4)]);
    assert_eq!(get.arguments().first().unwrap().distinct(), Some(3));
    let unfired = inventory.never_fired().iter().map(|rule| rule.text());
    assert_eq!(Vec::from_iter(unfired), ["deny  orders.purge"]);
}

fn check_approvals(opened @ Opened { guard, .. }: &Opened) {
    let approvals = guard.approvals();
    assert_holds(&json!(approvals.list().unwrap()), &opened.recorded("/approvals"), "approvals");
    let [waiting, partly] = [0, 1].map(|index| opened.text(&format!("/approvals/{index}/id")));

    assert_eq!(pending(guard, refund(1)), waiting);
    let stranger = approvals.approve(&waiting, &Approver::new("dee"));
    assert!(matches!(stranger, Err(AnswerError::NotAllowed)));

    assert_eq!(pending(guard, refund(2)), partly);
    assert!(!approvals.approve(&partly, &finance("bo")).unwrap().is_approved());
    assert!(approvals.approve(&partly, &finance("cy")).unwrap().is_approved());
    assert_eq!(settle(guard.resume(&partly, ana(), echo)).unwrap(), shop::refund_args(2));

    assert_eq!(attempt(guard, refund(3)).unwrap(), shop::refund_args(3));
    assert_eq!(outcome(guard, refund(3)), "pending");

    let rejected = attempt(guard, refund(4)).unwrap_err().details();
    assert_holds(&rejected, &json!({"status": "rejected", "rejection": "already refunded"}), "");

    for ended in ["/ids/rejected", "/ids/used"] {
        let answer = approvals.approve(&opened.text(ended), &finance("cy"));
        assert!(matches!(answer, Err(AnswerError::NotOpen)), "{ended}");
    }
    assert_ne!(pending(guard, refund(5)), opened.text("/ids/used"));
}

fn check_limits(Opened { guard, store, clock, .. }: &Opened) {
    let wait = |call| {
        let refusal = attempt(guard, call).unwrap_err();
        assert_eq!(refusal.status().as_str(), "limited");
        refusal.retry_after()
    };
    assert_eq!(outcome(guard, mail()), "ran");
    assert_eq!(wait(mail()), Some(24 * HOUR - 10 * MINUTE));
    assert_eq!(wait(credit(0.31)), Some(7 * 24 * HOUR - 10 * MINUTE));
    assert_eq!(outcome(guard, credit(0.3)), "ran");
    assert_eq!(wait(trial()), None);

    let rate = shop::rate(store, clock);
    let admitted = [(); 2].map(|()| block_on(rate.admit(&ana())).unwrap());
    assert_eq!(admitted, [Ok(()), Err(50 * MINUTE)]);
}

/// The events and statuses that follow the recorded entries, in a log that verifies.
fn check_audit(opened @ Opened { store, .. }: &Opened) -> Vec<String> {
    let (log, head) = (store.audit_log(), opened.text("/head").parse::<AuditHead>().unwrap());
    let verification = log.verify(Some(&head)).unwrap();
    assert_eq!((verification.findings(), verification.pruned()), (&[][..], 2));

    let mut export = Vec::new();
    log.export(&mut export).unwrap();
    let export = String::from_utf8(export).unwrap();
    let denied = log.list(&AuditQuery::new().user("ana").status("denied")).unwrap();
    assert_eq!(
        Vec::from_iter(denied.iter().map(|it| it.action.as_deref())),
        [Some("orders.delete")]
    );
    let tell = |line| {
        let entry: Value = serde_json::from_str(line).unwrap();
        ["action", "event", "status"].map(|key| entry.get(key).unwrap().as_str().unwrap()).join(" ")
    };
    export.strip_prefix(opened.written[1]).unwrap().lines().map(tell).collect()
}

fn check_ticket(opened: &Opened) {
    // The call that was running when the store was copied.
    assert_eq!(check_audit(opened), ["orders.export outcome unknown"]);
    let next_round = report().continuing(opened.text("/ids/ticket"), Some("page 2"));
    assert_eq!(outcome(&opened.guard, next_round), "ran");
    assert_eq!(
        check_audit(opened),
        [
            "orders.export outcome unknown",
            "report.build decision continued",
            "report.build outcome ok"
        ]
    );
}

#[test]
fn the_inventory_is_whole_and_goes_on() {
    check_inventory(&open());
}

#[test]
fn each_approval_goes_on_from_its_state() {
    check_approvals(&open());
}

#[test]
fn counts_sums_and_rates_go_on() {
    check_limits(&open());
}

#[test]
fn the_log_verifies_and_unfinished_calls_go_on() {
    check_ticket(&open());
}

#[test]
fn totals_that_have_run_out_are_cleared_up() {
    let Opened { guard, store, clock, _folder: folder, .. } = open();
    drop(guard);
    clock.advance(8 * 24 * HOUR);
    // A guard clears up as it starts, and dropping it waits for that.
    drop(shop::builder(&store, &clock).build().unwrap());
    let count = "SELECT count(*) FROM records WHERE kind = 'totals'";
    let database = rusqlite::Connection::open(folder.path().join("gavel.db")).unwrap();
    assert_eq!(database.query_row(count, [], |row| row.get(0)), Ok(1), "only the trial's is left");
}

#[test]
fn every_record_can_gain_a_field() {
    // Audit entries are sealed, and the other records in `meta` are single values.
    let opened = open_after(
        "CREATE TEMP VIEW growing AS SELECT rowid AS id, record FROM records
             WHERE kind != 'audit' AND (kind != 'meta' OR name = CAST('inventory' AS BLOB));
         CREATE TEMP TABLE shapes (shape TEXT CHECK (shape = 'object'));
         INSERT INTO shapes SELECT json_type(record) FROM growing;
         UPDATE records SET record = '{\"later\":[true],' || substr(record, 2)
             WHERE rowid IN (SELECT id FROM growing)",
    );
    check_ticket(&opened);
    check_approvals(&opened);
    check_limits(&opened);
    assert_eq!(opened.store.inventory().unwrap().never_called(), ["orders.archive"]);
}
