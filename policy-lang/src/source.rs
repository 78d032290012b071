//! A policy file's text, and positions in it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::text::{is_line_end, is_space, line_length, string_length, tail};
use crate::tree::Span;

/// Characters are counted ahead in blocks of this many bytes, so that a column is cheap to find
/// on a line of any length.
const BLOCK: usize = 256;

/// A policy file's name and text. Cloning it is cheap.
#[derive(Clone)]
pub struct Source(Arc<File>);

struct File {
    name: Box<str>,
    text: Box<str>,
    line_starts: Vec<u32>,
    characters_before_block: OnceLock<Vec<u32>>,
}

impl Source {
    /// The text is within `MAX_POLICY_BYTES`, so every offset fits 32 bits.
    pub(crate) fn new(name: &str, text: &str) -> Self {
        let text = text.strip_prefix('\u{FEFF}').unwrap_or(text);
        let bytes = text.as_bytes();
        let mut line_starts = vec![0];
        for (index, &byte) in bytes.iter().enumerate() {
            if byte == b'\n' || (byte == b'\r' && bytes.get(index + 1) != Some(&b'\n')) {
                line_starts.push(index as u32 + 1);
            }
        }
        Self(Arc::new(File {
            name: name.into(),
            text: text.into(),
            line_starts,
            characters_before_block: OnceLock::new(),
        }))
    }

    /// The name that the file was given under.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The text, without its byte order mark.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The text of a span; empty if the span is not of this file.
    #[doc(hidden)]
    pub fn slice(&self, span: Span) -> &str {
        self.text().get(span.start as usize..span.end as usize).unwrap_or_default()
    }

    /// The line and column of a byte offset in [`text`](Self::text), both counted from 1.
    /// The column counts characters.
    pub fn position(&self, offset: u32) -> (u32, u32) {
        let start = self.line_span(offset).start;
        let column = self.characters_before(offset) - self.characters_before(start) + 1;
        (self.line(offset), column)
    }

    /// The text of a span without comments, and with one space for each line break and its indent.
    #[doc(hidden)]
    pub fn one_line(&self, span: Span) -> String {
        let mut rest = self.slice(span);
        if !rest.contains(is_line_end) {
            return rest.to_owned();
        }
        let mut line = String::new();
        while let Some(next) = rest.chars().next() {
            let length = match next {
                '"' | '\'' => string_length(rest).unwrap_or(1),
                '#' => line_length(rest),
                _ => next.len_utf8(),
            };
            let (piece, after) = rest.split_at_checked(length).unwrap_or((rest, ""));
            rest = after;
            if is_line_end(next) {
                line.truncate(line.trim_end_matches(is_space).len());
                line.push(' ');
                rest = rest.trim_start_matches(is_space);
            } else if next != '#' {
                line.push_str(piece);
            }
        }
        line
    }

    pub(crate) fn line(&self, offset: u32) -> u32 {
        self.0.line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// The line that holds an offset, without its line end.
    pub(crate) fn line_span(&self, offset: u32) -> Span {
        let line = self.line(offset) as usize;
        let starts = &self.0.line_starts;
        let start = starts.get(line - 1).copied().unwrap_or(0);
        let text = match starts.get(line) {
            Some(&end) => self.slice(Span { start, end }),
            None => tail(self.text(), start as usize),
        };
        Span::at(start as usize, text.trim_end_matches(is_line_end).len())
    }

    fn characters_before(&self, offset: u32) -> u32 {
        let bytes = self.text().as_bytes();
        let count = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count() as u32;
        let totals = self.0.characters_before_block.get_or_init(|| {
            let running = bytes.chunks(BLOCK).scan(0, |total, block| {
                *total += count(block);
                Some(*total)
            });
            std::iter::once(0).chain(running).collect()
        });
        let offset = bytes.len().min(offset as usize);
        let block = offset / BLOCK;
        totals.get(block).unwrap_or(&0) + bytes.get(block * BLOCK..offset).map_or(0, count)
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("name", &self.name()).finish_non_exhaustive()
    }
}
