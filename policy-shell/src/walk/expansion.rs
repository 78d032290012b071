//! From a word as it is written to the words that bash makes of it.

use std::sync::Arc;

use super::{Input, Walker};
use crate::glob::{self, NUMBER, UNKNOWN};
use crate::syntax::{Expansion, Part, Piece, Script};
use crate::word::{UNQUOTED, Word, find_wildcards, is_name, push_unquoted};
use crate::{Unknown, braces};

/// The path by which a command sees a process substitution.
pub(super) const PIPE: &str = "/dev/fd/63";

/// The words that one written word is becoming.
#[derive(Default)]
struct Fields {
    done: Vec<Word>,
    /// `None` until there is a word, even an empty one.
    open: Option<Word>,
    /// Whether unquoted text is split and globbed.
    splits: bool,
}

impl Fields {
    fn word(&mut self) -> &mut Word {
        self.open.get_or_insert_default()
    }

    fn push(&mut self, value: &Word) {
        let word = self.word();
        word.text.push_str(&value.text);
        word.many |= value.many;
        word.source = word.source.take().or_else(|| value.source.clone());
    }

    fn push_unquoted(&mut self, text: &str) {
        if self.splits {
            push_unquoted(&mut self.word().text, text);
        } else {
            self.word().text.push_str(&text.replace(glob::BRACKET, "["));
        }
    }

    fn push_value(&mut self, value: &Word, source: &Arc<str>, is_quoted: bool) {
        match value.literal() {
            _ if is_quoted || !self.splits || value.text.starts_with(NUMBER) => self.push(value),
            Some(text) if !text.contains('\\') => {
                for (at, field) in text.split([' ', '\t', '\n']).enumerate() {
                    if at > 0 {
                        self.end();
                    }
                    if !field.is_empty() {
                        self.push_unquoted(field);
                    }
                }
            }
            // A name that a glob has matched may hold spaces too.
            _ => self.push(&Word::unknown(source, true)),
        }
    }

    fn end(&mut self) {
        let Some(mut word) = self.open.take() else { return };
        if !word.text.is_ascii() && word.text.contains(UNQUOTED) {
            let gaps =
                |text: &str| text.chars().filter(|&it| glob::is_gap(it) && it != UNQUOTED).count();
            let text = find_wildcards(&word.text);
            word.many |= gaps(&text) > gaps(&word.text);
            word.text = text;
        }
        self.done.push(word);
    }
}

