//! The one layout of a policy file.

mod piece;
mod print;
mod read;

use self::print::Printer;
use crate::bounds::{self, MAX_POLICY_BYTES};
use crate::problem::Problem;
use crate::syntax;
use crate::text::{is_line_end, is_space, tail};
use crate::{Diagnostic, Source};

/// The file in the canonical layout, with the same meaning and comments; or its errors.
pub fn format(file: &str, text: &str) -> Result<String, Vec<Diagnostic>> {
    let source: Source = crate::parse(file, text)?.source;
    lay_out(source.text()).map_err(|problems| crate::check::diagnostics(problems, &source))
}

fn lay_out(text: &str) -> Result<String, Vec<Problem>> {
    let mut out = String::with_capacity(text.len());
    let mut end = 0;
    for mut chunk in syntax::split(text).map_err(|problem| vec![problem])? {
        between_statements(&mut out, text.get(end..chunk.start).unwrap_or_default());
        let statement = read::statement(text, &syntax::parse_statement(&mut chunk)?);
        Printer::statement(&mut out, &statement);
        end = chunk.start + chunk.text.len();
    }
    between_statements(&mut out, tail(text, end));
    out.truncate(out.trim_end_matches('\n').len());
    if !out.is_empty() {
        out.push('\n');
    }
    if out.len() > MAX_POLICY_BYTES {
        return Err(vec![bounds::too_large_once_formatted()]);
    }
    Ok(out)
}

/// Ends the line of the statement above, and copies comments and single blank lines.
fn between_statements(out: &mut String, gap: &str) {
    let gap = gap.replace("\r\n", "\n");
    let mut lines = gap.split(is_line_end).map(|line| line.trim_matches(is_space)).peekable();
    if !out.is_empty() {
        if let Some(comment) = lines.next().filter(|line| !line.is_empty()) {
            out.extend([print::BEFORE_COMMENT, comment]);
        }
        out.push('\n');
    }
    while let Some(line) = lines.next() {
        // The last piece is no line of its own, but the indent of the next statement.
        let keeps_blank = lines.peek().is_some() && !out.is_empty() && !out.ends_with("\n\n");
        if !line.is_empty() || keeps_blank {
            out.extend([line, "\n"]);
        }
    }
}
