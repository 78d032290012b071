//! The report for a terminal.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::View;
use super::table::{Kind, Table};
use crate::output::{Output, Tone};

const LINE_WIDTH: usize = 96;
/// A longer cell pushes its own row out of line, and no other.
const WIDEST_COLUMN: usize = 56;

pub(crate) fn write_text(view: &View, out: &mut Output) -> io::Result<()> {
    writeln!(out, "{}", view.summary)?;
    for notice in &view.notices {
        let tone = if notice.is_warning { Tone::Caution } else { Tone::Heading };
        writeln!(out, "\n{}", out.paint(tone, notice.title))?;
        for line in textwrap::wrap(&notice.text, LINE_WIDTH) {
            writeln!(out, "  {line}")?;
        }
    }
    view.shadows.iter().try_for_each(|it| write_section(it.title, &it.table, out))?;
    write_section("Actions", &view.overview, out)?;
    for action in &view.actions {
        writeln!(out, "\n{}", out.paint(Tone::Heading, &action.name))?;
        for fact in &action.facts {
            writeln!(out, "  {fact}")?;
        }
        for table in action.tables() {
            writeln!(out)?;
            write_table(table, out)?;
        }
    }
    view.unused.iter().try_for_each(|section| write_section(section.title, &section.table, out))
}

fn write_section(title: &str, table: &Table, out: &mut Output) -> io::Result<()> {
    if table.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n{}", out.paint(Tone::Heading, title))?;
    write_table(table, out)
}

pub(crate) fn write_table(table: &Table, out: &mut Output) -> io::Result<()> {
    let titles: Vec<_> = table.columns.iter().map(|column| column.title.to_owned()).collect();
    let mut widths: Vec<_> = titles.iter().map(|title| title.width()).collect();
    for row in &table.rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.width().min(WIDEST_COLUMN).max(*width);
        }
    }
    writeln!(out, "{}", out.paint(Tone::Quiet, align(table, &titles, &widths)))?;
    table.rows.iter().try_for_each(|row| writeln!(out, "{}", align(table, row, &widths)))
}

fn align(table: &Table, row: &[String], widths: &[usize]) -> String {
    let cells = table.cells(row).zip(widths).map(|((column, cell), width)| {
        let padding = " ".repeat(width.saturating_sub(cell.width()));
        match column.kind {
            Kind::Number => format!("  {padding}{cell}"),
            Kind::Code | Kind::Words => format!("  {cell}{padding}"),
        }
    });
    cells.collect::<String>().trim_end().to_owned()
}
