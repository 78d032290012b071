//! The life of a session, and messages that are wrong.

use serde_json::json;

use super::{Editor, Sandbox, URI, frame};
use crate::cli::Run;

#[test]
fn a_session_runs_from_initialize_to_exit() {
    let mut editor = Editor::launch("lsp");
    assert_eq!(editor.request("shutdown", json!(null))["error"]["code"], -32002);
    editor.request("initialize", json!({"capabilities": {}}));
    assert_eq!(editor.request("shutdown", json!(null)).get("result"), Some(&json!(null)));
    assert_eq!(editor.request("shutdown", json!(null))["error"]["code"], -32600);
    editor.notify("exit", json!(null));
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));

    let mut editor = Editor::start("lsp");
    editor.notify("exit", json!(null));
    assert_eq!(editor.server.wait().unwrap().code(), Some(1));
}

#[test]
fn wrong_messages_get_errors_and_the_session_goes_on() {
    let mut editor = Editor::start("lsp");
    for (body, id, code) in [
        ("{", json!(null), -32700),
        ("[]", json!(null), -32600),
        (r#"{"id": 3}"#, json!(3), -32600),
        (r#"{"id": {}, "method": "exit"}"#, json!(null), -32600),
        (r#"{"id": "é", "method": "textDocument/hover"}"#, json!("é"), -32601),
        (r#"{"id": 4, "method": "textDocument/completion", "params": 1}"#, json!(4), -32602),
    ] {
        editor.write(&frame(body));
        let response = editor.next();
        assert_eq!((&response["id"], &response["error"]["code"]), (&id, &json!(code)), "{body}");
    }
    editor.notify("$/unknown", json!({}));
    editor.notify("textDocument/didChange", json!({"textDocument": {"uri": URI}}));
    assert_eq!(editor.next()["method"], "window/logMessage");
    assert_eq!(editor.open("allow a"), json!([]));
}

#[test]
fn a_broken_frame_ends_the_server_with_its_cause() {
    for (input, cause) in [
        ("hello\r\n\r\n", "no Content-Length"),
        ("Content-Length: 99999999999999\r\n\r\n", "larger than 128 MiB"),
        ("Content-Length: 9\r\n\r\n{}", "ends inside a message"),
    ] {
        let sandbox = Sandbox::new().file("input", input);
        let input = std::fs::File::open(sandbox.0.path().join("input")).unwrap();
        Run::from(sandbox.command("lsp").stdin(input).output().unwrap()).assert_refused(cause);
    }
}
