//! Changes as a pull-request comment, which GitHub caps at 65,536 characters.

use std::io::{self, Write};

use policy_eval::tooling::{Change, Diff};

use super::{UNDECIDED, details, headline, title, totals};
use crate::render::cite_rule;
use crate::render::markdown::code;
use crate::words::number;

const WIDENING_BYTES: usize = 40_000;
const OTHER_SECTION_BYTES: usize = 10_000;
/// Short enough that one entry always fits a section, even if it is all backticks.
const LONGEST_QUOTE: usize = 500;

pub(crate) fn write_markdown(diff: &Diff<'_>, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "### {}\n\n{}.", headline(diff), totals(diff))?;
    let (wider, narrower): (Vec<_>, Vec<_>) = diff.changes.iter().partition(|it| it.widens);
    write_section("Widens", WIDENING_BYTES, wider.into_iter().map(entry), out)?;
    let undecided = diff.undecided.iter().map(|rule| format!("- {}\n", quote(&cite_rule(rule))));
    write_section(&format!("Undecided\n\n{UNDECIDED}"), OTHER_SECTION_BYTES, undecided, out)?;
    write_section("Narrows", OTHER_SECTION_BYTES, narrower.into_iter().map(entry), out)
}

fn write_section(
    heading: &str,
    mut room: usize,
    entries: impl ExactSizeIterator<Item = String>,
    out: &mut impl Write,
) -> io::Result<()> {
    let total = entries.len();
    if total > 0 {
        writeln!(out, "\n#### {heading}\n")?;
    }
    for (shown, entry) in entries.enumerate() {
        let Some(left) = room.checked_sub(entry.len()) else {
            let more = number((total - shown) as u64);
            return writeln!(out, "\nAnd {more} more. `gavel diff --format text` lists them all.");
        };
        room = left;
        out.write_all(entry.as_bytes())?;
    }
    Ok(())
}

fn entry(change: &Change<'_>) -> String {
    let details = details(change, quote).into_iter();
    let details: Vec<_> = details.map(|(label, text)| format!("  - {label}: {text}\n")).collect();
    format!("- {}\n{}", title(change, quote), details.concat())
}

fn quote(text: &str) -> String {
    match text.split_at_checked(text.floor_char_boundary(LONGEST_QUOTE)) {
        Some((start, rest)) if !rest.is_empty() => format!("{}…", code(start)),
        _ => code(text),
    }
}
