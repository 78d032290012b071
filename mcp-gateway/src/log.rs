//! Logs on standard error, which MCP clients keep.

use std::{
    collections::HashSet,
    fmt::{self, Write as _},
    io::{self, Write as _},
    sync::Mutex,
    time::{Duration, Instant, SystemTime},
};

use policy_eval::printable;
use tracing::{Event, Level, Subscriber, field::Field};
use tracing_subscriber::{Layer, filter::Targets, layer::Context, prelude::*};

use crate::sync::lock;

/// No other crate is heard, since they may log whole messages, values included.
const OUR_CRATES: [&str; 3] = ["gavel", "mcp_gateway", "policy_guard"];

/// These keep a peer from filling the log.
const MAX_DROPS_A_SECOND: usize = 100;
const MAX_WARNINGS: usize = 1_000;

/// Logs that `what` is not passed on. Past a rate, the lines become a count.
pub(crate) fn dropped(what: fmt::Arguments<'_>) {
    static RECENT: Mutex<Option<(Instant, usize)>> = Mutex::new(None);
    let mut recent = lock(&RECENT);
    let past = recent.take_if(|(since, _)| since.elapsed() > Duration::from_secs(1));
    let (_, count) = recent.get_or_insert((Instant::now(), 0));
    *count += 1;
    let count = *count;
    drop(recent);
    if let Some(unlogged @ 1..) = past.map(|(_, count)| count.saturating_sub(MAX_DROPS_A_SECOND)) {
        tracing::warn!("dropped {unlogged} more messages in that second");
    }
    if count < MAX_DROPS_A_SECOND {
        tracing::warn!("dropped {what}");
    } else if count == MAX_DROPS_A_SECOND {
        tracing::warn!("dropped {what}; the next ones in this second are only counted");
    }
}

/// Warnings that are each given once.
#[derive(Default)]
pub(crate) struct Once(Mutex<HashSet<String>>);

impl Once {
    pub(crate) fn warn(&self, warning: String) {
        let mut given = lock(&self.0);
        if given.len() < MAX_WARNINGS && !given.contains(&warning) {
            tracing::warn!("{warning}");
            given.insert(warning);
        }
    }
}

/// Prints gavel's own logs on standard error, a line each, unless a subscriber is set already.
pub fn log_to_stderr(as_json: bool) {
    log_from(Level::INFO, as_json);
}

/// The same for warnings and errors alone, where standard error is also an answer.
pub fn warn_on_stderr() {
    log_from(Level::WARN, false);
}

fn log_from(level: Level, as_json: bool) {
    let ours = Targets::new().with_targets(OUR_CRATES.map(|name| (name, level)));
    let json = tracing_subscriber::fmt::layer().json().flatten_event(true).with_writer(io::stderr);
    let layers = Layer::and_then(as_json.then_some(json), (!as_json).then_some(Lines));
    let _ = tracing_subscriber::registry().with(layers).with(ours).try_init();
}

/// The library's own text format would pass a peer's line breaks on.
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
        let time = humantime::format_rfc3339_millis(SystemTime::now());
        let line = format!("{time} gavel: {level}:{}\n", printable(&text));
        let _ = io::stderr().write_all(line.as_bytes());
    }
}
