//! A command's words, sorted into options and operands.

use super::{Entry, Role, Style, Switch};
use crate::glob;
use crate::word::{Word, is_digits};

#[derive(Debug, Default)]
pub(crate) struct Reading {
    /// The entry of the program or of its last subcommand, if the table has it.
    pub(crate) entry: Option<&'static Entry>,
    /// The name under which that entry was looked up, such as `git/push`.
    pub(crate) name: String,
    pub(crate) options: Vec<Given>,
    /// The subcommands come first.
    pub(crate) operands: Vec<Argument>,
    pub(crate) subcommands: usize,
    /// Each word that may be any option, with the entry whose option it would be.
    pub(crate) vague: Vec<(usize, Option<&'static Entry>)>,
    /// The first option that a strict entry does not list.
    pub(crate) unlisted: Option<usize>,
}

/// An option as a command gives it.
#[derive(Debug)]
pub(crate) struct Given {
    /// The word's place after the program.
    pub(crate) at: usize,
    pub(crate) switch: Option<&'static Switch>,
    /// How an option that is not listed, or is abbreviated, is spelt.
    pub(crate) spelling: Option<String>,
    pub(crate) values: Vec<Word>,
    /// False if it may be another option, or another's value.
    pub(crate) is_sure: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Argument {
    pub(crate) at: usize,
    /// Whether it surely is an operand, and in this place among them.
    pub(crate) is_sure: bool,
}

struct Reader<'w> {
    words: &'w [Word],
    next: usize,
    reading: Reading,
    options_ended: bool,
    /// The last word may be an option that takes this one.
    may_be_value: bool,
    /// An earlier word may have been `--`.
    may_have_ended: bool,
    /// An earlier word may or may not have been an operand.
    has_shifted: bool,
}

impl Reading {
    pub(crate) fn new(program: &str, words: &[Word]) -> Self {
        let (name, entry) = super::program(program).unzip();
        let mut reader = Reader {
            words,
            next: 0,
            reading: Self { entry, name: name.unwrap_or_default().to_owned(), ..Self::default() },
            options_ended: entry.is_some_and(|it| it.is(Style::Plain)),
            may_be_value: false,
            may_have_ended: false,
            has_shifted: entry.is_none(),
        };
        while let Some(word) = words.get(reader.next) {
            reader.next += 1;
            reader.read(reader.next - 1, word);
        }
        reader.reading
    }

    pub(crate) fn is(&self, style: Style) -> bool {
        self.entry.is_some_and(|entry| entry.is(style))
    }

    /// The uses of the option with this name.
    pub(crate) fn given(&self, name: &str) -> impl Iterator<Item = &Given> + Clone {
        self.options.iter().filter(move |given| given.switch.is_some_and(|it| it.name() == name))
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.given(name).next().is_some()
    }
}

impl Reader<'_> {
    fn is(&self, style: Style) -> bool {
        self.reading.is(style)
    }

    fn read(&mut self, at: usize, word: &Word) {
        let (text, may_be_value) = (word.text.as_str(), std::mem::take(&mut self.may_be_value));
        let is_sure = !may_be_value && !self.may_have_ended && self.reading.entry.is_some();
        let has_sign = text.starts_with('-') || (text.starts_with('+') && self.is(Style::Plus));
        let listed = self.reading.entry.and_then(|entry| entry.option(text));
        if self.options_ended {
            self.operand(at, word, false);
        } else if text == "--" {
            self.options_ended = !may_be_value && !self.is(Style::Forwards);
            self.may_have_ended |= may_be_value;
        } else if let Some(switch) = listed {
            self.option(at, switch, None, is_sure);
        } else if at == 0 && self.is(Style::Bundled) && !has_sign && word.literal().is_some() {
            text.chars().for_each(|letter| match self.short(letter) {
                Some(switch) => self.option(at, switch, None, true),
                None => self.unlisted(at, format!("-{letter}"), None),
            });
        } else if text.len() > 1 && has_sign {
            if text.starts_with("--") || self.is(Style::Words) {
                self.long(at, word, is_sure);
            } else {
                self.bundle(at, word, is_sure);
            }
            if word.is_anything() {
                self.vague(at);
                self.operand(at, word, true);
            }
        } else if let Some((switch, value)) = self.keyword(text) {
            self.option(at, switch, Some(word.part(value)), is_sure);
        } else {
            if word.may_start_with_dash() {
                self.vague(at);
            }
            self.operand(at, word, may_be_value || word.may_start_with_dash());
        }
    }

