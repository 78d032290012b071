//! What is recorded.

use std::{
    cell::Cell,
    convert::Infallible,
    future::{self, poll_fn},
    task::Poll,
};

use policy_guard::{Approver, Caller, Invocation, Mode, Store};
use serde_json::json;

use crate::{builder, entries, export, guard, hash_of, runs, story};

#[tokio::test]
async fn a_call_is_on_record_before_it_runs_and_then_gets_its_outcome() {
    let store = Store::memory();
    let guard = guard(&store);
    let call =
        Invocation::new("read").caller(Caller::new().user("ana").tenant("acme").agent("bot"));
    let result = guard.run(call, async |_| Err::<(), _>(story(&store))).await;
    assert!(
        matches!(result, Err(policy_guard::RunError::Handler(it)) if it == ["decision cleared"])
    );

    let [decision, outcome] = &entries(&store)[..] else { panic!("{}", export(&store)) };
    assert_eq!(decision["policy"], guard.policy_hash());
    assert_eq!(decision["verdict"], "allow");
    assert_eq!(decision["rule"], json!({"file": "test.policy", "line": 1, "text": "allow read"}));
    assert_eq!(outcome["status"], "error");
    assert_eq!(outcome["call"].as_str().unwrap(), decision["call"]);
    for entry in [decision, outcome] {
        let who = ["action", "user", "tenant", "agent"].map(|field| &entry[field]);
        assert_eq!(who, ["read", "ana", "acme", "bot"]);
        assert!(entry["latency_us"].is_u64());
    }
}

#[tokio::test]
async fn refusals_and_list_requests_are_recorded() {
    let store = Store::memory();
    let guard = guard(&store);
    guard.note_list_request(&Invocation::new("tools/list")).await.unwrap();
    assert!(!runs(&guard, Invocation::new("wipe")).await);
    assert!(!runs(&guard, Invocation::new("read").invalid("no such tool")).await);
    assert_eq!(story(&store), ["list cleared", "decision denied", "decision invalid"]);
}

#[tokio::test]
async fn an_approval_is_told_under_one_call_id() {
    let store = Store::memory();
    let guard = guard(&store);
    assert!(!runs(&guard, Invocation::new("pay")).await);
    let open = guard.approvals().list().unwrap();
    guard.approvals().approve(open[0].id(), &Approver::new("bo")).unwrap();
    assert!(runs(&guard, Invocation::new("pay")).await);

    let asked = ["approval requested", "decision pending"];
    let ran = ["approval approved", "decision cleared", "outcome ok"];
    assert_eq!(story(&store), [&asked[..], &ran].concat());
    let entries = entries(&store);
    assert!(entries.iter().all(|entry| entry["call"] == entries[0]["call"]));
    assert_eq!(entries[2]["approver"], "bo");
    assert_eq!(entries[3]["approval"], open[0].id());
}

#[tokio::test]
async fn a_dropped_call_has_an_unknown_outcome() {
    let store = Store::memory();
    let guard = guard(&store);
    let has_started = Cell::new(false);
    let never = |_| {
        has_started.set(true);
        future::pending::<Result<(), Infallible>>()
    };
    let mut call = Box::pin(guard.run(Invocation::new("read"), never));
    poll_fn(|context| {
        assert!(call.as_mut().poll(context).is_pending());
        if has_started.get() { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
    assert_eq!(story(&store), ["decision cleared"]);
    drop(call);
    assert_eq!(story(&store), ["decision cleared", "outcome unknown"]);
}

#[tokio::test]
async fn observe_mode_records_nothing() {
    let store = Store::memory();
    let guard = builder(&store).mode(Mode::Observe).build().unwrap();
    guard.note_list_request(&Invocation::new("tools/list")).await.unwrap();
    for action in ["read", "wipe", "pay"] {
        assert!(runs(&guard, Invocation::new(action).caller(Caller::new().user("ana"))).await);
    }
    drop(guard);
    assert_eq!(export(&store), "");
}

#[tokio::test]
async fn a_digest_tells_calls_apart_within_one_store_only() {
    let mut digests = Vec::new();
    for store in [Store::memory(), Store::memory()] {
        let guard = guard(&store);
        for id in [1, 1, 2] {
            runs(&guard, Invocation::new("wipe").args(json!({"id": id}))).await;
        }
        digests.extend(entries(&store).iter().map(|entry| entry["digest"].clone()));
    }
    assert_eq!(digests[0], digests[1]);
    assert_ne!(digests[0], digests[2]);
    assert_ne!(digests[0], digests[3]);
}

#[tokio::test]
async fn names_are_bounded_and_stay_text() {
    let store = Store::memory();
    let odd = "\u{1b}[2J\n\"\\\0\u{7f}\u{9b}\u{202e}é😀";
    let caller = Caller::new().user(odd).agent("€".repeat(100_000));
    runs(&guard(&store), Invocation::new("x".repeat(100_000)).caller(caller)).await;

    let line = export(&store);
    assert!(line.len() < 2_000 && line.trim_end().bytes().all(|it| matches!(it, b' '..=b'~')));
    let entry = &entries(&store)[0];
    assert_eq!(entry["user"], odd);
    assert_eq!(entry["action"], "x".repeat(256) + "…");
    assert_eq!(entry["agent"], "€".repeat(85) + "…");
    assert_eq!(entry["hash"], hash_of(line.trim_end()));
}

#[tokio::test]
async fn the_chain_can_be_recomputed_from_an_export() {
    let store = Store::memory();
    crate::fill(&store, 2_000).await;
    let mut previous = "0".repeat(64);
    for ((line, entry), seq) in export(&store).lines().zip(entries(&store)).zip(1..) {
        assert_eq!(entry["seq"], seq);
        assert_eq!(entry["prev"], previous);
        previous = hash_of(line);
        assert_eq!(entry["hash"], previous);
    }
    let report = store.audit_log().verify(None).unwrap();
    assert_eq!(report.findings(), []);
    assert_eq!(report.head().to_string(), format!("2000:{previous}"));
}
