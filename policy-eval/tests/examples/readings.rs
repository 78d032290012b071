//! Corners of the language, each pinned for the interpreter and the tree alike.

use policy_eval::Verdict;
use serde_json::{Value, json};

use super::call;
use crate::interpreter::Truth::{self, False, True, Unsure};
use crate::support::Pair;

/// Checks a test of `args.x`, in a rule alone and in enough rules to be indexed.
#[track_caller]
fn assert_truth(test: &str, x: Value, mut attributes: Value, expected: Truth) {
    attributes["args"] = json!({ "x": x });
    let call = call(attributes);
    for copies in [1, 10] {
        let policy = "allow a\n".to_owned() + &format!("deny a where {test}\n").repeat(copies);
        let ruling = Pair::new(&[policy]).compare(&call).unwrap_or_else(|error| panic!("{error}"));
        let truth = if ruling.unsure { Unsure } else { (ruling.verdict == Verdict::Deny).into() };
        assert_eq!(truth, expected, "{test} for {call}");
    }
}

#[test]
fn an_empty_list_makes_any_leaf_false_before_negation() {
    for operator in ["like", "matches", "under", "at"] {
        assert_truth(&format!("args.x {operator} []"), json!({}), json!({}), False);
        assert_truth(&format!("args.x.y {operator} []"), json!(1), json!({}), False);
        assert_truth(&format!("user not {operator} []"), json!(1), json!({}), True);
        assert_truth(&format!("args.x not {operator} []"), json!(null), json!({}), Unsure);
    }
}

#[test]
fn an_empty_list_after_in_still_doubts_what_the_host_did_not_say() {
    assert_truth("args.x in []", json!("a"), json!({}), False);
    assert_truth("args.x in []", json!(null), json!({}), False);
    assert_truth("args.x.y in []", json!(1), json!({}), Unsure);
    assert_truth("user not in []", json!(1), json!({}), Unsure);
}

#[test]
fn a_bad_operand_is_unsure_even_for_an_absent_leaf() {
    for (operator, operand) in [
        ("=", json!(["a"])),
        ("in", json!(["a", null])),
        ("in", json!({})),
        ("under", json!("srv")),
    ] {
        let test = format!("args.x {operator} $context.y");
        assert_truth(&test, json!(null), json!({"context": {"y": operand}}), Unsure);
    }
}

#[test]
fn a_matching_item_outweighs_a_bad_one() {
    let context = json!({"context": {"y": ["/*", "/srv"]}});
    assert_truth("args.x under $context.y", json!("/srv/a"), context.clone(), True);
    assert_truth("args.x under $context.y", json!("/etc"), context, Unsure);
}

#[test]
fn cwd_is_resolved_but_holds_no_wildcards() {
    assert_truth("args.x under \".\"", json!("/srv/a"), json!({"cwd": "/srv/app/.."}), True);
    assert_truth("args.x under \".\"", json!("/srv/a"), json!({"cwd": "/*"}), False);
    assert_truth("args.x under $cwd", json!("/srv/a"), json!({"cwd": "/srv/app/.."}), Unsure);
}

#[test]
fn a_relative_path_stands_alone_only_when_there_is_no_cwd_at_all() {
    for (cwd, expected) in [(json!(null), False), (json!("srv"), Unsure), (json!("/.env"), True)] {
        assert_truth("args.x under \"**/.env\"", json!("a"), json!({ "cwd": cwd }), expected);
    }
}

#[test]
fn a_path_that_matches_only_when_folded_is_unsure() {
    for (pattern, path) in [("/straße", "/STRASSE"), ("/k*", "/\u{212a}a"), ("/*é", "/E\u{301}")]
    {
        assert_truth(&format!("args.x under '{pattern}'"), json!(path), json!({}), Unsure);
    }
}

#[test]
fn a_bad_port_or_a_scheme_with_no_host_is_unsure() {
    for leaf in [
        "a.example:",
        "a.example:65536",
        "a.example:+1",
        "file:1",
        "data:1",
        "JavaScript:1",
        "HTTP:0",
    ] {
        assert_truth("args.x at a.example", json!(leaf), json!({}), Unsure);
    }
    assert_truth("args.x at a.example", json!("a.example:65535"), json!({}), True);
}

#[test]
fn numbers_compare_by_value_past_the_precision_of_a_double() {
    assert_truth("args.x > 9007199254740992.0", json!(9007199254740993_u64), json!({}), True);
    assert_truth("args.x < 18446744073709551616", json!(u64::MAX), json!({}), True);
    assert_truth("args.x in [0]", json!(-0.0), json!({}), True);
}
