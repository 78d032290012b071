//! What a line is split into.

use std::fmt;
use std::sync::Arc;

use crate::table::Reading;
use crate::word::Word;
use crate::{glob, path};

/// One thing that a line does.
#[derive(Clone, Debug)]
pub struct Step {
    /// What it does.
    pub kind: Kind,
    /// The path, URL or name, with the gaps of [`glob`]. It is empty for a command.
    pub argument: String,
    /// Whether the program table does not say what the word is.
    pub is_guess: bool,
    /// The simple command that causes it.
    pub command: Arc<Command>,
    /// What is not known of its argument or its command.
    pub unknown: Option<Unknown>,
}

/// What a tool does by itself, with no line: `argument` is an absolute path or a URL, or for
/// [`Kind::Run`] an action. `None` is one that is not known.
pub fn tool_steps(kind: Kind, argument: Option<&str>) -> Vec<Step> {
    let argument = argument.filter(|it| glob::is_literal(it)).and_then(|text| match kind {
        Kind::Read | Kind::Write => path::join("/", text).filter(|_| text.starts_with('/')),
        _ => Some(text.to_owned()),
    });
    let unknown = argument.is_none().then_some(Unknown::line("the call does not say which"));
    let argument = argument.unwrap_or_else(|| glob::UNKNOWN.into());
    vec![Step { kind, argument, is_guess: false, command: Arc::default(), unknown }]
}

impl Step {
    /// The same step at the place to which a symbolic link takes it, if that is known.
    pub fn linked(&self, target: Option<&str>) -> Self {
        let unknown = || Unknown::text(&self.argument, "has links that cannot be followed");
        let unknown = target.is_none().then(unknown).or_else(|| self.unknown.clone());
        let argument = target.map_or_else(|| glob::UNKNOWN.into(), str::to_owned);
        Self { argument, unknown, ..self.clone() }
    }
}

/// The five kinds of step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// A simple command.
    Run,
    /// A file or directory is read.
    Read,
    /// A file or directory is written, made, moved or removed.
    Write,
    /// A URL or host is reached.
    Fetch,
    /// A variable is set.
    Set,
}

/// A simple command. Redirections and assignments have one with no words.
#[derive(Debug, Default)]
pub struct Command {
    pub(crate) words: Vec<Word>,
    pub(crate) reading: Reading,
    /// Where it may run. `None` if that is not known, or if the line gives it input.
    directories: Option<Vec<String>>,
    text: String,
    program: String,
    is_unknown: bool,
    has_unknown_word: bool,
}

impl Command {
    pub(crate) fn new(words: Vec<Word>) -> Self {
        let mut text = String::new();
        for word in &words {
            text.extend((!text.is_empty()).then_some(' '));
            word.write(&mut text);
        }
        let program = words.first().map_or_else(String::new, |it| program_of(&it.text));
        let has_unknown_word = !words.iter().all(Word::is_known);
        let reading = Reading::new(&program, words.get(1..).unwrap_or_default());
        Self { words, reading, text, program, has_unknown_word, ..Self::default() }
    }

    pub(crate) fn running_in(self, directories: Option<Vec<String>>) -> Self {
        Self { directories, ..self }
    }

    pub(crate) fn unknown() -> Self {
        Self { is_unknown: true, has_unknown_word: true, ..Self::default() }
    }

    /// Its words joined by single spaces, if all are known.
    pub fn text(&self) -> Option<&str> {
        (!self.has_unknown_word).then_some(&self.text)
    }

    /// The same, with what is not known as it was written.
    pub fn shown(&self) -> &str {
        &self.text
    }

    /// Its words and its directories, if nothing else in the line says what it does.
    pub fn identity(&self) -> Option<(Vec<&str>, &[String])> {
        let directories = self.directories.as_deref().filter(|_| !self.has_unknown_word)?;
        Some((self.words.iter().map(|word| &*word.text).collect(), directories))
    }

    /// The last component of its program, in lower case. `None` for an unknown command.
    pub fn program(&self) -> Option<&str> {
        (!self.is_unknown).then_some(&self.program)
    }
}

fn program_of(word: &str) -> String {
    word.rsplit('/').next().unwrap_or(word).to_lowercase()
}

/// A part of the line that could not be followed. It displays as a clause that quotes the line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unknown {
    word: Option<Arc<str>>,
    problem: &'static str,
}

impl Unknown {
    /// A problem of the whole line, as a clause.
    pub(crate) const fn line(problem: &'static str) -> Self {
        Self { word: None, problem }
    }

    pub(crate) fn text(text: &str, problem: &'static str) -> Self {
        Self { word: Some(excerpt(text).into()), problem }
    }

    pub(crate) fn word(word: &Word) -> Self {
        let word = word.source.clone().unwrap_or_else(|| word.shown().into());
        Self { word: Some(word), problem: "is not known" }
    }

    pub(crate) fn unsupported(text: &str) -> Self {
        Self::text(text, "is not understood")
    }

    pub(crate) const TOO_DEEP: Self = Self::line("the line nests deeper than 64 levels");
    pub(crate) const TOO_MUCH: Self =
        Self::line("the line has more than 10,000 steps, or expands too far");
}

impl fmt::Display for Unknown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.word.iter().try_for_each(|word| write!(f, "`{word}` "))?;
        f.write_str(self.problem)
    }
}

pub(crate) fn excerpt(text: &str) -> String {
    let start = text.get(..text.floor_char_boundary(60)).unwrap_or_default();
    let shown = if glob::is_literal(start) { start.to_owned() } else { glob::show(start) };
    if start.len() < text.len() { shown + "…" } else { shown }
}
