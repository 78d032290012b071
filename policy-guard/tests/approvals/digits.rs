//! An approval of arguments given as text is for their numbers as they are written.

use policy_guard::{Caller, Guard, HookCall, Invocation, RunError, Safeguards, testing::TestGuard};
use serde_json::json;

use crate::{approved, calling::*};

fn text(json: &str) -> Invocation {
    pay(json!(null)).args_text(json)
}

fn number(written: &str) -> Invocation {
    text(&format!(r#"{{"n":{written}}}"#))
}

#[test]
fn other_digits_make_another_call() {
    let guard = TestGuard::new("ask pay").unwrap();
    let all = ["25000000000000000001", "25000000000000000002", "10.5", "10.50", "1e1", "1E1", "-0"];
    for written in all {
        approved(&guard, number(written));
    }
    assert_eq!(all.map(|written| outcome(&guard, number(written))), ["ran"; 7]);
}

#[test]
fn order_spacing_and_escapes_make_no_other_call() {
    let guard = TestGuard::new("ask pay").unwrap();
    approved(&guard, text(r#"{"b":[1.10,{"y":2,"x":"3\"4"}],"a":1.100}"#));
    pending(&guard, text(r#"{"b":[1.100,{"y":2,"x":"3\"4"}],"a":1.10}"#));
    let same = text(r#" { "\u0061": 1.100, "b": [1.10, {"x": "3\u00224", "y": 2}] } "#);
    assert_eq!(outcome(&guard, same), "ran");

    approved(&guard, pay(json!({"n": [1, -2, 1.0, 0.1]})));
    assert_eq!(outcome(&guard, number("[1,-2,1.0,0.1]")), "ran");
}

#[test]
fn approvers_see_the_digits() {
    let guard = TestGuard::new("ask pay").unwrap();
    let call = text(r#"{"z":25000000000000000001,"a1":["-2\\",10.50,7]}"#).attended();
    let Err(RunError::Question(question)) = block_on(guard.run(call, echo)) else { panic!() };
    let lines = "  \"a1\": [\"-2\\\\\",10.50,7]\n  \"z\": 25000000000000000001\n";
    assert!(question.text().contains(lines), "{}", question.text());

    let approval = guard.approvals().list().unwrap().remove(0);
    let json = approval.restore_digits(&serde_json::to_string(&approval).unwrap());
    assert!(json.contains(r#""args":{"a1":["-2\\",10.50,7],"z":25000000000000000001}"#), "{json}");
    assert!(json.contains(r#""needed":1"#), "{json}");
}

#[test]
fn it_is_repeated_and_not_resumed() {
    let guard = TestGuard::new("ask pay").unwrap();
    let id = approved(&guard, number("10.50"));
    let refusal = settle(guard.resume(&id, Caller::new().user("ana"), echo)).unwrap_err();
    assert!(refusal.message().contains("so repeat it"), "{refusal}");
    assert_eq!(outcome(&guard, number("10.50")), "ran");
}

#[test]
fn a_hook_that_changes_nothing_keeps_the_digits() {
    let same = async |call: HookCall| Ok::<_, String>(call.into_args());
    let guard = Guard::builder(policy(&["ask pay"]));
    let guard = guard.safeguards("*", Safeguards::new().before("same", same)).build().unwrap();
    approved(&guard, number("10.50"));
    assert_eq!(["10.5", "10.50"].map(|it| outcome(&guard, number(it))), ["pending", "ran"]);
}

#[test]
fn a_ticket_is_for_the_same_digits() {
    let guard = TestGuard::new("ask pay").unwrap();
    approved(&guard, number("10.50"));
    let stop =
        async |mut it: policy_guard::Cleared| it.take_continuation().unwrap().ticket(None).await;
    let ticket = block_on(guard.run(number("10.50"), stop)).unwrap();
    let outcomes =
        ["10.5", "10.50"].map(|it| outcome(&guard, number(it).continuing(&ticket, None)));
    assert_eq!(outcomes, ["pending", "ran"]);
}

#[cfg(feature = "sqlite")]
#[test]
fn an_approval_of_the_last_release_matches_if_it_showed_the_right_value() {
    for (written, expected) in [
        ("10.50", "ran"),
        ("-1050e-2", "ran"),
        ("0.00", "ran"),
        ("25000000000000000000", "ran"),
        ("25000000000000000001", "pending"),
        ("0.10000000000000000001", "pending"),
        ("1e-999", "pending"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("gavel.db");
        let store = policy_guard::Store::sqlite(&path).unwrap();
        let guard = Guard::builder(policy(&["ask pay"])).store(store).build().unwrap();
        // That release parsed the number, and wrote no marker.
        approved(&guard, pay(json!({"n": written.parse::<serde_json::Number>().unwrap()})));
        let unmark = r#"UPDATE records SET record = replace(record, ',"binds_digits":true', '')"#;
        rusqlite::Connection::open(&path).unwrap().execute(unmark, []).unwrap();
        assert_eq!(outcome(&guard, number(written)), expected, "{written}");
        assert_eq!(outcome(&guard, number(written)), "pending", "{written}");
    }
}
