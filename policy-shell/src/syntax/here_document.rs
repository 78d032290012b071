//! Here-documents. The parser is given each as a here-string.

use super::scan::{Scan, Scanner, UNCLOSED, ends_word};
use super::{Outline, Piece};
use crate::Unknown;

/// A here-document whose body starts on the next line.
pub(super) struct Pending {
    delimiter: String,
    is_quoted: bool,
    strips_tabs: bool,
    /// The number of the piece that it fills.
    piece: usize,
}

impl Scanner<'_> {
    /// What follows `<<`.
    pub(super) fn delimiter(&mut self, piece: usize) -> Scan<Pending> {
        let strips_tabs = self.eat('-');
        while self.eat(' ') || self.eat('\t') {}
        let (start, mut delimiter, mut is_quoted) = (self.rest, String::new(), false);
        while let Some(character) = self.next_if(|it| !ends_word(it)) {
            is_quoted |= matches!(character, '\'' | '"' | '\\');
            match character {
                '\\' => delimiter.extend(self.next_raw()),
                '\'' | '"' => {
                    let (text, rest) = self.rest.split_once(character).ok_or(UNCLOSED)?;
                    delimiter.push_str(text);
                    self.rest = rest;
                }
                _ => delimiter.push(character),
            }
        }
        let is_odd = |it: char| "$`\\#".contains(it) || it.is_control();
        let goes_on = self.rest.starts_with("<(") || self.rest.starts_with(">(");
        if delimiter.is_empty() || delimiter.contains(is_odd) || goes_on {
            return Err(Unknown::unsupported(&format!("<<{}", self.since(start))));
        }
        Ok(Pending { delimiter, is_quoted, strips_tabs, piece })
    }

    pub(super) fn bodies(
        &mut self,
        pending: Vec<Pending>,
        outline: &mut Outline,
        is_nested: bool,
    ) -> Scan<()> {
        const GOES_ON: Unknown =
            Unknown::line("a substitution that goes on after a here-document is not understood");
        for document in pending {
            let body = self.body(&document, is_nested).ok_or(GOES_ON)?;
            let piece = match document.is_quoted {
                true => Piece::Text(body),
                false => Piece::Quoted(Scanner::new(&body, self.depth).expanding(None)?),
            };
            outline
                .pieces
                .get_mut(document.piece)
                .into_iter()
                .zip([piece])
                .for_each(|(it, piece)| *it = piece);
        }
        let closes = || self.rest.trim_start_matches([' ', '\t', '\n']).starts_with(')');
        if is_nested && !closes() { Err(GOES_ON) } else { Ok(()) }
    }

    /// `None` for `EOF)` and its like, which end a here-document in some releases of bash.
    fn body(&mut self, document: &Pending, is_nested: bool) -> Option<String> {
        let (mut body, mut line_start) = (String::new(), 0);
        while !self.rest.is_empty() {
            let (mut line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
            self.rest = rest;
            if document.strips_tabs && body.len() == line_start {
                line = line.trim_start_matches('\t');
            }
            body.push_str(line);
            let backslashes = line.len() - line.trim_end_matches('\\').len();
            if !document.is_quoted && backslashes % 2 == 1 {
                body.pop();
                continue;
            }
            match body.get(line_start..)?.strip_prefix(&document.delimiter) {
                Some("") => {
                    body.truncate(line_start);
                    break;
                }
                Some(after) if is_nested && after.contains(')') => return None,
                _ => body.push('\n'),
            }
            line_start = body.len();
        }
        Some(body)
    }
}
