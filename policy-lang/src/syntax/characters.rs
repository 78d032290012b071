//! Characters that may stand nowhere in a file, not even in a comment.

use crate::Source;
use crate::problem::Problem;
use crate::text::{is_forbidden, printable};
use crate::tree::Span;

/// A file with more such lines than this is not text, and more reports would not help.
const MAX_REPORTS: usize = 1000;

/// The first forbidden character of each line.
pub(crate) fn forbidden_characters(source: &Source) -> impl Iterator<Item = Problem> {
    let mut reported_up_to = 0;
    source
        .text()
        .char_indices()
        .filter(move |&(offset, c)| {
            let first = is_forbidden(c) && offset as u32 >= reported_up_to;
            if first {
                reported_up_to = source.line_span(offset as u32).end;
            }
            first
        })
        .take(MAX_REPORTS)
        .map(|(offset, c)| {
            let message = format!("the invisible character U+{:04X} is not allowed", u32::from(c));
            let help = match c {
                '\0' => "save the file as UTF-8; this one may be UTF-16".to_owned(),
                _ => format!(
                    "delete it; inside \"…\" it can be written `{}`",
                    printable(&c.to_string())
                ),
            };
            Problem::new("invisible-character", Span::at(offset, c.len_utf8()), message).help(help)
        })
}
