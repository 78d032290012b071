//! The report as GitHub Flavored Markdown.

use std::io::{self, Write};

use super::View;
use super::table::{Kind, Table};
use crate::render::markdown::code;

pub(crate) fn write_markdown(view: &View, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "# Tool call inventory\n\n{}", view.summary)?;
    for notice in &view.notices {
        writeln!(out, "\n> **{}.** {}", notice.title, notice.text)?;
    }
    view.shadows.iter().try_for_each(|it| write_section(it.title, &it.table, out))?;
    write_section("Actions", &view.overview, out)?;
    for action in &view.actions {
        writeln!(out, "\n### {}\n", code(&action.name))?;
        for fact in &action.facts {
            writeln!(out, "- {fact}")?;
        }
        action.tables().try_for_each(|table| write_table(table, out))?;
    }
    view.unused.iter().try_for_each(|section| write_section(section.title, &section.table, out))
}

fn write_section(title: &str, table: &Table, out: &mut impl Write) -> io::Result<()> {
    if table.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n## {title}")?;
    write_table(table, out)
}

fn write_table(table: &Table, out: &mut impl Write) -> io::Result<()> {
    writeln!(out)?;
    write_row(table.columns.iter().map(|column| column.title.to_owned()), out)?;
    let rule = |kind| if kind == Kind::Number { "--:" } else { "---" };
    write_row(table.columns.iter().map(|column| rule(column.kind).to_owned()), out)?;
    table.rows.iter().try_for_each(|row| {
        write_row(table.cells(row).map(|(column, text)| cell(column.kind, text)), out)
    })
}

fn write_row(cells: impl Iterator<Item = String>, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "| {} |", cells.collect::<Vec<_>>().join(" | "))
}

fn cell(kind: Kind, text: &str) -> String {
    if kind != Kind::Code || text.is_empty() {
        return text.to_owned();
    }
    // Renderers disagree on whether `\\|` ends a cell, so that pipe is shown as an escape.
    code(text).replace(r"\|", r"\\u007C").replace('|', r"\|")
}
