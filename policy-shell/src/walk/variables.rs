//! Variables: which are known, and what setting one does.

use std::sync::Arc;

use super::{NO_COMMAND, Walker};
use crate::glob::{self, NUMBER, UNKNOWN};
use crate::syntax::{Expansion, Part, Piece, Script};
use crate::word::{Word, is_digits, is_name};
use crate::{Command, Kind, Unknown};

/// Setting one of these changes how bash reads later words, or has it evaluate the value.
const STEERING: [&str; 16] = [
    "IFS",
    "GLOBIGNORE",
    "PS0",
    "PS1",
    "PS2",
    "PS4",
    "PROMPT_COMMAND",
    "BASH_ENV",
    "BASHOPTS",
    "SHELLOPTS",
    "BASH_CMDS",
    "BASH_ALIASES",
    "RANDOM",
    "SRANDOM",
    "HISTCMD",
    "OPTIND",
];

impl Walker<'_> {
    /// Whether the line leaves the variable alone, as far as has been seen.
    pub(super) fn trusts(&mut self, name: &str) -> bool {
        if !self.trusted.contains(name) {
            self.trusted.insert(name.to_owned());
        }
        !self.facts.assigned.contains(name)
    }

    pub(super) fn home(&mut self) -> Word {
        self.variable("HOME", &"~".into())
    }

    /// `source` is how it was written.
    pub(super) fn variable(&mut self, name: &str, source: &Arc<str>) -> Word {
        let bound = self
            .bound
            .iter()
            .rfind(|(it, _)| it == name)
            .map(|(_, value)| value.part(&*value.text));
        let value = match name {
            "?" | "#" | "$" | "!" | "RANDOM" => Some(Word::new(NUMBER)),
            "HOME" if !self.is_foreign => self
                .directories
                .home
                .filter(|it| it.starts_with('/') && glob::is_literal(it))
                .map(Word::new),
            "PWD" => self.places.only().map(Word::new),
            _ => bound,
        };
        let mut value = value
            .filter(|_| self.trusts(name))
            .unwrap_or_else(|| Word { many: name == "@", ..Word::new(UNKNOWN) });
        value.source = (!value.is_known()).then(|| Arc::clone(source));
        value
    }

    /// Walks with a loop's variable at one value.
    pub(super) fn with_bound<T>(
        &mut self,
        name: Option<String>,
        value: Word,
        walk: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let Some(name) = name else { return walk(self) };
        self.set(&name, false, &NO_COMMAND);
        let is_plain =
            name.bytes().any(|it| it.is_ascii_lowercase()) || name.len() == 1 && name != "_";
        if !is_plain || self.is_deferred || self.bound.iter().any(|(it, _)| *it == name) {
            self.facts.assigned.insert(name.clone());
        }
        self.bound.push((name, value));
        let result = walk(self);
        self.bound.pop();
        result
    }

    /// The variable that a word names. Bash evaluates a subscript, and so may run what is in it.
    pub(super) fn plain_name<'w>(&mut self, word: &'w Word) -> Option<&'w str> {
        let (name, subscript) = word.text.split_once('[').unwrap_or((&word.text, "0]"));
        if is_name(name) && subscript.strip_suffix(']').is_some_and(|it| is_digits(it) || it == "@")
        {
            self.facts.has_arrays |= name.len() < word.text.len();
            return Some(name);
        }
        self.unknown(Unknown::text(&word.shown(), "is not known to be a plain variable's name"));
        None
    }

    pub(super) fn assign(&mut self, name: &Word, is_exported: bool, command: &Arc<Command>) {
        if let Some(name) = self.plain_name(name) {
            self.facts.assigned.insert(name.to_owned());
            self.set(name, is_exported, command);
        }
    }

    fn set(&mut self, name: &str, is_exported: bool, command: &Arc<Command>) {
        if is_exported
            && !self.facts.exported.contains(name)
            && name.bytes().any(|it| it.is_ascii_lowercase())
        {
            self.facts.exported.insert(name.to_owned());
        }
        let is_local = name == "_"
            || (name.bytes().any(|it| it.is_ascii_lowercase()) && !name.ends_with("_proxy"));
        if is_exported || !is_local || self.facts.exports_all || self.facts.exported.contains(name)
        {
            self.push(Kind::Set, name.to_owned(), command, None);
        }
        if STEERING.contains(&name) {
            self.unknown(Unknown::text(name, "changes how bash reads or runs the rest"));
        }
    }

    /// An operand of `export`, `declare` or `env`.
    pub(super) fn declare(&mut self, word: &Word, is_exported: bool, command: &Arc<Command>) {
        let (name, value) = word.text.split_once('=').unwrap_or((&word.text, ""));
        // For an array, `declare` reads a quoted `(…)` as words, and expands them.
        let may_be_list =
            value.starts_with('(') || (value.starts_with(glob::is_gap) && self.facts.has_arrays);
        if word.is_anything() || (may_be_list && command.program() != Some("env")) {
            self.unknown(Unknown::text(&word.shown(), "may set any variable, or run something"));
        }
        self.assign(&word.part(name.trim_end_matches('+')), is_exported, command);
    }

    /// Bash evaluates the value of each variable in arithmetic, and that may run a command.
    pub(super) fn arithmetic(&mut self, expression: &Word) {
        let in_word = |it: char| it.is_ascii_alphanumeric() || it == '_' || it == '#';
        let is_sign = |it: char| {
            it == NUMBER || it.is_ascii_whitespace() || "+-*/%<>=!&|^~?:,;()".contains(it)
        };
        let assigns = ["++", "--", "="].iter().any(|it| expression.text.contains(it));
        let mut names = expression.text.split(is_sign).filter(|it| !it.is_empty());
        let is_plain = names.all(|name| {
            if !is_name(name) {
                return name.starts_with(|it: char| it.is_ascii_digit())
                    && name.chars().all(in_word);
            }
            let value = self.variable(name, &name.into());
            if assigns && value.literal().is_some() {
                self.facts.assigned.insert(name.to_owned());
            }
            is_digits(&value.text) || value.text.chars().eq([NUMBER])
        });
        let is_glued =
            expression.text.split(NUMBER).rev().skip(1).any(|before| before.ends_with(in_word))
                || expression.text.split(NUMBER).skip(1).any(|after| after.starts_with(in_word));
        if !is_plain || is_glued {
            self.unknown(Unknown::text(
                &expression.shown(),
                "is arithmetic that is not known to be plain",
            ));
        }
    }

    /// What stands in `((…))`.
    pub(super) fn arithmetic_command(&mut self, script: &Script, written: &str) {
        let is_arithmetic =
            |it| matches!(it, Part::Piece(Piece::Expansion(Expansion::Arithmetic(_), _)));
        if !script.parts(written).all(is_arithmetic) {
            self.unknown(Unknown::unsupported("(("));
        }
        self.value(script, written);
    }

    /// The `i` of `for ((i = 0; …))`.
    pub(super) fn counter(&self, script: &Script, header: &str) -> Option<String> {
        let Part::Piece(Piece::Expansion(Expansion::Arithmetic(pieces), _)) =
            script.parts(header).next()?
        else {
            return None;
        };
        let Piece::Text(text) = pieces.first()? else { return None };
        let (name, value) = text.split_once(';')?.0.split_once('=')?;
        (is_name(name.trim()) && is_digits(value.trim())).then(|| name.trim().to_owned())
    }
}
