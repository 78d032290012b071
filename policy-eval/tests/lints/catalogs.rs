//! Reading catalogs.

use policy_eval::tooling::Catalogs;
use serde_json::{Map, Value, json};

use super::{codes, shop};

fn one_tool(schema: Value) -> Catalogs {
    let mut catalogs = Catalogs::default();
    catalogs.add("s", &json!([{ "name": "t", "inputSchema": schema }])).unwrap();
    catalogs
}

#[test]
fn a_list_is_read_bare_as_a_result_and_in_its_envelope() {
    let tools = json!([{ "name": "t", "description": "Does it" }]);
    let envelope = json!({ "jsonrpc": "2.0", "id": 1, "result": { "tools": tools } });
    for form in [&tools, &envelope["result"], &envelope] {
        let mut catalogs = Catalogs::default();
        catalogs.add("s", form).unwrap();
        assert_eq!(catalogs.actions().collect::<Vec<_>>(), [("s.t", Some("Does it"))]);
    }
}

#[test]
fn a_bad_catalog_is_refused_whole() {
    for (server, list, cause) in [
        ("s", json!({ "error": { "code": -1 } }), "no `tools` array"),
        ("s", json!([{ "name": "t" }, {}]), "tool 2"),
        ("s", json!({ "tools": [{ "name": "t" }], "nextCursor": "2" }), "one page"),
        ("s.t", json!([]), "cannot name a server"),
    ] {
        let mut catalogs = Catalogs::default();
        assert!(catalogs.add(server, &list).unwrap_err().to_string().contains(cause));
        assert_eq!(catalogs.actions().count(), 0);
        assert!(codes("allow s.other", &catalogs).is_empty());
    }
}

#[test]
fn a_schema_that_lists_no_keys_or_invites_more_rules_none_out() {
    for schema in [
        Value::Null,
        json!({ "type": "object" }),
        json!({ "properties": {}, "additionalProperties": true }),
        json!({ "properties": { "a": {} }, "patternProperties": { "^x": {} } }),
        json!({ "properties": { "a": {} }, "required": ["x"] }),
        json!({ "properties": { "a": {} }, "if": {}, "then": { "properties": { "x": {} } } }),
        json!({ "properties": { "a": {} }, "oneOf": [{}, { "properties": { "x": {} } }] }),
        json!({ "anyOf": [{ "$ref": "#" }, { "$ref": "#" }] }),
    ] {
        assert!(
            codes("deny s.t where args.x != 1", &one_tool(schema.clone())).is_empty(),
            "{schema}"
        );
    }
}

#[test]
fn definitions_that_multiply_are_cut_short() {
    let level = |n: usize| {
        let next = json!({ "$ref": format!("#/$defs/{}", n + 1) });
        (n.to_string(), json!({ "properties": { "a": next, "b": next }, "allOf": [next, next] }))
    };
    let definitions: Map<_, _> = (0..5_000).map(level).collect();
    let catalogs = one_tool(json!({ "$ref": "#/$defs/0", "$defs": definitions }));
    assert!(codes("allow s.t where args.a.b.a = 1", &catalogs).is_empty());
    assert!(catalogs.arguments("s.t").iter().any(|(name, _)| name == "args.b.a"));
}

#[test]
fn renamed_tools_answer_only_to_their_new_name() {
    let mut catalogs = shop();
    catalogs.rename("shop.list_orders", "orders");
    catalogs.rename("shop.refund_order", "orders");
    assert!(codes("allow orders where args.page = 1 or args.amount = 1", &catalogs).is_empty());
    assert_eq!(codes("allow orders where args.mood = good", &catalogs), ["unknown-argument"]);
    assert_eq!(codes("allow shop.list_orders", &catalogs), ["unknown-action"]);
}

#[test]
fn arguments_are_listed_as_a_policy_spells_them() {
    let arguments = shop().arguments("shop.re*");
    let detail = |name| arguments.iter().find(|it| it.0 == name).unwrap().1.as_deref();
    assert_eq!(detail("args.amount"), Some("a number: In euros"));
    assert_eq!(detail("args.lines.tags"), Some(r#"a list, each "damaged" or "late""#));
    let odd = one_tool(json!({ "properties": { "file name": {} } }));
    assert_eq!(odd.arguments("*"), [(r#"args."file name""#.to_owned(), None)]);
}
