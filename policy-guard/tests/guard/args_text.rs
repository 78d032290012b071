//! Arguments given as JSON text, small and large.

use policy_guard::{Guard, Invocation, Status, Store};
use serde_json::{Value, json};

use crate::{attempt, guard, policy};

fn call(json: &str) -> Invocation {
    Invocation::new("t").args_text(json)
}

/// Enough values to be held flat, and then `last`.
fn large(last: &str) -> String {
    format!(r#"{{"rows":[{}{last}],"id":"a"}}"#, "{},".repeat(10_000))
}

#[tokio::test]
async fn text_that_is_no_sound_object_is_invalid_and_is_not_quoted() {
    let deep = format!(r#"{{"a":{}"marker"{}}}"#, "[".repeat(99), "]".repeat(99));
    let many = format!(r#"{{"a":[{}0]}}"#, "{},".repeat(600_000));
    for (text, why) in [
        (r#""marker""#, "not an object"),
        (r#"{"a":marker}"#, "not valid JSON"),
        ("", "not valid JSON"),
        (r#"{},"user":"marker""#, "not valid JSON"),
        (r#"{"a":[{"b":"marker","\u0062":1}]}"#, "`b` is repeated"),
        (r#"{"a":1e999}"#, "out of range"),
        (r#"{"a":{"$serde_json::private::RawValue":"\"marker\""}}"#, "is reserved"),
        (&deep, "deeper than 100"),
        (&many, "more than 600000 objects"),
    ] {
        let refusal = attempt(&guard("allow t"), call(text)).await.unwrap_err();
        assert_eq!(refusal.status(), Status::Invalid);
        assert!(
            refusal.message().contains(why) && !refusal.message().contains("marker"),
            "{refusal}"
        );
    }
    assert_eq!(attempt(&guard("allow t"), call(" null ")).await.unwrap(), json!({}));
}

#[tokio::test]
async fn a_large_call_is_decided_and_checked_on_all_its_arguments() {
    let guard = guard("allow t where args.deep.n == 1.5");
    let text = |n| large("1.0").replacen('{', &format!(r#"{{"deep":{{"n":{n}}},"#), 1);
    let whole: Value = serde_json::from_str(&text("1.50")).unwrap();
    assert_eq!(attempt(&guard, call(&text("1.50"))).await.unwrap(), whole);
    assert_eq!(attempt(&guard, call(&text("2"))).await.unwrap_err().status(), Status::Denied);

    for rows in [json!({"items": {"type": "object"}}), json!(false)] {
        let schema = json!({"properties": {"deep": {}, "id": {}, "rows": rows}});
        let call = call(&text("1.5")).schema(schema.as_object().unwrap().clone());
        assert_eq!(attempt(&guard, call).await.unwrap_err().status(), Status::Invalid);
    }
}

#[tokio::test]
async fn a_large_call_has_its_resource() {
    let call = call(&large("0")).resource_from(|args| Some(args.get("id")?.as_str()?.into()));
    assert!(attempt(&guard(r#"allow t where resource == "a""#), call).await.is_ok());
}

#[tokio::test]
async fn a_large_calls_digest_is_the_same_whether_it_is_denied_or_runs() {
    let store = Store::memory();
    for rule in ["deny t", "allow t"] {
        let guard = Guard::builder(policy(rule)).store(store.clone()).build().unwrap();
        for last in [r#"{"b":[1.0,null],"a":true}"#, r#"{"b":[1.00,null],"a":true}"#, r#""x""#] {
            assert_eq!(attempt(&guard, call(&large(last))).await.is_ok(), rule == "allow t");
        }
    }
    let mut log = Vec::new();
    store.audit_log().export(&mut log).unwrap();
    let entries = serde_json::Deserializer::from_slice(&log).into_iter::<Value>();
    let digests: Vec<_> = entries.filter_map(|it| it.unwrap().get("digest").cloned()).collect();
    assert_eq!(digests[..3], digests[3..]);
    assert!(digests[0] != digests[1] && digests[1] != digests[2]);
}
