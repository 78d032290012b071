//! The request reader agrees with `serde_json`, except that it refuses repeated keys.

#![no_main]

use std::sync::LazyLock;

use policy_eval::{Decision, JsonRequest, MAX_REQUEST_DEPTH, Policy, Rule, Verdict};
use serde_json::Value;

static POLICIES: LazyLock<[Policy; 4]> = LazyLock::new(|| {
    [
        include_str!("../../tests/cases/doubt.policy"),
        include_str!("../../tests/cases/hosts.policy"),
        include_str!("../../tests/cases/paths.policy"),
        include_str!("../../tests/cases/precedence.policy"),
    ]
    .map(|text| Policy::builder().host_enforces_limits().layer("case", text).build().unwrap())
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let value = serde_json::from_str::<Value>(text.strip_prefix('\u{feff}').unwrap_or(text)).ok();
    // `serde_json` keeps one of each repeated key, so it ends with fewer than were written.
    let value = value.filter(|it| keys(it) == colons(text) && depth(it) <= MAX_REQUEST_DEPTH);
    for policy in &*POLICIES {
        let expected = value.as_ref().and_then(|value| policy.decide_value(value).ok());
        assert_eq!(policy.decide_json(text).ok().map(summary), expected.map(summary));
    }
    match JsonRequest::parse(text) {
        Ok(request) => assert!(same(&request.to_value(), &value.unwrap())),
        Err(error) => assert!(!error.to_string().contains(char::is_control), "{error:?}"),
    }
});

fn summary(decision: Decision<'_>) -> (Verdict, bool, Option<u32>) {
    (decision.verdict(), decision.is_unsure(), decision.rule().map(Rule::line))
}

fn children(value: &Value) -> Option<Vec<&Value>> {
    match value {
        Value::Array(items) => Some(items.iter().collect()),
        Value::Object(fields) => Some(fields.values().collect()),
        _ => None,
    }
}

fn depth(value: &Value) -> usize {
    children(value).map_or(0, |inner| 1 + inner.into_iter().map(depth).max().unwrap_or(0))
}

fn keys(value: &Value) -> usize {
    let inner: usize = children(value).into_iter().flatten().map(keys).sum();
    inner + value.as_object().map_or(0, |fields| fields.len())
}

/// Valid JSON has one colon outside strings for each key.
fn colons(json: &str) -> usize {
    let (mut count, mut quoted, mut bytes) = (0, false, json.bytes());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => quoted = !quoted,
            b':' if !quoted => count += 1,
            _ => {}
        }
    }
    count
}

/// Equality under which `1` is `1.0`, as it is in a policy.
fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => {
            let whole = |n: &serde_json::Number| n.as_i128().or(n.as_f64().map(|n| n as i128));
            a.as_f64() == b.as_f64() && whole(a) == whole(b)
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.keys().eq(b.keys()) && a.values().zip(b.values()).all(|(a, b)| same(a, b))
        }
        _ => a == b,
    }
}
