//! `gavel search`.

use serde_json::json;

use super::Sandbox;

fn catalogs() -> Sandbox {
    let catalog = |names: &[&str]| {
        let tools = names.iter().map(|name| json!({ "name": name, "inputSchema": {} }));
        json!({ "tools": tools.collect::<Vec<_>>() }).to_string()
    };
    Sandbox::new()
        .file("shop.json", catalog(&["list_orders", "cancel_order", "wipe\u{1b}[2J_screen"]))
        .file("mail.json", catalog(&["send_message"]))
}

const SEARCH: &str = "search --tools shop=shop.json --tools mail=mail.json";

#[test]
fn tools_are_printed_best_first_as_text_or_json() {
    let sandbox = catalogs();
    let run = sandbox.run(&format!("{SEARCH} --format json stop my ordr"));
    let results = run.json_lines()[0]["results"].as_array().unwrap().clone();
    let [best, next] = &results[..] else { panic!("{run:?}") };
    assert_eq!([&best["action"], &next["action"]], ["shop.cancel_order", "shop.list_orders"]);
    assert_eq!(best["matched"], json!(["stop", "ordr"]));
    let line = format!("{:.2}  shop.cancel_order  (stop, ordr)\n", best["score"].as_f64().unwrap());
    sandbox.run(&format!("{SEARCH} --limit 1 stop my ordr")).assert_prints(0, &line);
    assert!(sandbox.output(&format!("{SEARCH} send mail")).contains("mail.send_message"));
    let hostile = sandbox.output(&format!("{SEARCH} wipe screen"));
    assert!(hostile.contains("shop.wipe") && !hostile.contains('\u{1b}'), "{hostile:?}");
}

#[test]
fn finding_nothing_is_no_failure() {
    let sandbox = catalogs();
    sandbox.run(&format!("{SEARCH} bake bread")).assert_prints(0, "No tool fits.\n");
    let run = sandbox.run(&format!("{SEARCH} --format json bake bread"));
    assert_eq!((run.status, run.json_lines()), (0, vec![json!({ "results": [] })]));
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let sandbox = catalogs().file("bad.json", r#"{"tools": 1}"#);
    sandbox.run("search orders").assert_refused("--tools");
    sandbox.run(SEARCH).assert_refused("QUERY");
    sandbox.run(&format!("{SEARCH} --limit 0 orders")).assert_refused("--limit");
    sandbox.run("search --tools a=bad.json orders").assert_refused("bad.json as a catalog");
    sandbox.run("search --tools a=gone.json orders").assert_refused("cannot read gone.json");
    sandbox.run(&format!("{SEARCH} {}", "é".repeat(1_001))).assert_refused("1000 characters");
}

#[test]
fn a_catalog_is_read_in_every_form_that_check_reads() {
    let tools = json!([{ "name": "list_orders", "inputSchema": {} }]);
    let search = |catalog: serde_json::Value| {
        Sandbox::new().file("a.json", catalog.to_string()).run("search --tools a=a.json orders")
    };
    let plain = search(json!({ "tools": tools }));
    assert!(plain.stdout.contains("a.list_orders"), "{plain:#?}");
    assert_eq!(search(json!({ "jsonrpc": "2.0", "id": 1, "result": { "tools": tools } })), plain);
    search(json!({ "tools": tools, "nextCursor": "2" })).assert_refused("page");
    assert_eq!(search(tools), plain);
}