impl Walker<'_> {
    /// Appends the words of a command's argument, and adds the steps of expanding it.
    pub(super) fn words(&mut self, script: &Script, written: &str, words: &mut Vec<Word>) {
        if !self.spend(written.len()) {
            return;
        }
        if written.is_ascii() && !written.contains(['{', '~', '*', '?', '[']) {
            return words.push(Word::new(written));
        }
        let mut fields = Fields { done: std::mem::take(words), open: None, splits: true };
        if written.contains('{') && (written.contains(',') || written.contains("..")) {
            let expanded = braces::expand(written).unwrap_or_else(|unknown| {
                self.unknown(unknown);
                vec![written.to_owned()]
            });
            for word in &expanded {
                self.expand(script, word, expanded.len() > 1, &mut fields);
            }
        } else {
            self.expand(script, written, false, &mut fields);
        }
        *words = fields.done;
    }

    /// A word that is neither split nor globbed, such as an assignment's.
    pub(super) fn value(&mut self, script: &Script, written: &str) -> Word {
        let mut fields = Fields::default();
        self.expand(script, written, false, &mut fields);
        Word { many: false, ..fields.done.pop().unwrap_or_default() }
    }

    fn expand(&mut self, script: &Script, written: &str, had_braces: bool, fields: &mut Fields) {
        if !self.spend(written.len()) {
            return;
        }
        let mut parts = script.parts(self.tilde(written, fields)).peekable();
        while let Some(part) = parts.next() {
            let piece = match part {
                Part::Unquoted(text) => {
                    fields.push_unquoted(text);
                    continue;
                }
                Part::Piece(piece) => piece,
            };
            // Braces are expanded first, so they can make a longer name, or a `$(`.
            let in_name = |it: char| it.is_ascii_alphanumeric() || it == '_';
            match (piece, parts.peek()) {
                (Piece::Dollar, Some(_)) if had_braces => self.unknown(Unknown::unsupported("$")),
                (
                    Piece::Expansion(Expansion::Variable { is_bare: true, .. }, source),
                    Some(Part::Unquoted(next)),
                ) if next.starts_with(in_name) => {
                    fields.push(&Word::unknown(source, true));
                }
                _ => self.piece(piece, false, fields),
            }
        }
        fields.end();
    }

    /// Expands a `~` at the start, or after the `=` of what looks like an assignment.
    fn tilde<'w>(&mut self, written: &'w str, fields: &mut Fields) -> &'w str {
        let Some((before, after)) = written.split_once('~') else { return written };
        let (user, rest) =
            after.split_at_checked(after.find('/').unwrap_or(after.len())).unwrap_or_default();
        let may_expand = before.is_empty() || before.strip_suffix('=').is_some_and(is_name);
        if !may_expand || !glob::is_literal(user) {
            return written;
        }
        fields.word().text.push_str(before);
        fields.push(&match user {
            "" => self.home(),
            "+" => self.variable("PWD", &"~+".into()),
            _ => Word::unknown(&format!("~{user}"), false),
        });
        rest
    }

    fn piece(&mut self, piece: &Piece, is_quoted: bool, fields: &mut Fields) {
        match piece {
            Piece::Text(text) if self.spend(text.len()) => fields.word().text.push_str(text),
            Piece::Text(_) => {}
            Piece::Dollar => fields.word().text.push('$'),
            Piece::Quoted(pieces) => {
                fields.word();
                pieces.iter().for_each(|piece| self.piece(piece, true, fields));
            }
            Piece::Expansion(expansion, source) => {
                let value = self.expansion(expansion, source);
                if self.spend(value.text.len()) {
                    fields.push_value(&value, source, is_quoted || value.text == PIPE);
                }
            }
        }
    }

    pub(super) fn joined(&mut self, pieces: &[Piece]) -> Word {
        let mut fields = Fields::default();
        pieces.iter().for_each(|piece| self.piece(piece, true, &mut fields));
        fields.open.unwrap_or_default()
    }

    fn expansion(&mut self, expansion: &Expansion, source: &Arc<str>) -> Word {
        let gap =
            |gap: char, many| Word { text: gap.into(), many, source: Some(Arc::clone(source)) };
        match expansion {
            Expansion::Variable { name, .. } => self.variable(name, source),
            Expansion::Parameter { inner, sets, is_number, is_list } => {
                self.deeper(|it| it.joined(inner));
                sets.iter()
                    .for_each(|name| self.assign(&Word::new(name), false, &super::NO_COMMAND));
                if *is_number { gap(NUMBER, false) } else { gap(UNKNOWN, *is_list) }
            }
            Expansion::Command(script) => {
                self.substitute(script);
                gap(UNKNOWN, false)
            }
            Expansion::Process(script) => {
                let input = std::mem::replace(&mut self.input, Input::Unknown);
                self.substitute(script);
                self.input = input;
                Word::new(PIPE)
            }
            Expansion::Arithmetic(pieces) => {
                let expression = self.deeper(|it| it.joined(pieces)).unwrap_or_default();
                self.arithmetic(&expression);
                gap(NUMBER, false)
            }
            Expansion::Unsupported => {
                self.unknown(Unknown::unsupported(source));
                gap(UNKNOWN, true)
            }
        }
    }

    fn substitute(&mut self, script: &Result<Box<Script>, Unknown>) {
        match script {
            Ok(script) => drop(self.subshell(|it| it.deeper(|it| it.script(script)))),
            Err(unknown) => self.unknown(unknown.clone()),
        }
    }
}
