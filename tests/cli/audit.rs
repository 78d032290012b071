//! `gavel audit`.

use std::time::SystemTime;

use policy_guard::{Clock, Guard, Invocation, Policy, Store};
use serde_json::json;

use super::Sandbox;

/// A store with two refusals from the first day of 1970, and then one from now.
fn logged() -> Sandbox {
    let sandbox = Sandbox::new();
    let store = Store::sqlite(sandbox.0.path().join("gavel.db")).unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let old = Clock::manual(SystemTime::UNIX_EPOCH);
    for clock in [old.clone(), old, Clock::system()] {
        let policy = Policy::compile("a.policy", "deny wipe").unwrap();
        let guard = Guard::builder(policy).store(store.clone()).clock(clock).build().unwrap();
        let call = guard.run(Invocation::new("wipe"), async |_| Ok::<_, ()>(()));
        assert!(runtime.block_on(call).is_err());
    }
    sandbox
}

fn head(sandbox: &Sandbox, seq: usize) -> String {
    let entries = sandbox.run("audit export").json_lines();
    format!("{seq}:{}", entries[seq - 1]["hash"].as_str().unwrap())
}

#[test]
fn verify_prints_the_head_and_holds_the_log_to_an_earlier_one() {
    let sandbox = logged();
    let (first, last) = (head(&sandbox, 1), head(&sandbox, 3));
    let intact = format!("intact: 3 entries, 0 pruned\nhead: {last}\n");
    sandbox.run("audit verify").assert_prints(0, &intact);
    sandbox.run(&format!("audit verify --head {first}")).assert_prints(0, &intact);

    let later = format!("audit verify --head 1{last}");
    let cut = "the log ends before entry 13, the head given: its tail was cut";
    sandbox.run(&later).assert_prints(1, &format!("{cut}\nnot verified: 3 entries, 0 pruned\n"));
    let run = sandbox.run(&format!("{later} --format json"));
    let findings = json!([{"kind": "cut", "seq": 13, "message": cut}]);
    let report =
        json!({"intact": false, "head": last, "entries": 3, "pruned": 0, "findings": findings});
    assert_eq!((run.status, run.json_lines()), (1, vec![report]));
}

#[test]
fn prune_takes_a_time_or_an_age() {
    for age in ["--before 1970-01-02", "--before 1970-01-01T00:00:01Z", "--older-than 90d"] {
        let sandbox = logged();
        sandbox.run("audit prune --before 1970-01-01").assert_prints(0, "pruned 0 entries\n");
        sandbox.run(&format!("audit prune {age}")).assert_prints(0, "pruned 2 entries\n");
        assert!(sandbox.output("audit verify").starts_with("intact: 2 entries, 2 pruned\n"));
    }
}

#[test]
fn an_edit_to_the_file_is_found_and_not_pruned() {
    let sandbox = logged();
    let mut bytes = std::fs::read(sandbox.0.path().join("gavel.db")).unwrap();
    while let Some(at) = bytes.windows(8).position(|it| it == br#""denied""#) {
        bytes[at + 1] = b'D';
    }
    let sandbox = sandbox.file("gavel.db", bytes);
    let run = sandbox.run("audit verify");
    assert!(run.status == 1 && run.stdout.starts_with("entry 1 was edited"), "{run:#?}");
    let run = sandbox.run("audit prune --older-than 1d");
    assert!(run.status == 1 && run.stderr.contains("does not verify"), "{run:#?}");
    assert_eq!(sandbox.run("audit export").json_lines().len(), 3);
}

#[test]
fn bad_usage_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.run("audit verify").assert_refused("there is no store");
    sandbox.run("audit verify --head 3:abc").assert_refused("64 hex digits");
    sandbox.run("audit prune").assert_refused("--older-than");
    sandbox.run("audit prune --before 2026-01-01 --older-than 1d").assert_refused("cannot be used");
    sandbox.run("audit prune --before yesterday").assert_refused("a time in UTC");
}
