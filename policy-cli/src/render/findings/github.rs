//! Findings as GitHub Actions workflow commands, which become annotations.

use std::io::{self, Write};

use policy_eval::printable;

use super::location::relative_path;
use super::{Level, Outcome, message_and_help};

pub(crate) fn write_github(outcome: &Outcome, out: &mut impl Write) -> io::Result<()> {
    for (level, it) in &outcome.findings {
        let command = match level {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Note => "notice",
        };
        let file = property(relative_path(&it.file).as_deref().unwrap_or(&it.file));
        write!(out, "::{command} file={file},line={},endLine={}", it.line, it.end_line)?;
        // GitHub takes columns only within one line.
        if it.line == it.end_line {
            write!(out, ",col={},endColumn={}", it.column, it.end_column)?;
        }
        writeln!(out, ",title={}::{}", property(it.code), data(&message_and_help(it)))?;
    }
    writeln!(out, "{}", outcome.summary())
}

fn data(text: &str) -> String {
    printable(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into_owned()
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
