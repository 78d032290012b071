//! With catalogs, an example is a call that a real tool takes.

use policy_eval::tooling::{Catalogs, diff_with};
use serde_json::{Value, json};

use crate::support::compile;

/// The arguments of each widening, by action; `None` if that could not be settled.
fn widenings(old: &str, new: &str) -> Option<Vec<(String, Value)>> {
    let object = |required, properties| json!({"type": "object", "required": required, "properties": properties});
    let rows = json!({"type": "array", "items": object(json!(["id"]), json!({"id": {"type": "integer"}, "note": {"type": "string"}}))});
    let tools = json!([
        {"name": "list_tables", "inputSchema": object(json!([]), json!({})), "annotations": {"readOnlyHint": true}},
        {"name": "read_query", "inputSchema": object(json!(["query"]), json!({"query": {"type": "string"}})), "annotations": {"readOnlyHint": true}},
        {"name": "insert", "inputSchema": object(json!(["rows", "mode"]), json!({"rows": rows, "mode": {"enum": ["fast", "safe"]}, "any": {}, "batch": {"type": "integer", "maximum": 9}}))},
    ]);
    let mut catalogs = Catalogs::default();
    catalogs.add("sql", &tools).unwrap();
    let (old, new) = (compile(&[old]), compile(&[new]));
    let diff = diff_with(&old, &new, &catalogs);
    let wider = diff.changes.iter().filter(|change| change.widens);
    let calls = wider
        .map(|it| (it.request["action"].as_str().unwrap().to_owned(), it.request["args"].clone()));
    diff.widens.map(|_| calls.collect())
}

#[test]
fn an_argument_is_shown_only_on_a_tool_that_takes_it() {
    let found =
        widenings("allow sql.*\ndeny sql.* where args.query like \"*secret*\"", "allow sql.*");
    assert_eq!(
        found.unwrap()[0],
        ("sql.read_query".into(), json!({"query": "examplesecretexample"}))
    );
}

#[test]
fn an_example_has_the_required_arguments_in_their_shapes() {
    let found = widenings("", "allow sql.insert where args.rows.note = a and args.mode != fast");
    assert_eq!(
        found,
        Some(vec![(
            "sql.insert".into(),
            json!({"rows": [{"id": 1, "note": "a"}], "mode": "safe"})
        )])
    );
}

#[test]
fn what_no_real_call_can_do_is_no_widening() {
    for new in [
        "allow sql.insert where scope = read",
        "allow sql.insert where args.mode = other",
        "allow sql.insert where args.batch > 9",
        "allow sql.list_tables where args.query = a",
        "allow sql.read_query unless has args.query",
        "allow sql.read_query where count args.query > 1",
    ] {
        assert_eq!(widenings("", new), Some(Vec::new()), "{new}");
    }
}

#[test]
fn resources_and_other_servers_are_not_forgotten() {
    assert_eq!(widenings("", "allow *.x").unwrap()[0].0, "example.x");
    let tools = "allow sql.list_tables, sql.read_query, sql.insert";
    assert_eq!(widenings(tools, "allow sql.*").unwrap()[0].0, "sql.resources/read");
}

#[test]
fn a_value_with_no_stated_type_may_be_a_list_and_a_prompt_may_take_anything() {
    let found =
        widenings("allow sql.insert where args.any = a", "allow sql.insert where any args.any = a");
    assert!(found.unwrap()[0].1["any"].is_array());
    let found =
        widenings("allow sql.*\ndeny sql.* where resource = a and args.topic = b", "allow sql.*");
    assert!(found.unwrap().iter().any(|(action, _)| action == "sql.prompts/get"));
}
