//! Findings as one JSON object.

use std::io;

use policy_eval::Diagnostic;
use serde::Serialize;

use super::{Level, Outcome};
use crate::output::Output;
use crate::render::write_json_line;

#[derive(Serialize)]
struct Json<'a> {
    diagnostics: Vec<Entry<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    undecided: Vec<Entry<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    unread: &'a [String],
}

#[derive(Serialize)]
struct Entry<'a> {
    code: &'a str,
    severity: Level,
    file: &'a str,
    line: u32,
    column: u32,
    end_line: u32,
    end_column: u32,
    message: &'a str,
    help: Option<&'a str>,
}

pub(crate) fn write_json(outcome: &Outcome, out: &mut Output) -> io::Result<()> {
    let entries = outcome.findings.iter().map(|(level, diagnostic)| entry(*level, diagnostic));
    let (undecided, diagnostics) = entries.partition(|entry| entry.severity == Level::Note);
    write_json_line(out, &Json { diagnostics, undecided, unread: &outcome.unread })
}

fn entry(severity: Level, diagnostic: &Diagnostic) -> Entry<'_> {
    Entry {
        code: diagnostic.code(),
        severity,
        file: diagnostic.file(),
        line: diagnostic.line(),
        column: diagnostic.column(),
        end_line: diagnostic.end_line(),
        end_column: diagnostic.end_column(),
        message: diagnostic.message(),
        help: diagnostic.help(),
    }
}
