use policy_guard::{Guard, Invocation, Safeguards, Status};
use serde_json::{Value, json};

use crate::{attempt, guard, policy};

/// Without validation, so that the check of the keys is seen alone.
fn call(schema: &Value, args: Value) -> Invocation {
    let call = Invocation::new("t").safeguards(Safeguards::new().validate_input(false));
    call.schema(schema.as_object().unwrap().clone()).args(args)
}

async fn accepts(schema: &Value, args: Value) {
    let result = attempt(&guard("allow t"), call(schema, args.clone())).await;
    assert_eq!(result.unwrap(), args);
}

async fn refuses(schema: &Value, args: Value, naming: &str) {
    let refusal = attempt(&guard("allow t"), call(schema, args)).await.unwrap_err();
    assert_eq!(refusal.status(), Status::Invalid);
    assert!(refusal.message().contains(naming), "{refusal}");
}

fn with(key: &str, schema: Value) -> Value {
    json!({"type": "object", "properties": {key: schema}})
}

fn only(key: &str) -> Value {
    with(key, json!({}))
}

#[tokio::test]
async fn keys_are_checked_at_any_depth() {
    let schema = with("files", json!({"items": with("meta", only("mode"))}));
    accepts(&schema, json!({"files": [{"meta": {"mode": {"any": 1}}}, {}]})).await;
    refuses(&schema, json!({"Files": []}), "`args.Files`").await;
    refuses(&schema, json!({"files": [{}, {"meta": {"x": 1}}]}), "`args.files.1.meta.x`").await;
}

#[tokio::test]
async fn a_schema_that_lists_no_keys_takes_any_unless_it_forbids_them() {
    for schema in [json!({}), json!({"type": "object", "properties": {}})] {
        accepts(&schema, json!({"x": 1})).await;
    }
    refuses(&json!({"additionalProperties": false}), json!({"x": 1}), "`args.x`").await;
}

#[tokio::test]
async fn invited_keys_pass_unless_they_mimic_a_declared_one() {
    for keyword in ["additionalProperties", "unevaluatedProperties"] {
        let schema = json!({"properties": {"mask": {}}, keyword: true});
        accepts(&schema, json!({"x": 1})).await;
        for mimic in ["Mask", "ma\u{17f}k", "mas\u{212a}"] {
            refuses(&schema, json!({mimic: 1}), mimic).await;
        }
        let map = json!({keyword: only("a")});
        accepts(&map, json!({"x": {"a": 1}})).await;
        refuses(&map, json!({"x": {"b": 1}}), "`args.x.b`").await;
    }
}

#[tokio::test]
async fn a_pattern_or_required_declares_a_key() {
    let schema = json!({"patternProperties": {"^x-": {}, "(": {}}, "required": ["id"]});
    accepts(&schema, json!({"x-a": 1, "id": 1})).await;
    refuses(&schema, json!({"y": 1}), "`args.y`").await;
}

#[tokio::test]
async fn a_pattern_admits_no_other_spelling_of_a_named_key() {
    let schema = json!({"properties": {"force": {}}, "patternProperties": {"": {}}});
    accepts(&schema, json!({"force": 1, "other": 1})).await;
    refuses(&schema, json!({"Force": true}), "`args.Force`").await;
}

#[tokio::test]
async fn local_references_are_followed() {
    let schema = json!({
        "properties": {"next": {"$ref": "#"}, "leaf": {"$ref": "#/$defs/a%20b~1c"}},
        "$defs": {"a b/c": only("v")},
    });
    accepts(&schema, json!({"next": {"next": {"leaf": {"v": 1}}}})).await;
    refuses(&schema, json!({"next": {"leaf": {"w": 1}}}), "`args.next.leaf.w`").await;
}

#[tokio::test]
async fn a_reference_that_cannot_be_followed_refuses() {
    for reference in ["#/$defs/gone", "other.json#/a"] {
        let schema = with("a", json!({"$ref": reference}));
        accepts(&schema, json!({"a": 1})).await;
        refuses(&schema, json!({"a": {"b": 1}}), reference).await;
    }
}

#[tokio::test]
async fn combinators_declare_the_keys_of_their_parts() {
    for keyword in ["allOf", "anyOf", "oneOf"] {
        let schema = json!({keyword: [only("a"), only("b")]});
        accepts(&schema, json!({"a": 1, "b": 1})).await;
        refuses(&schema, json!({"c": 1}), "`args.c`").await;
    }
    let either = json!({"properties": {"a": {}}, "anyOf": [{"required": ["a"]}, {}]});
    refuses(&either, json!({"c": 1}), "`args.c`").await;
}

#[tokio::test]
async fn only_an_alternative_for_objects_makes_an_object_free_form() {
    let or = |other| with("o", json!({"anyOf": [only("a"), other]}));
    for other in [json!({"type": "null"}), json!({"const": null}), json!(false)] {
        refuses(&or(other), json!({"o": {"b": 1}}), "`args.o.b`").await;
    }
    accepts(&or(json!({"type": "object"})), json!({"o": {"b": 1}})).await;
}

#[tokio::test]
async fn a_tagged_union_declares_only_the_chosen_variant() {
    let variant = |tag: &str| json!({"properties": {"kind": {"const": tag}, tag: {}}});
    let schema = json!({
        "oneOf": [variant("path"), {"$ref": "#/$defs/url"}],
        "$defs": {"url": variant("url")},
    });
    accepts(&schema, json!({"kind": "url", "url": 1})).await;
    refuses(&schema, json!({"kind": "url", "path": 1}), "`args.path`").await;
    refuses(&schema, json!({"kind": "path", "url": 1}), "`args.url`").await;
    refuses(&schema, json!({"kind": "other", "x": 1}), "`args.x`").await;
}

#[tokio::test]
async fn tuples_are_checked_by_position() {
    for (first, rest) in [("prefixItems", "items"), ("items", "additionalItems")] {
        let schema = with("t", json!({first: [only("a")], rest: only("b")}));
        accepts(&schema, json!({"t": [{"a": 1}, {"b": 1}]})).await;
        refuses(&schema, json!({"t": [{"a": 1}, {"a": 1}]}), "`args.t.1.a`").await;
    }
}

#[tokio::test]
async fn cycles_and_doubling_references_end() {
    let cycle = json!({"anyOf": [{"$ref": "#"}, only("a")]});
    refuses(&cycle, json!({"b": 1}), "`args.b`").await;

    let doubling = |length: usize| {
        let to = |step: usize| json!({"$ref": format!("#/$defs/{step}")});
        let steps = (1..=length).map(|next| json!({"allOf": [to(next), to(next)]}));
        json!({"$ref": "#/$defs/0", "$defs": steps.chain([only("a")]).collect::<Vec<_>>()})
    };
    accepts(&doubling(30), json!({"a": 1})).await;
    refuses(&doubling(5_000), json!({"a": 1}), "nested too deeply").await;
}

#[tokio::test]
async fn a_misspelt_argument_is_named_only_to_a_caller_who_could_use_the_tool() {
    for (policy, status) in
        [("allow t where args.a = 1", Status::Invalid), ("deny t", Status::Denied)]
    {
        let refusal = attempt(&guard(policy), call(&only("a"), json!({"A": 1}))).await;
        assert_eq!(refusal.unwrap_err().status(), status);
    }
}

#[tokio::test]
async fn the_host_can_opt_out() {
    let builder = Guard::builder(policy("allow t")).allow_undeclared_arguments();
    let result = attempt(&builder.build().unwrap(), call(&only("a"), json!({"b": 1}))).await;
    assert_eq!(result.unwrap(), json!({"b": 1}));
}
