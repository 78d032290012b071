//! `gavel report`.

use policy_guard::{Guard, Invocation, Policy, Store};
use serde_json::{Value, json};

use super::{FORMATS, Sandbox};

const POLICY: &str = "allow pay\nask pay where args.sum > 50\ndeny erase\n";

fn payments() -> [Value; 4] {
    [10, 10, 10, 90].map(|sum| json!({"action": "pay", "user": "ana", "args": {"sum": sum}}))
}

/// The report with its lines joined, since text is wrapped and aligned.
fn words(sandbox: &Sandbox, format: &str) -> String {
    sandbox.report(format).split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_every_format_says(sandbox: &Sandbox, phrases: &[&str]) {
    for format in FORMATS {
        let report = words(sandbox, format);
        for phrase in phrases {
            assert!(report.contains(phrase), "{phrase:?} is not in {report}");
        }
    }
}

#[test]
fn text_and_markdown_give_the_counts_the_rules_and_the_arguments() {
    let sandbox = Sandbox::with_policy(POLICY).observe("-p a.policy", payments());
    let (text, markdown) = (words(&sandbox, "text"), sandbox.report("markdown"));
    for row in [
        "| Action | Access | Calls | Allow | Ask | Deny | Failed | Users |",
        "| `pay` | may write | 4 | 3 | 1 | 0 | 0 | 1 |",
        "| `allow pay` | `a.policy:1` | 3 |",
        "| `ask pay where args.sum > 50` | `a.policy:2` | 1 |",
        "| `args.sum` | number | 100% | 2 | 10 to 90, median 10 |",
        "| `deny erase` | `a.policy:3` |",
    ] {
        assert!(markdown.lines().any(|line| line == row), "{row} is not in {markdown}");
        let plain = row.replace("| ", "").replace(['|', '`'], "");
        assert!(text.contains(plain.trim()), "{plain} is not in {text}");
    }
}

#[test]
fn json_has_the_promised_fields() {
    let sandbox = Sandbox::with_policy(POLICY).observe("-p a.policy", payments());
    let action = &sandbox.inventory()["actions"][0];
    assert_eq!((&action["action"], &action["calls"]), (&json!("pay"), &json!(4)));
    assert_eq!(action["verdicts"], json!({"allow": 3, "ask": 1, "deny": 0}));
}

#[test]
fn every_format_gives_the_cautions() {
    let sandbox = Sandbox::new().observe("", payments());
    let cautions = ["Nothing was enforced", "can be sensitive", "--no-numbers", "Nothing was cut"];
    assert_every_format_says(&sandbox, &cautions);
    assert_every_format_says(&sandbox, &["No policy was given", "gavel suggest"]);

    let sandbox = sandbox.file("a.policy", POLICY).observe("-p a.policy", payments());
    assert_every_format_says(&sandbox, &["The denials include 4 calls recorded without a policy"]);
}

#[test]
fn every_format_says_what_was_cut() {
    let sandbox = Sandbox::new().observe("", [json!({"action": "a".repeat(100_000)})]);
    assert_every_format_says(&sandbox, &["left out the full action name of 1 call."]);
}

#[test]
fn an_empty_or_missing_store_says_how_to_record() {
    let sandbox = Sandbox::new();
    for command in ["report", "suggest"] {
        sandbox.run(command).assert_refused("no store at gavel.db: record calls with `gavel wrap");
    }
    assert!(!sandbox.0.path().join("gavel.db").exists());

    let sandbox = sandbox.observe("", []);
    assert_every_format_says(&sandbox, &["gavel wrap --observe", "are not enforced"]);
    sandbox.run("suggest").assert_refused("gavel.db holds no call yet");
}

#[tokio::test]
async fn a_guard_adds_failures_unused_tools_and_enforced_calls() {
    let sandbox = Sandbox::new();
    let store = Store::sqlite(sandbox.0.path().join("gavel.db")).unwrap();
    let policy = Policy::compile("a.policy", POLICY).unwrap();
    let guard = Guard::builder(policy).store(store).build().unwrap();
    guard.note_listed(&Invocation::new("idle\nallow <b>"));
    let call = Invocation::new("pay").args(json!({"sum": 1}));
    assert!(guard.run(call, async |_| Err::<(), _>(())).await.is_err());
    guard.flush().unwrap();

    assert_every_format_says(&sandbox, &["while a policy was enforced", "idle\\nallow"]);
    let text = words(&sandbox, "text");
    assert!(text.contains("1 call (1 failed)"), "{text}");
    assert!(text.contains(r#"never called Action "idle\nallow <b>""#), "{text}");
    assert!(sandbox.output("suggest").ends_with("and so denied:\n#   \"idle\\nallow <b>\"\n"));

    let sandbox = sandbox.observe("", payments());
    assert_every_format_says(&sandbox, &["Some calls were not enforced", "4 of 5 calls"]);
}
