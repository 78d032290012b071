//! The report as one page that runs no script and loads nothing.

use std::io::{self, Write};

use askama::Template;

use super::View;
use super::charts::Charts;
use super::table::Kind;

pub(crate) const STYLE: &str = include_str!("../../templates/inventory.css");

/// The inventory alone, for any page that also holds `inventory.css`.
#[derive(Template)]
#[template(path = "inventory.html")]
struct Fragment<'a> {
    view: &'a View,
    charts: Charts<'a>,
}

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    inventory: Fragment<'a>,
}

pub(crate) fn html_fragment(view: &View) -> io::Result<String> {
    Fragment { view, charts: Charts::new(view) }.render().map_err(askama::Error::into_io_error)
}

pub(crate) fn write_html(view: &View, out: &mut impl Write) -> io::Result<()> {
    Page { inventory: Fragment { view, charts: Charts::new(view) } }.write_into(out)?;
    writeln!(out)
}
