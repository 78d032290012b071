//! Logs on standard error, which MCP clients keep.

use std::{
    fmt::{self, Write as _},
    io::{self, Write as _},
};

use policy_eval::printable;
use tracing::{Event, Level, Subscriber, field::Field};
use tracing_subscriber::{Layer, filter::Targets, layer::Context, prelude::*};

/// No other crate is heard: rmcp logs whole errors and messages, values included.
const OUR_CRATES: [&str; 4] = ["gavel", "mcp_binding", "mcp_gateway", "policy_guard"];

/// Prints gavel's own logs on standard error, a line each, unless a subscriber is set already.
pub fn log_to_stderr() {
    let ours = Targets::new().with_targets(OUR_CRATES.map(|name| (name, Level::INFO)));
    let _ = tracing_subscriber::registry().with(Lines).with(ours).try_init();
}

struct Lines;

impl<S: Subscriber> Layer<S> for Lines {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            let _ = match field.name() {
                "message" => write!(text, " {value:?}"),
                name => write!(text, " {name}={value:?}"),
            };
        });
        let level = match *event.metadata().level() {
            Level::ERROR => "error",
            Level::WARN => "warning",
            _ => "note",
        };
        // One write, so that the server's own output cannot split the line.
        let line = format!("gavel: {level}:{}\n", printable(&text));
        let _ = io::stderr().write_all(line.as_bytes());
    }
}
