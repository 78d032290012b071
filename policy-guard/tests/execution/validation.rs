use policy_guard::{Safeguards, Status};
use serde_json::{Value, json};

use crate::{call, echo, guard, object, refusal, withheld};

fn with(schema: Value) -> serde_json::Map<String, Value> {
    object(json!({"type": "object", "properties": {"a": schema}}))
}

#[tokio::test]
async fn a_misfit_is_invalid_and_its_value_is_not_quoted() {
    let guard = guard("allow t", Safeguards::new());
    for (schema, value) in [
        (json!({"type": "array"}), json!("[\"marker\"]")),
        (json!({"enum": ["x"]}), json!("marker")),
        (json!({"pattern": "^(a+)+$"}), json!("a".repeat(10_000) + "marker")),
        (json!({"pattern": "^(?!m)"}), json!("marker")),
        (json!({"anyOf": [{"type": "null"}, {"maxLength": 1}]}), json!("marker")),
        (json!({"unevaluatedItems": false}), json!(["marker"])),
        (json!({"uniqueItems": true}), json!(["marker", "marker"])),
    ] {
        let refusal = refusal(echo(&guard, call(json!({"a": value})).schema(with(schema))).await);
        assert_eq!(refusal.status(), Status::Invalid);
        assert!(refusal.message().contains("`args.a` does not fit"), "{refusal}");
        assert!(!format!("{refusal:?}").contains("marker"), "{refusal}");
    }
}

#[tokio::test]
async fn a_misfit_uses_no_limit_and_opens_no_approval() {
    let typed = |value| call(json!({"a": value})).schema(with(json!({"type": "integer"})));
    let limited = guard("allow t\nlimit t to 1 per hour", Safeguards::new());
    assert_eq!(refusal(echo(&limited, typed(json!("1"))).await).status(), Status::Invalid);
    assert_eq!(echo(&limited, typed(json!(1))).await.unwrap(), json!({"a": 1}));
    let asking = guard("ask t", Safeguards::new());
    assert_eq!(refusal(echo(&asking, typed(json!("1"))).await).status(), Status::Invalid);
    assert!(asking.approvals().list().unwrap().is_empty());
}

#[tokio::test]
async fn a_schema_past_repair_refuses_unless_validation_is_off() {
    let off = Safeguards::new().validate_input(false).validate_output(false);
    let (strict, lax) = (guard("allow t", Safeguards::new()), guard("allow t", off));
    let schema = with((0..100).fold(json!({}), |inner, _| json!({"items": inner})));
    let plain = || call(json!({"a": 1}));
    for call in [plain().schema(schema.clone()), plain().output_schema(schema)] {
        let refusal = refusal(echo(&strict, call.clone()).await);
        assert!(refusal.message().contains("schema does not compile"), "{refusal}");
        assert!(echo(&lax, call).await.is_ok());
    }
}

#[tokio::test]
async fn a_schema_that_refers_to_itself_is_checked_to_an_end() {
    let schema = object(json!({"allOf": [{"$ref": "#"}], "required": ["a"]}));
    let call = call(json!({})).output_schema(schema);
    assert!(echo(&guard("allow t", Safeguards::new()), call).await.is_err());
}

#[tokio::test]
async fn a_result_that_does_not_fit_is_withheld() {
    let call = call(json!({"a": "marker"})).output_schema(with(json!({"type": "integer"})));
    let message = withheld(echo(&guard("allow t", Safeguards::new()), call).await);
    assert!(message.contains("`/properties/a/type`") && !message.contains("marker"), "{message}");
}
