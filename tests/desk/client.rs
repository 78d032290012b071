//! An MCP client that hides nothing: it sees each message, in the order of the wire.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde_json::{Value, json};

/// What the fixture prints first. An observer passes it on.
const BANNER: &[u8] = b"a banner that is not JSON\n";

/// Turns a hang into a failure, after a minute or `TEST_PATIENCE` seconds.
pub(crate) fn patience() -> Duration {
    Duration::from_secs(std::env::var("TEST_PATIENCE").map_or(60, |it| it.parse().unwrap()))
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Era {
    Session,
    Stateless,
}

pub(crate) struct Client {
    pub(crate) era: Era,
    pub(crate) gavel: Child,
    /// What came before the last answer that was waited for.
    pub(crate) passed: Vec<Value>,
    /// While this is locked, the client reads no further line.
    pub(crate) valve: Arc<Mutex<()>>,
    messages: Receiver<Vec<u8>>,
    log: JoinHandle<String>,
    pub(crate) log_lines: Receiver<String>,
    last_id: u64,
}

impl Client {
    pub(crate) fn start(mut command: Command, era: Era) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut gavel = command.spawn().unwrap();
        let (stdout, stderr) = (gavel.stdout.take().unwrap(), gavel.stderr.take().unwrap());
        let (sender, messages) = channel();
        let valve = Arc::<Mutex<()>>::default();
        let shared = valve.clone();
        let mut lines = raw_lines(stdout).inspect(move |_| drop(shared.lock()));
        thread::spawn(move || lines.try_for_each(|line| sender.send(line)));
        let (sender, log_lines) = channel();
        let lines = BufReader::new(stderr).lines().map(|line| line.unwrap() + "\n");
        let log =
            thread::spawn(move || lines.inspect(|it| drop(sender.send(it.clone()))).collect());
        Self { era, gavel, passed: Vec::new(), valve, messages, log, log_lines, last_id: 100 }
    }

    pub(crate) fn greeted(mut self) -> Self {
        let answer = self.greet();
        assert!(answer["result"]["capabilities"]["tools"].is_object(), "{answer}");
        self
    }

    pub(crate) fn greet(&mut self) -> Value {
        if self.era == Era::Stateless {
            return self.request("server/discover", json!({}));
        }
        let params = json!({
            "protocolVersion": "2025-11-25",
            "capabilities": { "roots": {} },
            "clientInfo": { "name": "raw", "version": "1" },
        });
        let answer = self.request("initialize", params);
        // After a failed handshake gavel may be gone.
        if answer.get("result").is_some() {
            self.write(json!({ "method": "notifications/initialized" }));
        }
        answer
    }

    pub(crate) fn write(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.write_bytes(format!("{message}\n").as_bytes());
    }

    pub(crate) fn write_bytes(&self, bytes: &[u8]) {
        self.gavel.stdin.as_ref().unwrap().write_all(bytes).unwrap();
    }

    /// Sends a request and returns its id.
    pub(crate) fn send(&mut self, method: &str, mut params: Value) -> u64 {
        if self.era == Era::Stateless {
            let meta = &mut params["_meta"];
            meta["io.modelcontextprotocol/protocolVersion"] = json!("2026-07-28");
            meta["io.modelcontextprotocol/clientCapabilities"] = json!({ "roots": {} });
        }
        self.last_id += 1;
        self.write(json!({ "id": self.last_id, "method": method, "params": params }));
        self.last_id
    }

    pub(crate) fn next(&self) -> Value {
        let line = std::iter::repeat_with(|| self.next_line()).find(|line| line != BANNER);
        serde_json::from_slice(&line.unwrap()).unwrap()
    }

    /// With its line end, if it has one.
    pub(crate) fn next_line(&self) -> Vec<u8> {
        self.messages.recv_timeout(patience()).expect("no message came")
    }

    /// Waits for a line on standard error that holds `text`.
    pub(crate) fn await_log(&self, text: &str) {
        while !self.log_lines.recv_timeout(patience()).unwrap().contains(text) {}
    }

    pub(crate) fn answer(&mut self, id: u64) -> Value {
        self.passed.clear();
        loop {
            let message = self.next();
            if message["id"] == id && message.get("method").is_none() {
                return message;
            }
            self.passed.push(message);
        }
    }

    pub(crate) fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.answer(id)
    }

    pub(crate) fn call(&mut self, tool: &str, value: Value) -> Value {
        self.request("tools/call", json!({ "name": tool, "arguments": { "value": value } }))
    }

    /// The messages with this method that have reached the server.
    pub(crate) fn seen_by_server(&mut self, method: &str) -> Vec<Value> {
        let answer = self.call("seen", Value::Null);
        let seen = answer["result"]["structuredContent"]["seen"].as_array().unwrap();
        seen.iter().filter(|message| message["method"] == method).cloned().collect()
    }

    /// Closes gavel's input, and returns its status and standard error.
    pub(crate) fn finish(mut self) -> (Option<i32>, String) {
        drop(self.gavel.stdin.take());
        self.wait()
    }

    /// Standard error ends only when every process that inherited it is gone.
    pub(crate) fn wait(mut self) -> (Option<i32>, String) {
        eventually(|| self.log.is_finished());
        (self.gavel.wait().unwrap().code(), self.log.join().unwrap())
    }
}

/// Each line with its line end, if it has one.
pub(crate) fn raw_lines(input: impl Read) -> impl Iterator<Item = Vec<u8>> {
    let mut input = BufReader::new(input);
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        (input.read_until(b'\n', &mut line).ok()? > 0).then_some(line)
    })
}

#[track_caller]
pub(crate) fn eventually(mut holds: impl FnMut() -> bool) {
    let start = std::time::Instant::now();
    while !holds() {
        assert!(start.elapsed() < patience(), "it never happened");
        thread::sleep(Duration::from_millis(10));
    }
}
