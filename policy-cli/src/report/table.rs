//! Tables that every format can draw.

use policy_eval::{printable, quote};

/// What a column holds, which decides how each format aligns and escapes it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// Text from a server, a client or a policy. It is never markup.
    Code,
    Words,
    Number,
}

impl Kind {
    pub(super) fn as_str(self) -> &'static str {
        match self {
            Self::Code => "code",
            Self::Words => "words",
            Self::Number => "number",
        }
    }
}

pub(super) struct Column {
    pub(super) title: &'static str,
    pub(super) kind: Kind,
}

/// Cells hold no control or invisible character, and so no line break.
pub(crate) struct Table {
    pub(super) columns: Vec<Column>,
    pub(super) rows: Vec<Vec<String>>,
}

impl Table {
    /// Leaves out the columns in which no row has anything to say.
    pub(crate) fn new<const N: usize>(
        columns: [(&'static str, Kind); N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        let rows: Vec<_> = rows.into_iter().collect();
        let mut used = [false; N];
        for row in &rows {
            used.iter_mut().zip(row).for_each(|(used, cell)| *used |= !cell.is_empty());
        }
        let columns = only(used, columns).map(|(title, kind)| Column { title, kind });
        let shown = |row| only(used, row).map(|cell: String| printable(&cell).into()).collect();
        Self { columns: columns.collect(), rows: rows.into_iter().map(shown).collect() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Each cell of `row` with its column.
    pub(super) fn cells<'a>(
        &'a self,
        row: &'a [String],
    ) -> impl Iterator<Item = (&'a Column, &'a str)> {
        self.columns.iter().zip(row.iter().map(String::as_str))
    }
}

fn only<T, const N: usize>(wanted: [bool; N], items: [T; N]) -> impl Iterator<Item = T> {
    wanted.into_iter().zip(items).filter_map(|(wanted, item)| wanted.then_some(item))
}

/// A name, in quotes if it could otherwise be taken for another, or for the report's own words.
pub(crate) fn name(name: &str) -> String {
    let is_odd = |c: char| c.is_whitespace() || matches!(c, '"' | '\\');
    if name.is_empty() || name.contains(is_odd) || printable(name) != name {
        return quote(name);
    }
    name.to_owned()
}
