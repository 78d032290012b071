//! From pieces to lines.

use super::piece::{Breaks, Comment, Piece, Shape};
use crate::bounds::MAX_POLICY_BYTES;

const COLUMNS: usize = 100;
const INDENT: usize = 4;
pub(super) const BEFORE_COMMENT: &str = "  ";

pub(super) struct Printer<'o> {
    out: &'o mut String,
    column: usize,
    /// That of the line being written.
    indent: usize,
}

/// What surrounds a piece.
#[derive(Clone, Copy)]
struct Place {
    /// The indent of the lines that it goes on to.
    hang: usize,
    /// Whether a list's last comma follows it.
    comma: bool,
    /// Whether a comment follows it on its last line.
    remark: bool,
}

impl Place {
    fn hanging(hang: usize) -> Self {
        Self { hang, comma: false, remark: false }
    }
}

impl<'o> Printer<'o> {
    pub(super) fn statement(out: &'o mut String, statement: &Piece<'_>) {
        Self { out, column: 0, indent: 0 }.piece(statement, Place::hanging(INDENT));
    }

    /// Writes all but the comments that lead up to the piece.
    fn piece(&mut self, piece: &Piece<'_>, place: Place) {
        let fits = self.fits(piece, usize::from(place.comma));
        match &piece.shape {
            Shape::Token(text) => self.write(text),
            Shape::Run(breaks, parts) => {
                let one_line = fits && !(place.remark && *breaks == Breaks::WhenFull);
                self.run(if one_line { Breaks::Never } else { *breaks }, parts, place);
            }
            Shape::Brackets(open, items, close) => {
                self.write(open.encode_utf8(&mut [0; 4]));
                if fits || (items.is_none() && close.comments.is_empty()) {
                    items.iter().for_each(|items| self.piece(items, Place::hanging(place.hang)));
                } else {
                    self.block(items.as_deref(), *open == '[', close);
                }
                self.piece(close, Place::hanging(place.hang));
            }
        }
    }

    /// What stands between brackets, on lines of its own.
    fn block(&mut self, items: Option<&Piece<'_>>, comma: bool, close: &Piece<'_>) {
        let (outer, hang) = (self.indent, self.indent + INDENT);
        if let Some(items) = items {
            self.comments(&items.comments, hang);
            self.new_line(hang);
            self.piece(items, Place { hang, comma, remark: close.follows_remark() });
            self.write(if comma { "," } else { "" });
        }
        self.comments(&close.comments, hang);
        self.new_line(outer);
    }

    fn run(&mut self, breaks: Breaks, parts: &[Piece<'_>], place: Place) {
        let mut previous_end = 0;
        for (index, part) in parts.iter().enumerate() {
            let next = parts.get(index + 1);
            let comma = place.comma && next.is_none();
            let remark = next.map_or(place.remark, Piece::follows_remark);
            if index > 0 {
                let starts_line = match breaks {
                    Breaks::Never => false,
                    Breaks::Clauses | Breaks::Always => true,
                    // An item with a comment stands alone, so that it is clear which is meant.
                    Breaks::WhenFull => {
                        remark || previous_end > COLUMNS || !self.fits(part, 1 + usize::from(comma))
                    }
                };
                if starts_line || !part.comments.is_empty() {
                    self.comments(&part.comments, place.hang);
                    self.new_line(place.hang);
                } else {
                    self.write(" ");
                }
            }
            previous_end = self.column.saturating_add(part.width);
            let nested = breaks != Breaks::Never && (breaks != Breaks::Clauses || index > 0);
            let hang = place.hang + if nested { INDENT } else { 0 };
            self.piece(part, Place { hang, comma, remark: remark && breaks == Breaks::Never });
        }
    }

    fn fits(&self, piece: &Piece<'_>, extra: usize) -> bool {
        piece.width.saturating_add(self.column + extra) <= COLUMNS
    }

    fn comments(&mut self, comments: &[Comment<'_>], indent: usize) {
        for comment in comments {
            if comment.trails {
                self.write(BEFORE_COMMENT);
            } else {
                self.new_line(indent);
            }
            self.write(comment.text);
        }
    }

    fn new_line(&mut self, indent: usize) {
        // Indents can multiply a file's size. Past the bound the result is refused anyway.
        if self.out.len() <= MAX_POLICY_BYTES {
            self.out.push('\n');
            self.out.extend(std::iter::repeat_n(' ', indent));
        }
        (self.column, self.indent) = (indent, indent);
    }

    fn write(&mut self, text: &str) {
        self.out.push_str(text);
        self.column += text.chars().count();
    }
}
