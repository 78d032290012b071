//! What an unsure decision tells its reader.

use serde_json::{Value, json};

use super::call;
use crate::support::{compile, request};

/// Each doubt's attribute and wording.
fn doubts(policy: &str, attributes: Value) -> Vec<(String, String)> {
    let doubts = compile(&[policy]).doubts(&request(&call(attributes)));
    doubts.iter().map(|doubt| (doubt.attribute().to_owned(), doubt.to_string())).collect()
}

fn wording(policy: &str, attributes: Value) -> Vec<String> {
    doubts(policy, attributes).into_iter().map(|(_, text)| text).collect()
}

#[test]
fn a_doubt_says_what_is_missing_or_mistyped() {
    let policy = "deny a where args.amount > 5";
    assert_eq!(wording(policy, json!({})), ["args.amount is missing"]);
    let mistyped = json!({"args": {"amount": "6"}});
    assert_eq!(wording(policy, mistyped), ["args.amount is a string, not a number"]);
}

#[test]
fn a_default_that_denies_says_why_an_allow_granted_nothing() {
    assert_eq!(wording("allow a where args.amount < 5", json!({})), ["args.amount is missing"]);
}

#[test]
fn a_sure_rule_has_no_doubts() {
    let policy = "deny a where args.amount > 5 or user = bo\nask a where args.size > 5";
    assert!(doubts(policy, json!({"user": "bo"})).is_empty());
}

#[test]
fn a_doubt_names_the_attribute_at_fault_and_never_its_value() {
    for (test, x, at_fault) in [
        ("args.x = $user", json!("s3cret"), "user"),
        ("args.x under \"/srv\"", json!("s3cret"), "cwd"),
        ("args.x under \"~/.ssh\"", json!("/s3cret"), "home"),
        ("args.x under \"/srv\"", json!("/SRV/s3cret"), "args.x"),
        ("args.x under \"/srv\"", json!("/s3cret\\"), "args.x"),
        ("args.x at acme.example", json!("https://s3cret@acme.example"), "args.x"),
        ("args.x = a", json!(["a", "s3cret"]), "args.x"),
        ("args.x.y = a", json!("s3cret"), "args.x"),
    ] {
        let doubts = doubts(&format!("deny a where {test}"), json!({"args": {"x": x}}));
        let [(_, text)] = doubts.as_slice() else { panic!("{test}: {doubts:?}") };
        assert!(text.contains(at_fault) && !text.contains("s3cret"), "{test}: {text}");
    }
}

#[test]
fn an_unsure_test_that_changes_nothing_is_not_blamed() {
    let policy = "deny a where (args.size > 5 and user = ana) or args.amount > 5";
    let doubts = doubts(policy, json!({"user": "bo"}));
    let attributes: Vec<_> = doubts.iter().map(|(attribute, _)| attribute).collect();
    assert_eq!(attributes, ["args.amount"]);
}
