//! Changes for a terminal.

use std::io::{self, Write};

use policy_eval::tooling::Diff;

use super::{UNDECIDED, details, headline, title, totals};
use crate::output::{Output, Tone};
use crate::render::cite_rule;
use crate::words::number;

const MOST_UNDECIDED: usize = 10;

pub(crate) fn write_text(diff: &Diff<'_>, out: &mut Output) -> io::Result<()> {
    let tone = if diff.widens == Some(false) { Tone::Good } else { Tone::Bad };
    writeln!(out, "{}", out.paint(tone, headline(diff)))?;
    if diff.changes.is_empty() && diff.undecided.is_empty() {
        return Ok(());
    }
    for change in &diff.changes {
        let (tone, label) =
            if change.widens { (Tone::Bad, "WIDENS") } else { (Tone::Good, "NARROWS") };
        writeln!(out, "\n{} {}", out.paint(tone, label), title(change, str::to_owned))?;
        for (label, detail) in details(change, str::to_owned) {
            writeln!(out, "  {label:<10}{detail}")?;
        }
    }
    if !diff.undecided.is_empty() {
        writeln!(out, "\n{} {UNDECIDED}", out.paint(Tone::Caution, "UNDECIDED"))?;
    }
    for rule in diff.undecided.iter().take(MOST_UNDECIDED) {
        writeln!(out, "  {}", cite_rule(rule))?;
    }
    if let more @ 1.. = diff.undecided.len().saturating_sub(MOST_UNDECIDED) {
        writeln!(out, "  and {} more, which `--format json` lists", number(more as u64))?;
    }
    writeln!(out, "\n{}", totals(diff))
}
