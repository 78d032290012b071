//! Diagnostics, edits and formatting.

use serde_json::json;

use super::{Editor, URI, frame, range};

const SLIP: &str = "deny \"é😀\" where amount > 5";

#[test]
fn columns_count_utf16_units_after_any_line_end_or_mark() {
    let mut editor = Editor::start("lsp");
    for (before, line, column) in
        [("", 0, 17), ("\u{FEFF}", 0, 18), ("\u{FEFF}# 😀\r\n", 1, 17), ("#\r\r#\n", 3, 17)]
    {
        let found = &editor.open(&format!("{before}{SLIP}"))[0];
        assert_eq!(found["range"], range([line, column], [line, column + 6]));
        assert_eq!((&found["code"], &found["severity"]), (&json!("unknown-attribute"), &json!(1)));
        assert!(found["message"].as_str().unwrap().contains("args.amount"));
    }
}

#[test]
fn lints_are_warnings_and_closing_clears_them() {
    let mut editor = Editor::start("lsp --tools git=git.json");
    let found = &editor.open("allow git.psuh")[0];
    assert_eq!((&found["code"], &found["severity"]), (&json!("unknown-action"), &json!(2)));
    editor.notify("textDocument/didClose", json!({"textDocument": {"uri": URI}}));
    assert_eq!(editor.next()["params"], json!({"uri": URI, "diagnostics": []}));
}

#[test]
fn a_burst_of_edits_is_applied_in_order_and_checked_together() {
    let mut editor = Editor::start("lsp");
    editor.open(&format!("#\r\n{SLIP}"));
    let keys = format!("args.{}", "x".repeat(45));
    let changes = keys.chars().zip(0..).map(|(key, n)| {
        let change = json!({"range": range([1, 17 + n], [1, 17 + n]), "text": key});
        let params =
            json!({"textDocument": {"uri": URI, "version": 2 + n}, "contentChanges": [change]});
        frame(json!({"jsonrpc": "2.0", "method": "textDocument/didChange", "params": params}))
    });
    editor.write(&changes.collect::<String>());
    let earlier = std::iter::repeat_with(|| editor.next()["params"].clone())
        .take_while(|published| published["version"] != 51);
    assert!(earlier.count() < 25);
    let edits = editor.request("textDocument/formatting", json!({"textDocument": {"uri": URI}}));
    assert_eq!(edits["result"][0]["newText"], format!("#\ndeny \"é😀\" where {keys}amount > 5\n"));
}

#[test]
fn formatting_replaces_the_whole_text_unless_it_is_tidy_or_wrong() {
    let mut editor = Editor::start("lsp");
    let edit = json!({"range": range([0, 0], [1, 4]), "newText": "allow a\n# 😀\n"});
    for (text, result) in
        [("\u{FEFF}ALLOW a\r# 😀", json!([edit])), ("allow a\n", json!([])), (SLIP, json!(null))]
    {
        editor.open(text);
        let params = json!({"textDocument": {"uri": URI}, "options": {"tabSize": 2}});
        assert_eq!(editor.request("textDocument/formatting", params).get("result"), Some(&result));
    }
}

#[test]
fn a_sure_fix_is_offered_where_its_warning_is() {
    let mut editor = Editor::start("lsp");
    editor.open("\u{FEFF}allow a where user = é\nask a where args.n > 1 via b");
    let mut at = |line| {
        let params = json!({"textDocument": {"uri": URI}, "range": range([line, 2], [line, 2])});
        editor.request("textDocument/codeAction", params)["result"].take()
    };
    assert_eq!(at(0), json!([]));
    let edit = json!([{"range": range([1, 22], [1, 22]), "newText": " if allowed"}]);
    assert_eq!(at(1)[0]["edit"]["changes"][URI], edit);
}
