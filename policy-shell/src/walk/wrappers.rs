//! Programs and builtins that run other commands, or steer the shell.

use std::sync::Arc;

use super::places::{Outcome, Places};
use super::program::Use;
use super::{Input, Walker};
use crate::table::{Role, Style};
use crate::word::Word;
use crate::{Command, Kind, Unknown, glob, path, syntax};

/// The options of `test` whose operand is a file.
const FILE_TESTS: &str = "abcdefghkprsuwxGLNOS";

impl Walker<'_> {
    /// `uses` are the words that are run. `None` if the line stays where it was.
    pub(super) fn wrapped(
        &mut self,
        command: &Arc<Command>,
        operands: &[&Word],
        uses: Vec<Use>,
    ) -> Option<Outcome> {
        let reading = &command.reading;
        // Only a bare name is the builtin: `/bin/cd` moves nothing.
        let is_builtin =
            command.words.first().is_some_and(|it| Some(&*it.text) == command.program());
        let is_style = |style| reading.is(style) && is_builtin;
        self.facts.exports_all |=
            reading.is(Style::Plus) && reading.has("-a") && reading.is(Style::Ordered);
        self.facts.has_arrays |= is_builtin
            && matches!(command.program(), Some("mapfile" | "readarray"))
            || (reading.has("-a") && reading.is(Style::Builtin));
        if [Style::Cd, Style::Pushd, Style::Popd].into_iter().any(is_style) {
            return Some(self.change_directory(command, operands));
        }
        if is_style(Style::Exit)
            && command.words.len() <= 2
            && operands.iter().all(|it| !it.many && it.text != "--help")
        {
            return Some(Outcome::default());
        }
        if reading.is(Style::Test) {
            self.test_builtin(command, operands);
        }
        let is_foreign = self.is_foreign;
        self.is_foreign |= reading.is(Style::Foreign)
            || (reading.is(Style::Assigns) && !reading.options.is_empty());
        let outcome = self.run_uses(command, operands, uses);
        self.is_foreign = is_foreign;
        // The builtin may do nothing, as `command -v cd` does.
        let mut outcome = outcome.filter(|_| is_style(Style::Builtin))?;
        outcome.success.add(&self.places);
        outcome.failure = outcome.clone().either();
        Some(outcome)
    }

    fn run_uses(
        &mut self,
        command: &Arc<Command>,
        operands: &[&Word],
        uses: Vec<Use>,
    ) -> Option<Outcome> {
        let (reading, before) = (&command.reading, self.places.clone());
        let (mut words, mut outcome) = (Vec::new(), None);
        if reading.is(Style::Eval) {
            let texts: Vec<_> = operands.iter().map(|it| &*it.text).collect();
            let line = Word {
                source: operands.iter().find_map(|it| it.source.clone()),
                ..Word::new(texts.join(" "))
            };
            if reading.is(Style::Builtin) {
                outcome = self.line(&line);
            } else {
                self.child_shell(&line, command);
            }
        } else if reading.is(Style::Trap) {
            let action =
                operands.first().filter(|it| it.text != "-" && (operands.len() > 1 || it.many));
            action.into_iter().for_each(|action| drop(self.deferred(|it| drop(it.line(action)))));
        } else {
            let is_asked = reading.options.iter().any(|it| it.is_harmless());
            if reading.is(Style::Shell) && !is_asked && uses.is_empty() {
                self.script_from_input(command);
            }
            for (role, word) in uses {
                match role {
                    Role::Command
                        if words.is_empty()
                            && reading.is(Style::Assigns)
                            && word.text.contains('=') =>
                    {
                        self.declare(&word, true, command);
                    }
                    Role::Command => words.push(word),
                    Role::Script => self.script_file(&word, command),
                    _ => self.apply(role, &word, command),
                }
            }
        }
        if reading.is(Style::Xargs) {
            self.xargs(command, words);
        } else if !words.is_empty() {
            let first = command.words.len() - words.len();
            command
                .words
                .iter()
                .take(first)
                .filter(|it| it.many)
                .for_each(|it| self.cannot_follow(it));
            outcome = self.deeper(|it| it.program(words));
        }
        self.places = before;
        outcome
    }

    /// Reads a word as a line of this shell.
    fn line(&mut self, word: &Word) -> Option<Outcome> {
        let Some(text) = word.literal() else {
            self.unknown(Unknown::word(word));
            return None;
        };
        self.spend(4 * text.len()).then_some(())?;
        if self.is_posix
            && let Some(form) = bash_only(text)
        {
            self.unknown(Unknown::text(form, "means something else where `sh` is not bash"));
        }
        let input = self.share_input();
        let walked =
            self.deeper(|it| syntax::parse(text, it.depth).map(|script| it.script(&script)));
        self.input = input;
        walked?.map_err(|unknown| self.unknown(unknown)).ok()
    }

    /// Reads a word as the line of a new shell.
    pub(super) fn child_shell(&mut self, word: &Word, command: &Command) {
        let bound = std::mem::take(&mut self.bound);
        let is_posix = !matches!(command.program(), Some("bash" | "zsh"));
        let was_posix = std::mem::replace(&mut self.is_posix, is_posix);
        self.subshell(|it| it.line(word));
        (self.bound, self.is_posix) = (bound, was_posix);
    }

    fn script_file(&mut self, word: &Word, command: &Arc<Command>) {
        let paths = self.paths(word);
        let is_stream = |path: &String| {
            path::descriptor(path).is_some()
                || ["/dev/", "/proc/"].iter().any(|it| path.starts_with(it))
        };
        if word.text == "-" || paths == [Some("/dev/stdin".to_owned())] {
            self.script_from_input(command);
        } else if paths.iter().any(|it| {
            it.as_ref().is_none_or(|it| {
                is_stream(it)
                    || it.starts_with('/')
                        && it.split('/').nth(1).is_some_and(|it| !glob::is_literal(it))
            })
        }) {
            self.cannot_follow(word);
        }
        self.apply(Role::Read, word, command);
    }

    fn script_from_input(&mut self, command: &Command) {
        match std::mem::replace(&mut self.input, Input::Script) {
            Input::Text(text) if !command.reading.is(Style::Builtin) => {
                self.child_shell(&text, command);
                self.input = Input::Unknown;
            }
            Input::File => self.input = Input::File,
            input => {
                self.input = input;
                self.unknown(Unknown::text(command.shown(), "runs text that is not known"));
            }
        }
    }

    fn xargs(&mut self, command: &Command, mut words: Vec<Word>) {
        let reading = &command.reading;
        if words.is_empty() {
            words.push(Word::new("echo"));
        }
        let splits_otherwise = ["-a", "-d"].iter().any(|it| reading.has(it));
        let is_split =
            |it: &Word| !reading.has("-0") && it.text.contains([' ', '\t', '\n', '\'', '"', '\\']);
        let items = match std::mem::take(&mut self.input) {
            Input::Found(paths) if !splits_otherwise && !paths.iter().any(is_split) => paths,
            _ => vec![Word::unknown("the input of xargs", true)],
        };
        let placeholders = reading
            .options
            .iter()
            .filter(|it| it.switch.is_some_and(|it| it.roles == [Role::Placeholder]));
        let placeholder = placeholders
            .map(|it| it.values.first().cloned().unwrap_or_else(|| Word::new("{}")))
            .next_back();
        match placeholder {
            Some(word) if word.literal().is_none_or(str::is_empty) => self.cannot_follow(&word),
            Some(word) => {
                self.run_for_each(&words, &word.text, &items, false);
                // Any of these may cancel the placeholder.
                if ["-L", "-l", "-n"].iter().any(|it| reading.has(it)) {
                    self.cannot_follow(&word);
                }
            }
            None => {
                words.extend(items);
                self.subshell(|it| it.deeper(|it| it.program(words)));
            }
        }
    }

    /// Runs a command once for each item, with the item in the place of `placeholder`.
    pub(super) fn run_for_each(
        &mut self,
        words: &[Word],
        placeholder: &str,
        items: &[Word],
        many: bool,
    ) {
        for item in items {
            let length = |it: &Word| it.text.matches(placeholder).count() * item.text.len();
            if !self.spend(words.iter().map(length).sum()) {
                return;
            }
            let filled = words.iter().map(|word| match word.text.contains(placeholder) {
                // How far up this leads depends on how deep the item lies.
                true if word.text.contains("..") => Word::unknown(&word.shown(), many),
                true => Word {
                    text: word.text.replace(placeholder, &item.text),
                    many: word.many || many,
                    source: word.source.clone().or_else(|| item.source.clone()),
                },
                false => word.clone(),
            });
            self.subshell(|it| it.deeper(|it| it.program(filled.collect())));
        }
    }

    /// For a command that runs in a directory that is not known.
    pub(super) fn elsewhere(&mut self, walk: impl FnOnce(&mut Self)) {
        self.subshell(|it| {
            it.places = Places::at(None);
            walk(it);
        });
    }

    /// `test` and `[`.
    fn test_builtin(&mut self, command: &Arc<Command>, operands: &[&Word]) {
        operands.iter().filter(|it| it.is_anything()).for_each(|it| self.cannot_follow(it));
        for (at, &word) in operands.iter().enumerate() {
            let beside =
                |at: Option<usize>| at.and_then(|at| operands.get(at)).map_or("", |it| &it.text);
            let (before, after) = (beside(at.checked_sub(1)), beside(Some(at + 1)));
            let is_file_test = before.len() == 2
                && before.strip_prefix('-').is_some_and(|it| FILE_TESTS.contains(it))
                && (at == 1 || before != "-a");
            if is_file_test || [before, after].iter().any(|it| matches!(*it, "-nt" | "-ot" | "-ef"))
            {
                self.file(Kind::Read, word, false, command);
            }
            let may_be_name =
                glob::overlap(before, "-v") || (word.many && word.may_start_with_dash());
            if may_be_name && word.literal().is_none_or(|it| it.contains('[')) {
                self.plain_name(word);
            }
        }
    }
}

/// A form of bash's that dash accepts too, and reads as other commands.
fn bash_only(line: &str) -> Option<&'static str> {
    let line = line.replace("\\\n", "").replace("$((", "").replace("[[:", "");
    ["[[", "((", "$'", "&>"].into_iter().find(|form| line.contains(form))
}
