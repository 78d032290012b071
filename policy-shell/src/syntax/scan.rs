//! The scan that sets quotes, substitutions and here-documents aside.

use super::here_document::Pending;
use super::{Expansion, Outline, Piece, Script};
use crate::glob::BRACKET;
use crate::step::excerpt;
use crate::word::is_name;
use crate::{MAX_DEPTH, Unknown};

pub(super) struct Scanner<'t> {
    pub(super) rest: &'t str,
    pub(super) depth: usize,
}

pub(super) type Scan<T> = Result<T, Unknown>;

pub(super) const UNCLOSED: Unknown = Unknown::line("a quote or bracket is never closed");

pub(super) fn ends_word(character: char) -> bool {
    matches!(character, ' ' | '\t' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>')
}

impl<'t> Scanner<'t> {
    pub(super) fn new(text: &'t str, depth: usize) -> Self {
        Self { rest: text, depth }
    }

    /// The next character, past any joined lines.
    pub(super) fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start_matches("\\\n");
        self.rest.chars().next()
    }

    pub(super) fn next(&mut self) -> Option<char> {
        self.peek()?;
        self.next_raw()
    }

    pub(super) fn next_raw(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let next = characters.next();
        self.rest = characters.as_str();
        next
    }

    pub(super) fn next_if(&mut self, wanted: impl Fn(char) -> bool) -> Option<char> {
        self.peek().filter(|&it| wanted(it))?;
        self.next_raw()
    }

    pub(super) fn eat(&mut self, wanted: char) -> bool {
        self.next_if(|it| it == wanted).is_some()
    }

    /// What has been read since `start` was the rest.
    pub(super) fn since(&self, start: &'t str) -> &'t str {
        start.get(..start.len() - self.rest.len()).unwrap_or_default()
    }

    pub(super) fn expansion(&self, start: &'t str, expansion: Expansion) -> Piece {
        Piece::Expansion(expansion, excerpt(self.since(start)).into())
    }

    pub(super) fn deeper<T>(&mut self, scan: impl FnOnce(&mut Self) -> Scan<T>) -> Scan<T> {
        if self.depth >= MAX_DEPTH {
            return Err(Unknown::TOO_DEEP);
        }
        self.depth += 1;
        let result = scan(self);
        self.depth -= 1;
        result
    }

    /// What follows `$(` or `<(`. If only the inside does not parse, the scan goes on.
    pub(super) fn substitution(&mut self) -> Scan<Scan<Box<Script>>> {
        self.deeper(|it| Ok(it.commands(true)?.parse(it.depth).map(Box::new)))
    }

    /// Reads to the end, or past the `)` that closes a substitution.
    pub(super) fn commands(&mut self, is_nested: bool) -> Scan<Outline> {
        let (mut outline, mut pending) = (Outline::default(), Vec::<Pending>::new());
        let (mut open, mut word_start, mut has_bracket) = (0_usize, 0, false);
        // In the brackets of a regular expression, `#` and `<<` are plain text.
        let mut open_at_regex = None;
        while let Some(character) = self.peek() {
            let start = self.rest;
            self.next_raw();
            let word = outline.text.get(word_start..).unwrap_or_default();
            let in_regex = open_at_regex.is_some_and(|it| open > it);
            if let Some(piece) = self.piece(character, start)? {
                let spans_lines = || self.since(start).contains('\n');
                if !pending.is_empty() && !matches!(piece, Piece::Text(_)) && spans_lines() {
                    return Err(Unknown::unsupported(self.since(start)));
                }
                outline.set_aside(piece);
                continue;
            }
            match character {
                '#' if word.is_empty() && !in_regex => {
                    let end = self.rest.find('\n').unwrap_or(self.rest.len());
                    self.rest = self.rest.get(end..).unwrap_or_default();
                    continue;
                }
                '#' | '<' | '\n' if in_regex => return Err(Unknown::unsupported(start)),
                '[' if word != "[" && std::mem::replace(&mut has_bracket, true) => {
                    outline.text.push(BRACKET);
                    continue;
                }
                _ if !ends_word(character) => {
                    outline.text.push(character);
                    continue;
                }
                _ if word == "=~" => open_at_regex = Some(open),
                _ if word == "]]" && !in_regex => open_at_regex = None,
                _ => {}
            }
            match character {
                '<' | '>' if names_descriptor(word) => return Err(Unknown::unsupported(word)),
                '<' if self.eat('<') => {
                    outline.text.push_str("<<<");
                    if !self.eat('<') {
                        pending.push(self.delimiter(outline.pieces.len())?);
                        outline.set_aside(Piece::Quoted(Vec::new()));
                    }
                }
                // `!(…)` is an extended glob where those are on.
                '(' if word.ends_with(['!', '@', '?', '*', '+']) && open_at_regex.is_none() => {
                    return Err(Unknown::line("an extended glob is not understood"));
                }
                '(' if open_at_regex.is_none() && self.eat('(') => {
                    let inner = self.arithmetic()?;
                    let is_loop = self.since(start).contains(';');
                    outline.text.push_str("((");
                    outline.set_aside(self.expansion(start, Expansion::Arithmetic(inner)));
                    outline.text.push_str(if is_loop { "; ; ))" } else { "))" });
                }
                '(' => {
                    open += 1;
                    // The parser would take `( (` for arithmetic.
                    let follows = outline.text.trim_end_matches([' ', '\t']).ends_with('(');
                    outline.text.push_str(if follows { "\n(" } else { "(" });
                }
                ')' if open == 0 && is_nested => {
                    return if pending.is_empty() { Ok(outline) } else { Err(UNCLOSED) };
                }
                '\n' if !pending.is_empty() => {
                    outline.text.push('\n');
                    self.bodies(std::mem::take(&mut pending), &mut outline, is_nested)?;
                }
                _ => {
                    open = open.saturating_sub(usize::from(character == ')'));
                    outline.text.push(character);
                }
            }
            (word_start, has_bracket) = (outline.text.len(), false);
        }
        if is_nested { Err(UNCLOSED) } else { Ok(outline) }
    }

    /// The piece that an unquoted character starts, if any.
    fn piece(&mut self, character: char, start: &'t str) -> Scan<Option<Piece>> {
        Ok(Some(match character {
            '\\' => Piece::Text(self.next_raw().unwrap_or('\\').into()),
            '\'' => Piece::Text(self.single_quoted()?.to_owned()),
            '"' => Piece::Quoted(self.double_quoted()?),
            '`' => self.backquoted(start, false)?,
            '$' => self.dollar(start, false)?,
            '<' | '>' if self.eat('(') => {
                let script = self.substitution()?;
                self.expansion(start, Expansion::Process(script))
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn single_quoted(&mut self) -> Scan<&'t str> {
        let (text, rest) = self.rest.split_once('\'').ok_or(UNCLOSED)?;
        self.rest = rest;
        Ok(text)
    }

    pub(super) fn double_quoted(&mut self) -> Scan<Vec<Piece>> {
        self.expanding(Some('"'))
    }

    /// Text in which only `$`, backquotes and backslashes are special, up to `end`.
    pub(super) fn expanding(&mut self, end: Option<char>) -> Scan<Vec<Piece>> {
        let mut pieces = Vec::new();
        loop {
            let length = self.rest.find(['"', '\\', '$', '`']).unwrap_or(self.rest.len());
            let (text, rest) = self.rest.split_at_checked(length).unwrap_or_default();
            push_text(&mut pieces, text);
            self.rest = rest;
            self.peek();
            let start = self.rest;
            match self.next_raw() {
                found if found == end => return Ok(pieces),
                None => return Err(UNCLOSED),
                Some('$') => pieces.push(self.dollar(start, true)?),
                Some('`') => pieces.push(self.backquoted(start, end.is_some())?),
                Some('\\')
                    if self.rest.starts_with(|it| "$`\\".contains(it) || Some(it) == end) =>
                {
                    let start = self.rest;
                    self.next_raw();
                    push_text(&mut pieces, self.since(start));
                }
                Some(_) => push_text(&mut pieces, self.since(start)),
            }
        }
    }

    pub(super) fn backquoted(&mut self, start: &'t str, in_double_quotes: bool) -> Scan<Piece> {
        let mut text = String::new();
        loop {
            match self.next().ok_or(UNCLOSED)? {
                '`' => break,
                '\\' => {
                    let escaped = self.next_raw().ok_or(UNCLOSED)?;
                    let is_special =
                        "$`\\".contains(escaped) || (escaped == '"' && in_double_quotes);
                    text.extend((!is_special).then_some('\\').into_iter().chain([escaped]));
                }
                other => text.push(other),
            }
        }
        let script = self.deeper(|it| Ok(super::parse(&text, it.depth).map(Box::new)))?;
        Ok(self.expansion(start, Expansion::Command(script)))
    }
}

pub(super) fn push_text(pieces: &mut Vec<Piece>, text: &str) {
    match pieces.last_mut() {
        Some(Piece::Text(last)) => last.push_str(text),
        _ if text.is_empty() => {}
        _ => pieces.push(Piece::Text(text.to_owned())),
    }
}

/// Whether a word before `<` or `>` is `{name}` or `{name[…]}`, a variable to be set.
fn names_descriptor(word: &str) -> bool {
    let inner = word.strip_prefix('{').and_then(|it| it.strip_suffix('}'));
    inner.and_then(|it| it.split('[').next()).is_some_and(is_name)
}
