//! Findings as one JSON object.

use std::io;

use serde::Serialize;

use super::{Finding, Level, Outcome};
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
    let entries = outcome.findings.iter().map(|(level, finding)| entry(*level, finding));
    let (undecided, diagnostics) = entries.partition(|entry| entry.severity == Level::Note);
    write_json_line(out, &Json { diagnostics, undecided, unread: &outcome.unread })
}

fn entry(severity: Level, finding: &Finding) -> Entry<'_> {
    Entry {
        code: finding.code,
        severity,
        file: &finding.file,
        line: finding.line,
        column: finding.column,
        end_line: finding.end_line,
        end_column: finding.end_column,
        message: &finding.message,
        help: finding.help.as_deref(),
    }
}
