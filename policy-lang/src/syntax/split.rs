//! Finds each statement in one pass, so that a bad one cannot hide those after it.
//!
//! It also bounds nesting, which makes the recursion of the grammar and the checker safe.

use crate::bounds::{self, MAX_CONDITION_DEPTH, MAX_REQUEST_DEPTH, MAX_STATEMENTS};
use crate::problem::{Checked, Problem};
use crate::text::{
    first_word, is_line_end, is_space, is_word_char, line_length, string_length, tail,
};
use crate::tree::Span;

pub(crate) const KEYWORDS: [&str; 7] =
    ["allow", "ask", "deny", "default", "let", "limit", "expect"];

/// The text of one statement, from its first token to its last.
pub(crate) struct Chunk<'a> {
    pub(crate) text: &'a str,
    pub(crate) start: usize,
    /// The first fault in its quotes, brackets or comments.
    pub(super) problem: Option<Problem>,
}

impl Chunk<'_> {
    pub(crate) fn span(&self) -> Span {
        Span::at(self.start, self.text.len())
    }
}

pub(crate) fn split(text: &str) -> Checked<Vec<Chunk<'_>>> {
    let mut splitter = Splitter { text, ..Splitter::default() };
    let mut offset = 0;
    let mut first_on_line = true;
    while let Some(next) = tail(text, offset).chars().next() {
        if is_space(next) || is_line_end(next) {
            first_on_line |= is_line_end(next);
            offset += next.len_utf8();
        } else if next == '#' {
            offset += splitter.comment(offset);
        } else {
            if first_on_line && splitter.starts_statement(offset) {
                splitter.finish()?;
            }
            first_on_line = false;
            splitter.start.get_or_insert(offset);
            offset += splitter.token(offset, next);
            splitter.end = offset;
        }
    }
    splitter.finish()?;
    Ok(splitter.chunks)
}

pub(crate) fn is_keyword(word: &str) -> bool {
    KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(word))
}

#[derive(Default)]
struct Splitter<'a> {
    text: &'a str,
    chunks: Vec<Chunk<'a>>,
    start: Option<usize>,
    end: usize,
    open_brackets: Vec<(char, usize)>,
    problem: Option<Problem>,
}

impl Splitter<'_> {
    fn starts_statement(&self, offset: usize) -> bool {
        let word = first_word(tail(self.text, offset));
        // Inside brackets a keyword can only be a value. If what follows it cannot follow a
        // value, the bracket was left open and this is the next statement.
        is_keyword(word)
            && (self.open_brackets.is_empty()
                || !follows_value(tail(self.text, offset + word.len())))
    }

    fn finish(&mut self) -> Checked<()> {
        let Some(start) = self.start.take() else {
            return Ok(());
        };
        if let Some(&(bracket, offset)) = self.open_brackets.last() {
            self.report(|| unclosed_bracket(bracket, offset));
        }
        self.open_brackets.clear();
        let text = self.text.get(start..self.end).unwrap_or_default();
        let chunk = Chunk { text, start, problem: self.problem.take() };
        if self.chunks.len() == MAX_STATEMENTS {
            return Err(bounds::too_many_statements(chunk.span()));
        }
        self.chunks.push(chunk);
        Ok(())
    }

    fn report(&mut self, problem: impl FnOnce() -> Problem) {
        self.problem.get_or_insert_with(problem);
    }

    /// Takes a comment and returns its length.
    fn comment(&mut self, offset: usize) -> usize {
        let after = tail(self.text, offset + 1);
        if matches!(self.open_brackets.last(), Some(('[', _)))
            && after.starts_with(char::is_alphabetic)
        {
            self.report(|| {
                let span = Span::at(offset, 1 + first_word(after).len());
                Problem::new("syntax", span, "this `#` could start a value or a comment").help(
                    "quote a value, as in \"#general\"; put a space after the `#` of a comment",
                )
            });
        }
        1 + line_length(after)
    }

    /// Takes a word, a string or one sign, and returns its length.
    fn token(&mut self, offset: usize, first: char) -> usize {
        let rest = tail(self.text, offset);
        let span = Span::at(offset, first.len_utf8());
        match first {
            '"' | '\'' => {
                return string_length(rest).unwrap_or_else(|| {
                    let length = line_length(rest);
                    self.report(|| unclosed_string(first, Span::at(offset, length)));
                    length
                });
            }
            '/' if rest.starts_with("//") => {
                self.report(|| {
                    Problem::new("syntax", Span::at(offset, 2), "`//` does not start a comment")
                        .help("write `#`; a value that starts with `//` needs quotes")
                });
                return line_length(rest);
            }
            '“' | '”' | '„' | '‘' | '’' | '‚' => self.report(|| {
                Problem::new("syntax", span, format!("`{first}` is a curly quote"))
                    .help("write straight quotes: \"…\" or '…'")
            }),
            '(' | '[' | '{' => self.open(first, span),
            ')' | ']' | '}' => drop(self.open_brackets.pop()),
            _ if is_word_char(first) => return first_word(rest).len(),
            _ => {}
        }
        first.len_utf8()
    }

    fn open(&mut self, bracket: char, span: Span) {
        let depth = self.open_brackets.len();
        if bracket == '(' && depth >= MAX_CONDITION_DEPTH {
            self.report(|| bounds::condition_too_deep(span));
        } else if depth >= MAX_REQUEST_DEPTH {
            self.report(|| bounds::request_too_deep(span));
        } else {
            self.open_brackets.push((bracket, span.start as usize));
        }
    }
}

/// Whether the next token is one that can come after a value inside brackets.
fn follows_value(mut text: &str) -> bool {
    loop {
        text = text.trim_start_matches(|c| is_space(c) || is_line_end(c));
        if !text.starts_with('#') {
            break;
        }
        text = tail(text, line_length(text));
    }
    let word = first_word(text);
    text.starts_with([',', ']', ')', '}'])
        || ["and", "or", "ignoring"].iter().any(|it| it.eq_ignore_ascii_case(word))
}

fn unclosed_bracket(bracket: char, offset: usize) -> Problem {
    let closer = match bracket {
        '(' => ')',
        '[' => ']',
        _ => '}',
    };
    Problem::new(
        "unclosed-bracket",
        Span::at(offset, 1),
        format!("this `{bracket}` is never closed"),
    )
    .help(format!("add `{closer}` before the statement ends"))
}

fn unclosed_string(quote: char, span: Span) -> Problem {
    Problem::new("unclosed-string", span, "this string is never closed")
        .help(format!("add `{quote}` on the same line; a string cannot span lines"))
}
