//! `gavel report --since`, `--server` and `--reset`, also on a store from version 0.1.0.

use serde_json::{Value, json};

use super::Sandbox;
use super::kinds::Suggested;

const OLD_STORE: &[u8] = include_bytes!("../../policy-guard/tests/formats/v1/gavel.db");

fn old_store() -> Sandbox {
    let sandbox = Sandbox::new().file("gavel.db", OLD_STORE);
    // The first command warns of the upgrade.
    assert_eq!(sandbox.run("report").status, 0);
    sandbox
}

fn report(sandbox: &Sandbox, options: &str) -> Value {
    serde_json::from_str(&sandbox.output(&format!("report --format json {options}"))).unwrap()
}

#[test]
fn server_leaves_out_the_other_servers() {
    let calls = ["fs.read", "fs.read", "fsx.read", "git.log"].map(|it| json!({"action": it}));
    let sandbox = Sandbox::new().observe("", calls);
    let narrowed = report(&sandbox, "--server fs");
    assert_eq!((&narrowed["calls"], &narrowed["observed_calls"]), (&json!(2), &json!(2)));
    assert_eq!(narrowed["actions"].as_array().unwrap().len(), 1);
    assert!(sandbox.output("report --server f").starts_with("No call matches."));
}

#[test]
fn since_counts_only_the_calls_from_the_time_that_it_gives() {
    let sandbox = old_store();
    let before = report(&sandbox, "");
    let old = before["actions"].as_array().unwrap().iter();
    let last = old.map(|it| it["last_seen"].as_str().unwrap()).max().unwrap();
    let secret = json!({"action": "orders.get", "args": {"path": "/.env"}});
    let sandbox = sandbox.observe("", [secret, json!({"action": "z.new", "args": {"n": 1}})]);

    let recent = report(&sandbox, "--since 2m");
    assert!(recent["since"].as_str().unwrap() > last, "{recent}");
    assert_eq!((&recent["calls"], &recent["deserves_a_look"][0]["calls"]), (&json!(2), &json!(1)));
    let [known, new] = [0, 1].map(|at| &recent["actions"][at]);
    assert_eq!((&known["calls"], &known["arguments"]), (&json!(1), &json!([])));
    assert_eq!(
        (&known["has_earlier_calls"], &new["has_earlier_calls"]),
        (&json!(true), &json!(false))
    );
    assert_eq!(new["arguments"][0]["path"], "args.n");

    assert_eq!(report(&sandbox, "--since 2001-01-01")["actions"], report(&sandbox, "")["actions"]);
    assert_eq!(report(&sandbox, "--since 2999-01-01")["calls"], 0);
    sandbox.run("report --since soon").assert_refused("write a time in UTC");
}

#[test]
fn calls_from_before_kinds_are_no_evidence() {
    let sandbox = old_store();
    let text = sandbox.report("text");
    assert!(text.contains("no kinds of value") && !text.contains("Deserves a look"), "{text}");
    let text = Suggested::by(sandbox).text;
    assert!(
        text.contains("no kinds of value were kept") && !text.contains("under \".\""),
        "{text}"
    );
}

#[test]
fn reset_spares_approvals_limits_and_the_audit_log() {
    let sandbox = old_store();
    let others = || {
        let connection = rusqlite::Connection::open(sandbox.0.path().join("gavel.db")).unwrap();
        let others = "SELECT group_concat(kind || hex(name) || record) FROM records \
            WHERE kind NOT IN ('actions', 'listed', 'rules') AND name != CAST('inventory' AS BLOB)";
        connection.query_row(others, [], |row| row.get::<_, String>(0)).unwrap()
    };
    let before = others();
    assert!(["approvals", "totals", "audit"].iter().all(|kind| before.contains(kind)));
    sandbox.run("report --reset --server orders").assert_refused("cannot be used with");
    assert!(sandbox.output("report --reset").starts_with("Deleted the inventory of 16 calls."));
    assert_eq!(others(), before);
    assert!(sandbox.report("text").starts_with("No call has been recorded yet."));
}
