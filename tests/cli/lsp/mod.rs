//! `gavel lsp`, over JSON-RPC.

mod completion;
mod documents;
mod protocol;

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Child;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use super::Sandbox;

const URI: &str = "file:///é [1]/a.policy";

struct Editor {
    server: Child,
    messages: Receiver<Value>,
    _folder: Sandbox,
}

impl Editor {
    /// Starts a server beside `git.json`.
    fn launch(arguments: &str) -> Self {
        let tool = |name: &str, key: &str| {
            let schema = json!({"type": "object", "properties": {key: {"type": "string"}}});
            json!({"name": name, "description": format!("Runs {name}"), "inputSchema": schema})
        };
        let tools = [tool("push", "branch"), tool("add", "file name"), tool("x\nallow y", "z")];
        let sandbox = Sandbox::new().file("git.json", json!({"tools": tools}).to_string());
        let mut server = sandbox.spawn(arguments);
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, messages) = channel();
        std::thread::spawn(move || {
            let mut header = String::new();
            while output.read_line(&mut header).unwrap() + output.read_line(&mut header).unwrap()
                > 0
            {
                let length = header.strip_prefix("Content-Length: ").unwrap().trim_end();
                let mut body = vec![0; length.parse().unwrap()];
                output.read_exact(&mut body).unwrap();
                let _ = sender.send(serde_json::from_slice(&body).unwrap());
                header.clear();
            }
        });
        Self { server, messages, _folder: sandbox }
    }

    fn start(arguments: &str) -> Self {
        let mut editor = Self::launch(arguments);
        let response = editor.request("initialize", json!({"capabilities": {}}));
        assert_eq!(response["result"]["capabilities"]["documentFormattingProvider"], true);
        editor.notify("initialized", json!({}));
        editor
    }

    fn write(&mut self, bytes: &str) {
        self.server.stdin.as_mut().unwrap().write_all(bytes.as_bytes()).unwrap();
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.write(&frame(json!({"jsonrpc": "2.0", "method": method, "params": params})));
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.write(&frame(json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": params})));
        self.next()
    }

    fn next(&self) -> Value {
        self.messages.recv_timeout(Duration::from_secs(60)).unwrap()
    }

    /// The diagnostics of the text.
    fn open(&mut self, text: &str) -> Value {
        let document = json!({"uri": URI, "languageId": "gavel", "version": 1, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
        let published = self.next();
        assert_eq!(published["params"]["uri"], URI, "{published}");
        published["params"]["diagnostics"].clone()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        // `wait` closes the server's input, which ends it.
        let _ = self.server.wait();
    }
}

fn frame(body: impl ToString) -> String {
    let body = body.to_string();
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

fn range(start: [u32; 2], end: [u32; 2]) -> Value {
    let position = |[line, character]: [u32; 2]| json!({"line": line, "character": character});
    json!({"start": position(start), "end": position(end)})
}
