//! From text to a syntax tree.
//!
//! `brush-parser` reads the grammar. It backtracks without bound on nested quotes and
//! substitutions, and rebuilds their text inexactly. So one linear scan first sets them aside as
//! numbered [`Piece`]s, and counts how deep they go.

mod dollar;
mod escapes;
mod here_document;
mod nesting;
mod scan;

use std::sync::Arc;

use brush_parser::{ParserOptions, ast};

use crate::glob::{self, PIECE};
use crate::{MAX_LINE_BYTES, Unknown};

pub(crate) struct Script {
    pub(crate) program: ast::Program,
    pub(crate) pieces: Vec<Piece>,
}

pub(crate) enum Piece {
    /// Quoted or escaped text.
    Text(String),
    /// An unquoted `$` that starts nothing.
    Dollar,
    /// What stands in double quotes, or in a here-document.
    Quoted(Vec<Piece>),
    /// An expansion, and enough of its text to name it by.
    Expansion(Expansion, Arc<str>),
}

pub(crate) enum Expansion {
    /// `$name` or `${name}`.
    Variable {
        name: String,
        is_bare: bool,
    },
    /// Any other `${…}`, and what it expands or evaluates on the way.
    Parameter {
        inner: Vec<Piece>,
        sets: Option<String>,
        is_number: bool,
        is_list: bool,
    },
    Command(Result<Box<Script>, Unknown>),
    Process(Result<Box<Script>, Unknown>),
    Arithmetic(Vec<Piece>),
    Unsupported,
}

pub(crate) enum Part<'s> {
    Unquoted(&'s str),
    Piece(&'s Piece),
}

/// Reads a line that stands `depth` levels deep.
pub(crate) fn parse(line: &str, depth: usize) -> Result<Script, Unknown> {
    if line.len() > MAX_LINE_BYTES {
        return Err(Unknown::line("the line is longer than 1 MiB"));
    }
    if line.contains('\0') || !glob::is_literal(line) {
        return Err(Unknown::line("the line holds a NUL or a Unicode noncharacter"));
    }
    scan::Scanner::new(line, depth).commands(false)?.parse(depth)
}

/// A line with a number in the place of each piece.
#[derive(Default)]
struct Outline {
    text: String,
    pieces: Vec<Piece>,
}

impl Outline {
    fn set_aside(&mut self, piece: Piece) {
        self.text.push(PIECE[0]);
        self.text.push_str(&self.pieces.len().to_string());
        self.text.push(PIECE[1]);
        self.pieces.push(piece);
    }

    fn parse(self, depth: usize) -> Result<Script, Unknown> {
        const INVALID: Unknown = Unknown::line("the line does not parse as bash");
        let options = ParserOptions { enable_extended_globbing: false, ..ParserOptions::default() };
        let tokens = brush_parser::uncached_tokenize_str(&self.text, &options.tokenizer_options());
        let tokens = tokens.map_err(|_| INVALID)?;
        nesting::check(&tokens, depth)?;
        let program = brush_parser::parse_tokens(&tokens, &options).map_err(|_| INVALID)?;
        Ok(Script { program, pieces: self.pieces })
    }
}

impl Script {
    /// The parts of one of its words, none of them empty.
    pub(crate) fn parts<'s>(&'s self, word: &'s str) -> impl Iterator<Item = Part<'s>> {
        let parts = word.split(PIECE).zip([false, true].into_iter().cycle());
        parts.filter(|(text, _)| !text.is_empty()).filter_map(|(text, is_piece)| match is_piece {
            true => self.pieces.get(text.parse::<usize>().ok()?).map(Part::Piece),
            false => Some(Part::Unquoted(text)),
        })
    }
}
