//! Requests that are refused, and those just inside the bounds.

use policy_eval::{JsonRequest, MAX_REQUEST_BYTES, MAX_REQUEST_DEPTH, Policy, Verdict};
use serde_json::{Value, json};

use crate::support::verdict;

fn policy() -> Policy {
    Policy::compile("a.policy", "allow a where args.x = 1").unwrap()
}

#[track_caller]
fn assert_allowed(text: &str) {
    assert_eq!(policy().decide_json(text).unwrap().verdict(), Verdict::Allow);
}

#[track_caller]
fn assert_refused(text: &str, cause: &str) {
    let message = policy().decide_json(text).unwrap_err().to_string();
    assert!(message.contains(cause), "no {cause:?} in {message:?}");
}

/// The request and `args` are two of the levels.
fn nested(levels: usize) -> String {
    let (open, close) = ("[".repeat(levels - 2), "]".repeat(levels - 2));
    format!(r#"{{"action":"a","args":{{"x":{open}1{close}}}}}"#)
}

#[test]
fn a_bom_tabs_and_crlf_change_nothing() {
    assert_allowed("\u{feff}{\r\n\t\"action\": \"a\",\r\n\t\"args\": {\"x\": 1}\r\n}\r\n");
}

#[test]
fn escapes_in_keys_and_values_are_read() {
    assert_allowed(r#"{"\u0061ction":"\u0061","\u0061rgs":{"\u0078":1}}"#);
}

#[test]
fn a_repeated_key_is_refused_at_any_depth_and_in_any_spelling() {
    assert_refused(r#"{"action":"b","action":"a"}"#, "action");
    assert_refused(r#"{"action":"a","user":null,"user":"ana"}"#, "user");
    assert_refused(r#"{"action":"a","args":{"twice":2,"\u0074wice":1}}"#, "twice");
    assert_refused(r#"{"action":"a","args":{"x":1,"y":[{"twice":1,"twice":1}]}}"#, "twice");
}

#[test]
fn a_repeated_key_is_found_among_many() {
    let keys: String = (0..20_000).map(|n| format!(r#""k{n}":0,"#)).collect();
    assert_allowed(&format!(r#"{{"action":"a","args":{{{keys}"x":1}}}}"#));
    assert_refused(&format!(r#"{{"action":"a","args":{{{keys}"k777":1}}}}"#), "k777");
}

#[test]
fn a_misshapen_request_is_refused_as_text_and_as_a_value() {
    for (request, cause) in [
        (json!({"action": "a", "arguments": {"x": 1}}), "arguments"),
        (json!({"args": {"x": 1}}), "action"),
        (json!({"action": 1}), "action"),
        (json!({"action": null}), "action"),
        (json!(["a"]), "object"),
    ] {
        assert_refused(&request.to_string(), cause);
        let message = policy().decide_value(&request).unwrap_err().to_string();
        assert!(message.contains(cause), "no {cause:?} in {message:?}");
    }
}

#[test]
fn text_that_is_not_one_json_value_is_refused_with_its_place() {
    for text in ["{\"action\":\"a\"", "{\"action\":\"a\"} {}", "{\"action\":\"a\",\"user\":1e999}"]
    {
        assert_refused(text, "column");
    }
    assert!(policy().decide_json("").is_err());
}

#[test]
fn a_hundred_levels_are_read_and_more_are_refused() {
    assert_allowed(&nested(MAX_REQUEST_DEPTH));
    assert_refused(&nested(MAX_REQUEST_DEPTH + 1), "100");
    assert_refused(&nested(1_000_000), "100");
}

#[test]
fn a_value_nested_past_the_bound_grants_nothing() {
    let policy = policy();
    let decide = |levels| verdict(&policy, &nested(levels).parse::<Value>().unwrap());
    assert_eq!(decide(MAX_REQUEST_DEPTH), Verdict::Allow);
    assert_eq!(decide(MAX_REQUEST_DEPTH + 20), Verdict::Deny);
}

#[test]
fn sixteen_mebibytes_are_read_and_more_are_refused() {
    let with = |note: &str| format!(r#"{{"action":"a","args":{{"x":1,"note":"{note}"}}}}"#);
    let largest = with(&"n".repeat(MAX_REQUEST_BYTES - with("").len()));
    assert_allowed(&largest);
    assert_refused(&(largest + " "), "16 MiB");
}

#[test]
fn a_parsed_request_keeps_every_value() {
    let args = json!({"n": [u64::MAX, i64::MIN, 0.1, null], "s": "é\n", "o": {"": {}}});
    let request = json!({"action": "a", "args": args, "roles": [], "tool": {"read_only": true}});
    assert_eq!(JsonRequest::parse(&request.to_string()).unwrap().to_value(), request);
}
