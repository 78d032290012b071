//! What a `$` starts.

use super::scan::{Scan, Scanner, UNCLOSED, push_text};
use super::{Expansion, Piece, escapes};
use crate::Unknown;

fn in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn is_special(character: char) -> bool {
    "@*#?-$!".contains(character)
}

impl<'t> Scanner<'t> {
    /// `start` is the text from the `$`, which has been read.
    pub(super) fn dollar(&mut self, start: &'t str, is_quoted: bool) -> Scan<Piece> {
        let expansion = if self.eat('(') {
            if self.eat('(') {
                Expansion::Arithmetic(self.arithmetic()?)
            } else {
                Expansion::Command(self.substitution()?)
            }
        } else if self.eat('{') {
            self.deeper(|it| it.parameter(start, is_quoted))?
        } else if self.peek() == Some('[') {
            return Err(Unknown::unsupported(start));
        } else if let Some(single) = self.next_if(|it| it.is_ascii_digit() || is_special(it)) {
            // The second `$` of `$$(…)` is read one way to find the word's end, and another to run it.
            if single == '$' && matches!(self.peek(), Some('(' | '{' | '\'' | '[')) {
                return Err(Unknown::unsupported(start));
            }
            Expansion::Variable { name: single.into(), is_bare: false }
        } else if self.peek().is_some_and(in_name) {
            Expansion::Variable { name: self.name(), is_bare: true }
        } else if is_quoted {
            return Ok(Piece::Text("$".to_owned()));
        } else if self.eat('"') {
            return Ok(Piece::Quoted(self.double_quoted()?));
        } else if self.eat('\'') {
            match escapes::decode(self.ansi_quoted()?) {
                Some(text) => return Ok(Piece::Text(text)),
                None => Expansion::Parameter {
                    inner: Vec::new(),
                    sets: None,
                    is_number: false,
                    is_list: false,
                },
            }
        } else if matches!(self.peek(), Some('=' | '~' | '^')) {
            // Expansions of zsh's own.
            Expansion::Unsupported
        } else {
            return Ok(Piece::Dollar);
        };
        Ok(self.expansion(start, expansion))
    }

    fn name(&mut self) -> String {
        std::iter::from_fn(|| self.next_if(in_name)).collect()
    }

    fn ansi_quoted(&mut self) -> Scan<&'t str> {
        let start = self.rest;
        loop {
            let text = self.since(start);
            match self.next_raw().ok_or(UNCLOSED)? {
                '\'' => return Ok(text),
                '\\' => drop(self.next_raw()),
                _ => {}
            }
        }
    }

    /// What follows `((`, up to and past `))`.
    pub(super) fn arithmetic(&mut self) -> Scan<Vec<Piece>> {
        let pieces = self.deeper(|it| it.expression('(', ')'))?;
        // Otherwise bash reads it again, as one subshell in another.
        if self.eat(')') { Ok(pieces) } else { Err(Unknown::unsupported("((")) }
    }

    /// Arithmetic, up to and past the `close` that has no `open`.
    fn expression(&mut self, open: char, close: char) -> Scan<Vec<Piece>> {
        let (mut pieces, mut level) = (Vec::new(), 0_usize);
        loop {
            self.peek();
            let start = self.rest;
            match self.next_raw().ok_or(UNCLOSED)? {
                found if found == close && level == 0 => return Ok(pieces),
                '$' => pieces.push(self.dollar(start, true)?),
                '`' => pieces.push(self.backquoted(start, false)?),
                '"' => pieces.extend(self.double_quoted()?),
                '\'' | '\\' => return Err(Unknown::unsupported(start)),
                found => {
                    level = level + usize::from(found == open) - usize::from(found == close);
                    push_text(&mut pieces, self.since(start));
                }
            }
        }
    }

    /// What follows `${`.
    fn parameter(&mut self, start: &'t str, is_quoted: bool) -> Scan<Expansion> {
        let prefix = self.next_if(|it| matches!(it, '#' | '!'));
        let mut name = self.name();
        if name.is_empty() {
            name.extend(self.next_if(|it| is_special(it) && it != '$'));
        }
        let (mut inner, mut is_list) = (Vec::new(), name == "@");
        let has_subscript = self.eat('[');
        if has_subscript {
            let subscript = self.expression('[', ']')?;
            match &*subscript {
                [Piece::Text(all)] if all == "@" || all == "*" => is_list = true,
                _ => inner.push(self.expansion(start, Expansion::Arithmetic(subscript))),
            }
        }
        let has_colon = self.eat(':');
        let operator = self.peek().ok_or(UNCLOSED)?;
        if has_colon && !"-=?+".contains(operator) {
            let range = self.expression('{', '}')?;
            inner.push(self.expansion(start, Expansion::Arithmetic(range)));
        } else {
            self.operand(is_quoted, &mut inner)?;
        }
        if name.is_empty() || prefix == Some('!') || !(has_colon || "}-=?+#%/^,".contains(operator))
        {
            inner.push(self.expansion(start, Expansion::Unsupported));
        } else if prefix.is_none() && !has_subscript && !has_colon && operator == '}' {
            return Ok(Expansion::Variable { name, is_bare: false });
        }
        let sets = (operator == '=').then_some(name);
        Ok(Expansion::Parameter { inner, sets, is_number: prefix == Some('#'), is_list })
    }

    /// Reads past the `}` of a `${`, and keeps what may run something.
    fn operand(&mut self, is_quoted: bool, pieces: &mut Vec<Piece>) -> Scan<()> {
        loop {
            self.peek();
            let start = self.rest;
            match self.next_raw().ok_or(UNCLOSED)? {
                '}' => return Ok(()),
                '\\' => drop(self.next_raw()),
                // In double quotes, what single quotes do depends on the operator and the shell.
                '\'' if self.single_quoted()?.contains(['$', '`', '"', '}', '\\']) && is_quoted => {
                    return Err(Unknown::unsupported(self.since(start)));
                }
                '"' => {
                    pieces.extend(self.double_quoted()?);
                    if is_quoted && self.since(start).contains('\\') {
                        return Err(Unknown::unsupported(self.since(start)));
                    }
                }
                '`' => {
                    pieces.push(self.backquoted(start, false)?);
                    if self.since(start).contains('"') {
                        return Err(Unknown::unsupported(self.since(start)));
                    }
                }
                '$' if is_quoted && self.peek() == Some('\'') => {
                    return Err(Unknown::unsupported(start));
                }
                '$' => pieces.push(self.dollar(start, is_quoted)?),
                '<' | '>' if self.peek() == Some('(') => return Err(Unknown::unsupported(start)),
                _ => {}
            }
        }
    }
}
