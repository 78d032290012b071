//! Results in each format. Text from users goes through `printable` on its way to a terminal.

#[cfg(feature = "full")]
pub(crate) mod approvals;
pub(crate) mod changes;
#[cfg(feature = "full")]
mod console;
pub(crate) mod findings;
mod json;
pub(crate) mod markdown;
mod ruling;

use std::fmt::Display;
use std::io::{self, Write};

use policy_eval::{Rule, Verdict, printable};

use crate::output::{Output, Tone};
#[cfg(feature = "full")]
pub(crate) use console::WORDING;
pub(crate) use json::write_json_line;
#[cfg(feature = "full")]
pub(crate) use json::write_json_text;
pub(crate) use ruling::Ruling;

pub(crate) fn paint_verdict(out: &Output, verdict: Verdict) -> String {
    let tone = match verdict {
        Verdict::Allow => Tone::Good,
        Verdict::Ask => Tone::Caution,
        Verdict::Deny => Tone::Bad,
    };
    out.paint(tone, verdict)
}

/// A statement after its place, as `file:line: text`.
pub(crate) fn cite(file: &str, line: impl Display, text: &str) -> String {
    format!("{}:{line}: {}", printable(file), printable(text))
}

pub(crate) fn cite_rule(rule: &Rule) -> String {
    cite(rule.file(), rule.line(), rule.text())
}

/// Lists a limit that applies to a call but that a stateless command cannot count.
pub(crate) fn write_limit(out: &mut Output, limit: &Rule) -> io::Result<()> {
    let note = out.paint(Tone::Quiet, "(not counted here)");
    writeln!(out, "  limit   {} {note}", cite_rule(limit))
}
