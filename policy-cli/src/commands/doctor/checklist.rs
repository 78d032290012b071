//! One line for each check, printed as soon as it is known.

use std::fmt::Display;
use std::io::{self, Write};

use policy_eval::printable;

use crate::commands::Status;
use crate::error::Error;
use crate::output::{Output, Tone};
use crate::words::count;

pub(super) struct Checklist<'o> {
    out: &'o mut Output,
    failures: u64,
    warnings: u64,
}

impl<'o> Checklist<'o> {
    pub(super) fn new(out: &'o mut Output) -> Self {
        Self { out, failures: 0, warnings: 0 }
    }

    pub(super) fn pass(&mut self, subject: &str, detail: impl Display) -> io::Result<()> {
        self.line(Tone::Good, "ok", subject, detail)
    }

    pub(super) fn skip(&mut self, subject: &str, why: &str) -> io::Result<()> {
        self.line(Tone::Quiet, "skip", subject, why)
    }

    pub(super) fn warn(&mut self, subject: &str, cause: impl Display, fix: &str) -> io::Result<()> {
        self.warnings += 1;
        self.line(Tone::Caution, "warn", subject, format!("{} Fix: {fix}", sentence(cause)))
    }

    pub(super) fn fail(&mut self, subject: &str, cause: impl Display, fix: &str) -> io::Result<()> {
        self.failures += 1;
        self.line(Tone::Bad, "FAIL", subject, format!("{} Fix: {fix}", sentence(cause)))
    }

    /// `fix` is for an error that names no line of the configuration.
    pub(super) fn error(&mut self, subject: &str, error: &Error, fix: &str) -> io::Result<()> {
        let fix = match error {
            Error::Config { .. } => "correct that line, or the variable or file that it names",
            _ => fix,
        };
        self.fail(subject, error, fix)
    }

    pub(super) fn found(&self) -> u64 {
        self.failures + self.warnings
    }

    pub(super) fn finish(self) -> io::Result<Status> {
        let (failures, warnings) = (self.failures, self.warnings);
        writeln!(self.out, "\n{}, {}", count(failures, "failure"), count(warnings, "warning"))?;
        Ok(if self.found() == 0 { Status::Success } else { Status::Found })
    }

    fn line(&mut self, tone: Tone, mark: &str, name: &str, text: impl Display) -> io::Result<()> {
        let mark = self.out.paint(tone, format_args!("{mark:4}"));
        writeln!(self.out, "{mark}  {}", printable(&format!("{name}: {text}")))?;
        self.out.flush()
    }
}

pub(super) fn sentence(text: impl Display) -> String {
    let text = text.to_string();
    if text.ends_with(['.', '?', '!']) { text } else { text + "." }
}
