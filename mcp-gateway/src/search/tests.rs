use serde_json::{Value, json};

use super::*;

fn shop() -> Vec<(String, String, Arc<Tool>)> {
    let tool = |name: &str, description: &str, properties: Value| {
        let schema = json!({ "type": "object", "properties": properties });
        json!({ "name": name, "description": description, "inputSchema": schema })
    };
    let carrier = json!({ "anyOf": [{ "enum": ["courier", "freight"] }] });
    let mut tools = vec![
        tool("list_invoices", "Lists a customer's invoices.", json!({})),
        tool("get_invoice", "Gets an invoice by its number.", json!({})),
        tool("delete_invoice", "Deletes a draft invoice.", json!({})),
        tool("shipParcel", "Hands goods over.", json!({ "carrier": carrier })),
        tool("stock.count", "", json!({ "sku": { "description": "The barcode on the shelf" } })),
        tool("checkout", "Pays for a basket.", json!({})),
        tool("list_unpaid", "Finds invoices that are overdue.", json!({})),
        tool("read_file", "", json!({})),
        tool("create_directory", "", json!({})),
        tool("about", "", json!({})),
        tool("x1", "", json!({})),
        tool("invoke_parcels", "Secret payroll, invoices and a barcodes basket.", json!({})),
    ];
    tools[10]["_meta"] = json!({ "gavel/capabilities": ["currency-conversion"] });
    tools[10]["title"] = json!("Exchange rates");
    tools_of("shop", &ToolList::from_catalog(&json!({ "tools": tools })).unwrap())
}

fn first(index: &Index, query: &str) -> Option<String> {
    let hit = index.search(query, 1, |_| true).pop()?;
    Some(index.entry(hit.position)?.tool.name.to_string())
}

#[test]
fn every_field_and_way_of_asking_finds_its_tool() {
    let index = Index::new(shop());
    for (query, tool) in [
        ("show me the invoices", "list_invoices"),
        ("show invoice 17", "get_invoice"),
        ("remove an invoice", "delete_invoice"),
        ("delte the invocie", "delete_invoice"),
        ("shipping a parcel to Oslo", "shipParcel"),
        ("shop__shipParcel", "shipParcel"),
        ("freight", "shipParcel"),
        ("carrier", "shipParcel"),
        ("count stock", "stock.count"),
        ("shelf", "stock.count"),
        ("check out", "checkout"),
        ("what is not paid", "list_unpaid"),
        ("show me notes.txt", "read_file"),
        ("make a foldr named invoices", "create_directory"),
        ("mkdir", "create_directory"),
        ("about", "about"),
        ("currency", "x1"),
        ("EXCHANGE RATE", "x1"),
    ] {
        assert_eq!(first(&index, query).as_deref(), Some(tool), "{query}");
    }
}

#[test]
fn nothing_is_found_when_nothing_fits() {
    let index = Index::new(shop());
    for query in ["", " ?! ", "of the", "book a flight", "delete the cluster", "请 İ ß \u{202e}"]
    {
        assert_eq!(first(&index, query), None, "{query}");
    }
    assert_eq!(first(&Index::new([]), "list invoices"), None);
}

#[test]
fn hits_are_ordered_limited_and_say_what_matched() {
    let index = Index::new(shop());
    let hits = index.search("Remove the invocie today", 2, |_| true);
    assert_eq!((hits.len(), hits[0].position), (2, 2));
    assert_eq!(
        [&hits[0].matched[..], &hits[1].matched],
        [&["remove", "invocie"][..], &["invocie"]]
    );
    assert!(hits.is_sorted_by(|a, b| a.score >= b.score));
    assert!(hits.iter().all(|hit| hit.score > 0.0 && hit.score <= 1.0));
    assert_eq!([0, 1, 3].map(|limit| index.search("invoice", limit, |_| true).len()), [0, 1, 3]);
}

#[test]
fn hidden_tools_change_nothing() {
    let (tools, whole) = (shop(), Index::new(shop()));
    let queries = [
        "list invoices",
        "invoke parcel",
        "invoce",
        "payrol invoices",
        "count the Payroll stock",
        "barcodse",
        "check out the basket",
        "invoices not paid",
    ];
    for mask in (0..1 << tools.len()).step_by(37) {
        let shown: Vec<_> = (0..tools.len()).filter(|position| mask >> position & 1 == 1).collect();
        let part = Index::new(shown.iter().map(|position| tools[*position].clone()));
        for query in queries {
            let mut expected = part.search(query, 9, |_| true);
            expected.iter_mut().for_each(|hit| hit.position = shown[hit.position]);
            assert_eq!(whole.search(query, 9, |it| shown.contains(&it)), expected, "{query}");
        }
    }
}

#[test]
fn a_tool_and_a_query_are_read_only_up_to_their_bounds() {
    let text: String = (0..100_000).map(|n| format!("w{n} ")).collect();
    let properties: Value = (0..10_000).map(|n| (format!("p{n}"), json!({}))).collect();
    let schema = json!({ "description": text, "properties": properties });
    let tool = json!({ "name": "huge", "description": text, "inputSchema": schema });
    let index =
        Index::new(tools_of("s", &ToolList::from_catalog(&json!({ "tools": [tool] })).unwrap()));
    assert!(index.postings.len() < 1_000, "{}", index.postings.len());
    let padded = |spaces| format!("{}huge", "\u{a0}".repeat(spaces));
    assert_eq!(first(&index, &padded(MAX_QUERY_CHARS - 4)).as_deref(), Some("huge"));
    assert_eq!(first(&index, &padded(MAX_QUERY_CHARS)), None);
}

#[test]
fn names_split_at_marks_and_capitals() {
    assert_eq!(
        words::of_name("getHTTPStatus-v2.listPRs_ALL").join(" "),
        "get http status v2 list prs all"
    );
}