    /// An option such as `dd`'s `of=FILE` or `cargo`'s `+nightly`.
    fn keyword<'t>(&self, text: &'t str) -> Option<(&'static Switch, &'t str)> {
        let (key, value) = text.strip_prefix('+').map(|it| ("+", it)).or(text.split_once('='))?;
        Some((self.reading.entry?.option(key).filter(|it| it.is_attached)?, value))
    }

    fn short(&self, letter: char) -> Option<&'static Switch> {
        self.reading.entry?.option(&format!("-{letter}"))
    }

    fn vague(&mut self, at: usize) {
        self.reading.vague.push((at, self.reading.entry));
        let may_end =
            self.words.get(at).is_some_and(|it| it.is_anything() || glob::overlap(&it.text, "--"));
        self.may_have_ended |= may_end;
        (self.may_be_value, self.has_shifted) = (may_end, true);
    }

    fn operand(&mut self, at: usize, word: &Word, is_doubtful: bool) {
        let is_first = self.reading.operands.len() == self.reading.subcommands;
        self.has_shifted |= is_doubtful;
        self.reading.operands.push(Argument { at, is_sure: !self.has_shifted });
        self.has_shifted |= word.many;
        let first = self.reading.entry.and_then(|entry| entry.operands.first());
        if is_first && first.is_some_and(|it| it.roles == [Role::Subcommand]) {
            self.reading.subcommands += 1;
            self.enter(word);
        } else if self.is(Style::Ordered) && !is_doubtful {
            self.options_ended = true;
        }
    }

    fn enter(&mut self, subcommand: &Word) {
        self.reading.name.extend(["/", &subcommand.text]);
        self.reading.entry = super::entry(&self.reading.name);
        self.options_ended = self.is(Style::Plain);
        self.has_shifted |= self.reading.entry.is_none();
    }

    fn long(&mut self, at: usize, word: &Word, is_sure: bool) {
        let (name, value) = match word.text.split_once('=') {
            Some((name, value)) => (name, Some(word.part(value))),
            None => (word.text.as_str(), None),
        };
        if name.contains(|it| glob::is_gap(it) && it != glob::ANY) {
            return self.vague(at);
        }
        let entry = self.reading.entry;
        if let Some(switch) = entry.and_then(|entry| entry.option(name)) {
            return self.option(at, switch, value, is_sure);
        }
        let longer = entry
            .filter(|it| !it.is(Style::Words) && name.len() > 2)
            .map(|it| it.abbreviated(name));
        let mut longer = longer.into_iter().flatten().peekable();
        if longer.peek().is_none() {
            return self.unlisted(at, name.to_owned(), value);
        }
        let (start, mut may_be_value) = (self.next, false);
        for switch in longer {
            self.option(at, switch, value.clone(), false);
            may_be_value |= std::mem::replace(&mut self.next, start) > start;
            self.reading
                .options
                .last_mut()
                .into_iter()
                .for_each(|it| it.spelling = Some(name.to_owned()));
        }
        // It may also be an option that is not listed, so the next word is read again.
        self.may_be_value = may_be_value || value.is_none();
        if may_be_value && self.is(Style::Strict) {
            self.reading.unlisted.get_or_insert(at);
        }
    }

    fn bundle(&mut self, at: usize, word: &Word, mut is_sure: bool) {
        let mut letters = word.text.chars();
        letters.next();
        while let Some(letter) = letters.next() {
            let rest = letters.as_str();
            let value = || (!rest.is_empty()).then(|| word.part(rest));
            match self.short(letter) {
                _ if glob::is_gap(letter) && !matches!(letter, glob::ANY | glob::NUMBER) => {
                    return self.vague(at);
                }
                Some(switch) if switch.roles.is_empty() => self.option(at, switch, None, is_sure),
                Some(switch) => return self.option(at, switch, value(), is_sure),
                // Programs have few options, so this far on it is a value.
                None if word.text.len() - rest.len() > 64 => return self.vague(at),
                None => {
                    self.unlisted(at, format!("-{letter}"), value());
                    is_sure &= letter.is_ascii_digit();
                }
            }
        }
    }

    fn unlisted(&mut self, at: usize, spelling: String, value: Option<Word>) {
        if !is_harmless(&spelling) || self.reading.entry.is_none() {
            self.may_be_value = value.is_none();
            if self.is(Style::Strict) {
                self.reading.unlisted.get_or_insert(at);
            }
        }
        let (spelling, values) = (Some(spelling), Vec::from_iter(value));
        self.reading.options.push(Given { at, switch: None, spelling, values, is_sure: false });
    }

    fn option(&mut self, at: usize, switch: &'static Switch, value: Option<Word>, is_sure: bool) {
        let mut values = Vec::from_iter(value);
        if switch.roles == [Role::Command] {
            values = self.command();
        }
        while !switch.is_attached
            && values.len() < switch.roles.len()
            && let Some(word) = self.words.get(self.next)
        {
            values.push(word.clone());
            // Read it again if it is several words, or if this is no option and it may be one.
            if word.many || (!is_sure && (word.text.starts_with('-') || word.may_start_with_dash()))
            {
                self.may_be_value = true;
                break;
            }
            self.has_shifted |= !is_sure;
            self.next += 1;
        }
        let stops = self.reading.entry.is_some_and(|entry| entry.stops.contains(&switch.name()));
        self.options_ended |= stops && is_sure;
        if let ([Role::Subcommand], [name]) = (&*switch.roles, &*values) {
            self.enter(name);
        }
        self.reading.options.push(Given {
            at,
            switch: Some(switch),
            spelling: None,
            values,
            is_sure,
        });
    }

    /// The words of `find -exec`, up to `;` or `{} +`.
    fn command(&mut self) -> Vec<Word> {
        let mut words = Vec::<Word>::new();
        while let Some(word) = self.words.get(self.next) {
            self.next += 1;
            let after_braces = words.last().is_some_and(|it| it.text.contains("{}"));
            if word.text == ";" || (word.text == "+" && after_braces) {
                break;
            }
            if word.is_anything()
                || [";", "+"]
                    .iter()
                    .any(|end| word.literal().is_none() && glob::overlap(&word.text, end))
            {
                self.vague(self.next - 1);
            }
            words.push(word.clone());
        }
        words
    }
}

impl Given {
    /// Whether every program reads it in the same way.
    pub(crate) fn is_harmless(&self) -> bool {
        self.spelling.as_deref().is_some_and(is_harmless)
    }
}

fn is_harmless(spelling: &str) -> bool {
    is_digits(spelling.trim_start_matches('-')) || matches!(spelling, "--help" | "--version")
}
