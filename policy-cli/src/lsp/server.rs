//! The state of a session, and what each message does to it.

use std::collections::{BTreeMap, HashMap};
use std::mem::take;

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::{MessageType, Position, TextDocumentContentChangeEvent, TextDocumentSyncKind};
use policy_eval::tooling::Catalogs;
use serde::Deserialize;
use serde_json::{Value, json};

use super::completion::complete;
use super::document::Document;
use super::options;

type Refusal = (ErrorCode, String);

#[derive(Clone, Copy, Default, PartialEq)]
enum Phase {
    #[default]
    Starting,
    Serving,
    ShutDown,
}

#[derive(Default)]
pub(super) struct Server {
    phase: Phase,
    catalogs: Catalogs,
    /// By URI, which is only a name here: editors differ in what they escape.
    documents: HashMap<String, Document>,
    /// The latest version of each document that changed since its last check.
    unchecked: BTreeMap<String, Option<i64>>,
    outbox: Vec<Message>,
}

impl Server {
    pub(super) fn new(catalogs: Catalogs) -> Self {
        Self { catalogs, ..Self::default() }
    }

    pub(super) fn is_shut_down(&self) -> bool {
        self.phase == Phase::ShutDown
    }

    pub(super) fn has_unchecked(&self) -> bool {
        !self.unchecked.is_empty()
    }

    pub(super) fn take_outbox(&mut self) -> Vec<Message> {
        take(&mut self.outbox)
    }

    pub(super) fn check_documents(&mut self) {
        for (uri, version) in take(&mut self.unchecked) {
            if let Some(document) = self.documents.get(&uri) {
                let diagnostics = document.diagnostics(&uri, &self.catalogs);
                self.publish(json!({"uri": uri, "version": version, "diagnostics": diagnostics}));
            }
        }
    }

    pub(super) fn receive(&mut self, message: Message) {
        match message {
            Message::Request(request) => {
                let response = match self.answer(&request) {
                    Ok(result) => Response::new_ok(request.id, result),
                    Err((code, message)) => Response::new_err(request.id, code as i32, message),
                };
                self.outbox.push(response.into());
            }
            Message::Notification(note) if self.phase == Phase::Serving => {
                if let Err((_, cause)) = self.heed(&note) {
                    self.complain("window/logMessage", format!("{}: {cause}", note.method));
                }
            }
            Message::Notification(_) | Message::Response(_) => {}
        }
    }

    fn answer(&mut self, Request { method, params, .. }: &Request) -> Result<Value, Refusal> {
        let refuse = |code, message: &str| Err((code, message.to_owned()));
        match (self.phase, method.as_str()) {
            (Phase::Starting, "initialize") => Ok(self.initialize(params)),
            (Phase::Starting, _) => refuse(ErrorCode::ServerNotInitialized, "send `initialize`"),
            (Phase::ShutDown, _) => refuse(ErrorCode::InvalidRequest, "the server is shut down"),
            (_, "initialize") => refuse(ErrorCode::InvalidRequest, "already initialized"),
            (_, "shutdown") => {
                self.phase = Phase::ShutDown;
                self.unchecked.clear();
                Ok(Value::Null)
            }
            (_, "textDocument/formatting") => {
                let uri = uri(params)?;
                Ok(json!(self.documents.get(uri).ok_or_else(not_open)?.formatting(uri)))
            }
            (_, "textDocument/codeAction") => {
                let (uri, range) = (uri(params)?, field(params, "/range")?);
                let document = self.documents.get(uri).ok_or_else(not_open)?;
                Ok(json!(document.fixes(uri, range, &self.catalogs)))
            }
            (_, "textDocument/completion") => {
                let document = self.documents.get(uri(params)?).ok_or_else(not_open)?;
                let position: Position = field(params, "/position")?;
                Ok(json!(complete(document, position, &self.catalogs)))
            }
            _ => refuse(ErrorCode::MethodNotFound, &format!("no method `{method}`")),
        }
    }

    fn heed(&mut self, Notification { method, params }: &Notification) -> Result<(), Refusal> {
        match method.as_str() {
            "textDocument/didOpen" => {
                let document = Document::new(field(params, "/textDocument/text")?);
                self.documents.insert(uri(params)?.to_owned(), document);
            }
            "textDocument/didChange" => {
                let document = self.documents.get_mut(uri(params)?).ok_or_else(not_open)?;
                let changes: Vec<TextDocumentContentChangeEvent> =
                    field(params, "/contentChanges")?;
                changes.iter().for_each(|change| document.edit(change.range, &change.text));
            }
            "textDocument/didClose" => {
                self.documents.remove(uri(params)?);
                self.publish(json!({"uri": uri(params)?, "diagnostics": []}));
                return Ok(());
            }
            _ => return Ok(()),
        }
        let version = field(params, "/textDocument/version").ok();
        self.unchecked.insert(uri(params)?.to_owned(), version);
        Ok(())
    }

    fn initialize(&mut self, params: &Value) -> Value {
        self.phase = Phase::Serving;
        match options::catalogs(params) {
            Ok(Some(catalogs)) => self.catalogs = catalogs,
            Ok(None) => {}
            Err(cause) => self.complain(
                "window/showMessage",
                format!("gavel is not using the catalogs in initializationOptions: {cause}"),
            ),
        }
        json!({
            "capabilities": {
                "textDocumentSync": {"openClose": true, "change": TextDocumentSyncKind::INCREMENTAL},
                "documentFormattingProvider": true,
                "codeActionProvider": {"codeActionKinds": ["quickfix"]},
                "completionProvider": {"triggerCharacters": [".", "$"]},
            },
            "serverInfo": {"name": "gavel", "version": env!("CARGO_PKG_VERSION")},
        })
    }

    fn publish(&mut self, params: Value) {
        self.notify("textDocument/publishDiagnostics", params);
    }

    fn complain(&mut self, method: &str, message: String) {
        self.notify(method, json!({"type": MessageType::ERROR, "message": message}));
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.outbox.push(Notification { method: method.to_owned(), params }.into());
    }
}

fn field<'a, T: Deserialize<'a>>(params: &'a Value, pointer: &str) -> Result<T, Refusal> {
    T::deserialize(params.pointer(pointer).unwrap_or(&Value::Null))
        .map_err(|error| (ErrorCode::InvalidParams, format!("{pointer}: {error}")))
}

fn uri(params: &Value) -> Result<&str, Refusal> {
    field(params, "/textDocument/uri")
}

fn not_open() -> Refusal {
    (ErrorCode::InvalidParams, "the document is not open".to_owned())
}
