use policy_guard::{Mode, RunError, Safeguards};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{builder, call, echo, guard, object, refusal, returning, withheld};

fn redacting() -> Safeguards {
    Safeguards::new().redact(["cost"])
}

async fn redacted(result: Value) -> Value {
    returning(&guard("allow t", redacting()), call(json!({})), result).await.unwrap()
}

#[tokio::test]
async fn json_text_keeps_all_but_the_field() {
    let deep = |inner| format!("{}{inner}{}", "[".repeat(5_000), "]".repeat(5_000));
    for (text, expected) in [
        (r#"{"z": 1.10, "Cost": {"a": ["}"]}, "a": "cost"}"#, r#"{"z": 1.10, "a": "cost"}"#),
        ("{\"a\":1,\"cost\":2}\n{\"cost\":NaN}", "{\"a\":1}\n{}"),
        (r#"A 5" disk: {"c\u006fst" : 3, "cost": 4, "é": 1}"#, r#"A 5" disk: {"é": 1}"#),
        (r#"{"a":"{\"cost\":1,\"b\":2}"}"#, r#"{"a":"{\"b\":2}"}"#),
        (r#"{"a":"\ud800{\"cost\":1}"}"#, r#"{"a":""}"#),
        (r#"{"a":"\\","cost":[1,"#, r#"{"a":"\\""#),
        (r#"{"a":"{\"cost\":1,\"b\":"#, r#"{"a":"{\"b\":"#),
        (r#"{"a":"{\"cost\":1,\"#, r#"{"a":""#),
        (r#"Err("{\"cost\":1,\"b\":2}") came back"#, r#"Err("{\"b\":2}") came back"#),
        ("C:\\dir\n{\\\"cost\\\":1}\r\nend", "C:\\dir\n{}\r\nend"),
        (r#"say \"cost\" in C:"#, r#"say \"cost\" in C:"#),
        (&deep(r#"{"cost":1}"#), &deep("{}")),
    ] {
        assert_eq!(redacted(json!(text)).await, json!(expected));
    }
}

fn documents() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<i32>().prop_map(Value::from),
        r#"[a"\\:,{}\] é]{0,6}"#.prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 32, 4, |inner| {
        let fields = prop::collection::vec((r#"cost|[az"\\:]{0,2}"#, inner.clone()), 0..4);
        prop_oneof![
            prop::collection::vec(inner, 0..4).prop_map(Value::from),
            fields.prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #[test]
    fn text_is_redacted_as_its_value_is(document in documents()) {
        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
            let both = json!([document, document.to_string(), format!("{document:#}")]);
            let results = redacted(both).await;
            assert!(!results.to_string().contains("cost"));
            for text in [&results[1], &results[2]] {
                assert_eq!(serde_json::from_str::<Value>(text.as_str().unwrap()).unwrap(), results[0]);
            }
        });
    }
}

#[tokio::test]
async fn the_advertised_schema_fits_the_redacted_result() {
    let schema = json!({
        "required": ["items", "required"],
        "properties": {
            "items": {"uniqueItems": true, "items": {"$ref": "#/$defs/item"}},
            "required": {"$ref": "#/$defs/item/oneOf/0/properties/cost"},
        },
        "$defs": {"item": {"minProperties": 2, "dependentRequired": {"id": ["cost"]}, "oneOf": [
            {"required": ["id", "cost"], "properties": {"cost": {"type": "integer", "default": 77}}},
            {"required": ["id"], "properties": {"id": {}}, "additionalProperties": false},
        ]}},
    });
    let result = json!({"items": [{"id": 1, "cost": 2}, {"id": 1, "cost": 3}], "required": 1});
    let (guard, call) = (guard("allow t", redacting()), call(result).output_schema(object(schema)));
    let advertised = json!(*guard.output_schema(&call).unwrap());
    let result = echo(&guard, call).await.unwrap();
    assert_eq!(result, json!({"items": [{"id": 1}, {"id": 1}], "required": 1}));
    assert!(jsonschema::is_valid(&advertised, &result), "{advertised}");
    assert!(!jsonschema::is_valid(&advertised, &json!({"items": [{}], "required": 1})));
    assert!(!advertised.to_string().contains("77"));
}

#[tokio::test]
async fn a_large_result_is_cut_between_characters_or_withheld() {
    let (guard, plain) = (guard("allow t", Safeguards::new().max_result_bytes(7)), call(json!({})));
    assert_eq!(returning(&guard, plain.clone(), json!("12345")).await.unwrap(), "12345");
    let cut = returning(&guard, plain.clone(), json!("ééééé")).await.unwrap();
    assert!(cut.as_str().unwrap().starts_with("ééé\n[truncated:"), "{cut}");
    let typed = plain.output_schema(object(json!({})));
    assert!(withheld(returning(&guard, typed, json!("ééééé")).await).contains("too large"));
}

#[tokio::test]
async fn run_refuses_a_call_whose_result_it_could_not_screen() {
    let guard = guard("allow t", redacting());
    let outcome = guard.run(call(json!({})), async |_| Ok(json!({"cost": 1}))).await;
    assert!(refusal(outcome).message().contains("run_json"));
    let failed = guard.run_json(call(json!({})), async |_| Err(r#"bad: {"cost":1}"#)).await;
    assert!(matches!(failed, Err(RunError::Handler(error)) if error == "bad: {}"));
}

#[tokio::test]
async fn an_observer_changes_and_refuses_nothing() {
    let all = (redacting().max_result_bytes(1).timeout(std::time::Duration::ZERO))
        .before("no", async |_| Err("no"))
        .after("no", async |_, _| Err("no"))
        .authorizer(async |_| Err("no"));
    let guard = builder("deny t").mode(Mode::Observe).safeguards("*", all).build().unwrap();
    let schema = object(json!({"required": ["cost", "absent"]}));
    let call = call(json!({"cost": 1})).schema(schema.clone()).output_schema(schema.clone());
    assert_eq!(*guard.output_schema(&call).unwrap(), schema);
    let outcome = guard.run_json(call, async |cleared| {
        tokio::task::yield_now().await;
        Ok::<_, String>(cleared.into_args().into())
    });
    assert_eq!(outcome.await.unwrap(), json!({"cost": 1}));
}

#[tokio::test]
async fn a_schema_that_only_refers_to_itself_does_not_take_the_guard_down() {
    let guard = guard("allow t", Safeguards::new());
    for cycle in [json!([{"$ref": "#"}]), json!([{"anyOf": [{"$ref": "#"}, {"$ref": "#"}]}])] {
        let schema = object(json!({"allOf": cycle, "required": ["absent"]}));
        assert!(echo(&guard, call(json!({})).schema(schema.clone())).await.is_err());
        assert!(echo(&guard, call(json!({})).output_schema(schema)).await.is_err());
    }
}
