//! Which keys of the arguments are kept.

use policy_guard::{Invocation, Store};
use serde_json::{Map, Value, json};

use crate::{observe, paths};

async fn kept(policy: &str, schema: Value, args: Value) -> String {
    let schema: Map<String, Value> = serde_json::from_value(schema).unwrap();
    let call = Invocation::new("a").schema(schema).args(args);
    paths(&observe(&Store::memory(), policy, [call]).await).join(" ")
}

#[tokio::test]
async fn undeclared_keys_are_kept_only_as_identifiers_at_the_top() {
    let args = json!({"sha256": {"ana": 1}, "a@b.example": 1, "id_8812345": 1, "": 1, "7": 1});
    assert_eq!(kept("allow a", json!({}), args).await, "args.sha256 args.sha256.* args.*");
}

#[tokio::test]
async fn a_policy_declares_a_key_at_its_own_place() {
    let args = json!({"to": {"city": 1}, "from": {"city": 1}});
    let found = kept("allow a where args.to.city = 1", json!({}), args).await;
    assert_eq!(found, "args.from args.from.* args.to args.to.city");
}

#[tokio::test]
async fn a_schema_declares_through_references_unions_lists_and_maps() {
    let edit = json!({"$ref": "#/$defs/edit"});
    let schema = json!({
        "$defs": {"edit": {"properties": {"old text": {}}}},
        "properties": {
            "edits": {"anyOf": [{"type": "null"}, {"type": "array", "items": edit}]},
            "map": {"additionalProperties": edit},
            "pattern": {"patternProperties": {".*": {}}},
            "remote": {"$ref": "other.json"},
        },
    });
    let args = json!({"edits": [{"old text": 1}], "map": {"ana": {"old text": 1, "bo": 1}},
        "pattern": {"ana": 1}, "remote": {"ana": 1}});
    let expected = "args.edits args.edits[] args.edits[].\"old text\" \
        args.map args.map.* args.map.*.\"old text\" args.map.*.* \
        args.pattern args.pattern.* args.remote args.remote.*";
    assert_eq!(kept("allow a", schema, args).await, expected);
}
