//! A slip in a schema costs only the check that it was part of.

use policy_guard::{Safeguards, Status, schema_slips};
use serde_json::{Value, json};

use crate::{call, echo, guard, object, refusal, withheld};

const DRAFT_4: &str = "http://json-schema.org/draft-04/schema#";
const DRAFT_7: &str = "http://json-schema.org/draft-07/schema#";

/// Tries each value as the argument `a`, of a schema that must have a slip.
async fn check(schema: &Value, valid: &[Value], invalid: &[Value]) {
    let (guard, slips) =
        (guard("allow t", Safeguards::new()), schema_slips(&object(schema.clone())));
    assert!(!slips.is_empty(), "{schema}");
    let run = |value| echo(&guard, call(json!({"a": value})).schema(object(schema.clone())));
    for value in valid {
        run(value).await.unwrap_or_else(|error| panic!("{schema} with {value}: {error}"));
    }
    for value in invalid {
        let outcome = run(value).await;
        assert!(outcome.is_err(), "{schema} with {value}");
        assert_eq!(refusal(outcome).status(), Status::Invalid, "{schema} with {value}");
    }
}

fn with(a: Value) -> Value {
    json!({"properties": {"a": a}})
}

#[tokio::test]
async fn the_other_checks_hold_at_any_depth_and_in_any_draft() {
    let slips = json!({
        "exclusiveMinimum": "yes", "required": null, "description": null, "maximum": null,
        "pattern": r"[\w-.](", "$schema": 4, "patternProperties": {"(": {}}, "enum": 1,
        "additionalProperties": null, "anyOf": [], "not": "x", "items": 3, "minLength": -1,
    });
    for (keyword, slip) in object(slips) {
        for dialect in [DRAFT_4, DRAFT_7, "https://json-schema.org/draft/2020-12/schema", "urn:x"] {
            let n = json!({"type": "integer", "minimum": 1, &keyword: slip});
            let a = json!({"type": "object", "properties": {"n": n}, &keyword: slip});
            let mut by_reference = with(json!({"$ref": "#/$defs/a"}));
            by_reference["$defs"] = json!({"a": a});
            for mut schema in [with(a), by_reference] {
                schema["$schema"] = json!(dialect);
                // A second slip, since the crate overlooks some under another draft's keyword.
                schema["title"] = json!(null);
                let invalid = [json!({"n": "1"}), json!({"n": 0}), json!({"x": 1}), json!(1)];
                check(&schema, &[json!({"n": 1})], &invalid).await;
            }
        }
    }
}

#[tokio::test]
async fn common_slips_keep_their_types() {
    let text = |mut schema: Value| {
        schema["type"] = json!("string");
        with(schema)
    };
    for schema in [
        text(json!({"pattern": r"^[\w-.]+$"})),
        text(json!({"required": true})),
        text(json!({"exclusiveMinimum": true})),
        text(json!({"$ref": "#/$defs/gone"})),
        text(json!({"$ref": "other.json"})),
    ] {
        check(&schema, &[json!("a.b")], &[json!(1), json!({})]).await;
    }
    check(&with(json!({"type": "text", "maxLength": 1})), &[json!("a")], &[json!("ab")]).await;
    check(&with(json!("string")), &[json!("a")], &[]).await;

    let mut tuple =
        with(json!({"items": [{"type": "string"}, {"$ref": "#/properties/a/items/0"}]}));
    tuple["properties"]["a"]["additionalItems"] = json!(false);
    check(&tuple, &[json!(["x", "y"])], &[json!([1]), json!(["x", 1]), json!(["x", "y", "z"])])
        .await;

    let map = json!({"patternProperties": {r"^[\w-.]+$": {}}, "additionalProperties": false});
    check(&with(map), &[json!({"a.b": 1})], &[json!({"a b": 1})]).await;

    let mut old = with(json!({"minimum": 0, "exclusiveMinimum": true, "title": 1}));
    old["$schema"] = json!(DRAFT_4);
    check(&old, &[json!(1)], &[json!(0)]).await;
}

#[tokio::test]
async fn a_dropped_check_fails_no_valid_call() {
    let bad = json!({"type": "string", "pattern": "("});
    for bad in [bad.clone(), json!({"$ref": "#/$defs/bad"}), json!({"$ref": "#named"})] {
        for (a, invalid) in [
            (json!({"oneOf": [bad, {"type": "string"}]}), json!(1)),
            (json!({"not": bad, "maxLength": 2}), json!("abc")),
            (json!({"if": bad, "then": {"maxLength": 0}, "else": {"maxLength": 2}}), json!("abc")),
        ] {
            let mut schema = with(a);
            schema["$defs"] =
                json!({"bad": {"$anchor": "named", "type": "string", "pattern": "("}});
            check(&schema, &[json!("ab")], &[invalid]).await;
        }
    }
    let counted = with(json!({"contains": bad, "maxContains": 1}));
    check(&counted, &[json!(["a", "b"])], &[json!([1])]).await;
    // A label is no check, so nothing gives way to it.
    let labelled = with(json!({"not": {"type": "string", "description": null}}));
    check(&labelled, &[json!(1)], &[json!("a")]).await;
}

#[tokio::test]
async fn an_outside_reference_is_not_fetched_and_admits_no_object() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("schema.json");
    std::fs::write(&file, "false").unwrap();
    let schema = with(json!({"$ref": format!("file://{}", file.display())}));
    check(&schema, &[json!(1)], &[json!({})]).await;
}

#[tokio::test]
async fn a_result_is_checked_past_a_slip() {
    let guard = guard("allow t", Safeguards::new());
    let schema = object(with(json!({"type": "integer", "required": true})));
    let run = |a| echo(&guard, call(json!({"a": a})).output_schema(schema.clone()));
    assert!(run(json!(1)).await.is_ok());
    assert!(withheld(run(json!("1")).await).contains("`/properties/a/type`"));
}

#[test]
fn each_slip_is_named() {
    let slips = |schema| schema_slips(&object(schema));
    assert_eq!(slips(with(json!({"$ref": "#", "type": "object"}))), [""; 0]);
    assert_eq!(
        slips(json!({"properties": {"n\n": {"exclusiveMinimum": true}}, "title": null})),
        [
            r"`/properties/n\n/exclusiveMinimum` is not valid, so that check is skipped",
            "`/title` is not valid, so it is ignored"
        ]
    );
    let anchored = slips(json!({"$anchor": "top", "properties": {"a": {"$ref": "#top"}}}));
    assert!(matches!(&anchored[..], [only] if only.contains("is refused if it is an object")));
    let deep = (0..100).fold(json!({}), |inner, _| json!({"not": inner}));
    assert!(slips(deep)[0].contains("the tool is refused"));
}
