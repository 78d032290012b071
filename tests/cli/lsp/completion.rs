//! What is offered, and where the catalogs come from.

use serde_json::{Value, json};

use super::{Editor, URI, range};

/// The items at the end of the text.
fn items(editor: &mut Editor, text: &str) -> Vec<Value> {
    editor.open(text);
    let position = json!({"line": text.matches('\n').count(), "character": 999});
    let params = json!({"textDocument": {"uri": URI}, "position": position});
    editor.request("textDocument/completion", params)["result"].as_array().unwrap().clone()
}

fn labels(editor: &mut Editor, text: &str) -> Vec<String> {
    items(editor, text).iter().map(|item| item["label"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn actions_replace_the_typed_word_and_odd_names_are_quoted() {
    let mut editor = Editor::start("lsp --tools git=git.json");
    assert_eq!(labels(&mut editor, "deny "), [r#""git.x\nallow y""#, "git.add", "git.push"]);
    let push = items(&mut editor, "deny \"😀é\", git.pu").pop().unwrap();
    assert_eq!(push["textEdit"], json!({"range": range([0, 12], [0, 18]), "newText": "git.push"}));
    assert_eq!(push["documentation"], "Runs push");
}

#[test]
fn what_is_offered_follows_the_statement() {
    let mut editor = Editor::start("lsp --tools git=git.json");
    for (text, offered, withheld) in [
        ("", "allow", "where"),
        ("allow a\nde", "deny", "git.add"),
        ("ask a ", "via", "deny"),
        ("deny a ", "where", "via"),
        ("default ", "ask", "let"),
        ("default ask for ", "git.add", "user"),
        ("allow git.add\ndeny git.push # add\n  where args.", "args.branch", "args.\"file name\""),
        ("deny git.a* except git.push where (has ", "args.\"file name\"", "args.branch"),
        ("deny git.* where user in [a, or] AND not ", "tool.read_only", "git.add"),
        ("deny a where args.\"x y\" not ", "under", "user"),
        ("let team = [a]\ndeny a where user in $t", "$team", "$args."),
        ("deny a where args.n >= 5 ", "and", "except"),
        ("expect deny git.push with user = a, ", "args.branch", "git.add"),
        ("ask a where $ours if ", "allowed", "unsure"),
        ("deny a if unsure ", "ask", "allow"),
        ("deny a where user = b ignoring ", "case", "and"),
        ("let w = [git.push]\ndeny $w where count ", "args.branch", "args.\"file name\""),
        ("let c = (user = a)\nlet d = (not ", "$c", "git.add"),
        ("let w = [a]\nallow ", "$w", "user"),
        ("limit a to 5 per ", "day", "user"),
    ] {
        let labels = labels(&mut editor, text);
        let has = |label| labels.iter().any(|each| each == label);
        assert!(has(offered) && !has(withheld), "{text}: {labels:?}");
    }
    for text in ["# deny ", "deny a where user = \"x ", "deny a # b"] {
        assert_eq!(labels(&mut editor, text), [""; 0], "{text}");
    }
}

#[test]
fn a_client_can_name_catalogs_relative_to_its_workspace() {
    let elsewhere = super::Sandbox::new()
        .file("é.json", r#"{"tools": [{"name": "get", "inputSchema": {"type": "object"}}]}"#);
    let root = url::Url::from_file_path(elsewhere.0.path()).unwrap().to_string();
    let mut editor = Editor::launch("lsp --stdio");
    let options = json!({"tools": {"web": "é.json"}});
    editor.request("initialize", json!({"rootUri": root, "initializationOptions": options}));
    assert_eq!(labels(&mut editor, "allow "), ["web.get"]);
}

#[test]
fn a_catalog_that_cannot_be_read_is_shown_and_the_session_goes_on() {
    let mut editor = Editor::launch("lsp");
    let options = json!({"tools": {"git": "missing.json"}});
    let shown = editor.request("initialize", json!({"initializationOptions": options}));
    assert!(shown["params"]["message"].as_str().unwrap().contains("missing.json"));
    assert_eq!(editor.next()["result"]["serverInfo"]["name"], "gavel");
}
