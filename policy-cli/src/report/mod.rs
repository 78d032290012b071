//! The inventory for people to read. [`View`] decides what is said, and each format only how.

mod charts;
mod html;
mod markdown;
mod notices;
mod shadow;
mod table;
mod text;
mod view;
pub(crate) mod words;

pub(crate) use html::{STYLE, html_fragment, write_html};
pub(crate) use markdown::write_markdown;
pub(crate) use notices::Notice;
pub(crate) use table::{Kind, Table, name};
pub(crate) use text::{write_table, write_text};
pub(crate) use view::View;
