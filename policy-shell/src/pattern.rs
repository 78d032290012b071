//! The patterns after `runs`.

use brush_parser::ast;

use crate::glob::{self, ANY, HOME};
use crate::syntax::{self, Part, Piece};
use crate::table::{Given, Reading};
use crate::word::Word;
use crate::{Command, Unknown, braces, path};

/// Whether a command is one that a pattern describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Match {
    /// It is not.
    No,
    /// It is on some reading of what is not known.
    Maybe,
    /// It is.
    Yes,
}

/// A program, options with their values, and operands.
#[derive(Debug)]
pub struct Pattern(Command);

impl Pattern {
    /// Splits a pattern into words as a shell would.
    ///
    /// # Errors
    /// With what is wrong, as a clause.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        const NOT_SIMPLE: &str = "a pattern is one simple command, with no operator or redirection";
        const EXPANDS: &str = "a pattern cannot hold `$` or a backquote";
        if text.contains(['$', '`']) {
            return Err(EXPANDS);
        }
        // Most patterns are plain words, and a hook compiles a hundred of them for each call.
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b" -_./".contains(&byte);
        if text.bytes().all(is_plain) && (1..=path::LONGEST_PATH).contains(&text.trim().len()) {
            return Ok(Self(Command::new(text.split_whitespace().map(Word::new).collect())));
        }
        // After a word, an assignment or a reserved word is a word like any other.
        let line = format!(": {text} :");
        let script =
            syntax::parse(&line, 0).map_err(|_: Unknown| match text.contains(['\'', '"']) {
                true => "a pattern is one simple command, and its quotes must be closed",
                false => NOT_SIMPLE,
            })?;
        let [ast::CompoundList(items)] = &*script.program.complete_commands else {
            return Err(NOT_SIMPLE);
        };
        let [ast::CompoundListItem(list, _)] = &**items else { return Err(NOT_SIMPLE) };
        let ([ast::Command::Simple(command)], []) = (&*list.first.seq, &*list.additional) else {
            return Err(NOT_SIMPLE);
        };
        let words = command.suffix.iter().flat_map(|it| &it.0).map(|item| match item {
            ast::CommandPrefixOrSuffixItem::Word(word)
                if braces::expand(&word.value).is_ok_and(|words| words.len() > 1) =>
            {
                Err("braces in a pattern are not expanded; write a list of patterns")
            }
            ast::CommandPrefixOrSuffixItem::Word(word)
            | ast::CommandPrefixOrSuffixItem::AssignmentWord(_, word) => {
                pattern_word(script.parts(&word.value), &word.value).ok_or(NOT_SIMPLE)
            }
            _ => Err(NOT_SIMPLE),
        });
        let mut words = words.collect::<Result<Vec<_>, _>>()?;
        if words.pop().is_none_or(|last| last.text != ":") {
            return Err("a pattern cannot hold a comment, or end in a backslash");
        }
        match words.first() {
            Some(program) if program.text.contains('=') => {
                Err("a pattern starts with a program; a variable is an `env.set` step of its own")
            }
            Some(program) if !program.text.is_empty() => Ok(Self(Command::new(words))),
            _ => Err("a pattern needs a program"),
        }
    }

    /// What [`Command::program`] must be, unless the pattern's has a wildcard.
    pub fn program(&self) -> Option<&str> {
        self.0.program().filter(|program| glob::is_literal(program))
    }

    /// The least command that it matches, with `x` for each wildcard.
    pub fn example(&self) -> String {
        let words = self.0.words.iter().map(|it| Word::new(it.text.replace(ANY, "x")));
        Command::new(words.collect()).shown().to_owned()
    }

    /// Whether it surely matches every command that `other` surely matches.
    pub fn includes(&self, other: &Self) -> bool {
        other.0.words.starts_with(&self.0.words)
    }

    /// Whether a command that surely matches either cannot match the other at all.
    pub fn excludes(&self, other: &Self) -> bool {
        let subcommands = self.0.reading.subcommands.min(other.0.reading.subcommands);
        let differs = |((a, is_sure), (b, _)): ((&Word, bool), (&Word, bool))| {
            is_sure && !glob::overlap(&a.text, &b.text)
        };
        let is_plain =
            |it: &Self| it.0.reading.operands.iter().take(subcommands).all(|it| it.is_sure);
        self.program().zip(other.program()).is_some_and(|(a, b)| a != b)
            || (is_plain(other)
                && operands(&self.0).zip(operands(&other.0)).take(subcommands).any(differs))
    }

    /// Tests a command. `home` is what `~` stands for.
    pub fn test(&self, command: &Command, home: Option<&str>) -> Match {
        let Some(program) = command.program() else { return Match::Maybe };
        let (Some(wanted), Some(given)) = (self.0.words.first(), command.words.first()) else {
            return Match::No;
        };
        if !glob::covers(self.0.program().unwrap_or_default(), program) {
            return Match::No;
        }
        let test = Test { pattern: &self.0, command, home };
        let depth = |word: &str| word.matches('/').count();
        let spelt = test.at_home(&wanted.text);
        let is_spelt_so = glob::covers(&spelt, &given.text) && depth(&spelt) == depth(&given.text);
        if test.starts_so() || test.is_shown() {
            if is_spelt_so { Match::Yes } else { Match::Maybe }
        } else if test.could_be() {
            Match::Maybe
        } else {
            Match::No
        }
    }
}

fn pattern_word<'s>(parts: impl Iterator<Item = Part<'s>>, written: &str) -> Option<Word> {
    let mut text = String::new();
    for part in parts {
        match part {
            Part::Unquoted(unquoted) => text.extend(unquoted.chars().map(|it| match it {
                '*' => ANY,
                glob::BRACKET => '[',
                other => other,
            })),
            Part::Piece(Piece::Text(quoted)) => text.push_str(quoted),
            Part::Piece(Piece::Quoted(pieces)) => match &**pieces {
                [] => {}
                [Piece::Text(quoted)] => text.push_str(quoted),
                _ => return None,
            },
            Part::Piece(_) => return None,
        }
    }
    if written == "~" || written.starts_with("~/") {
        text.replace_range(..1, HOME.encode_utf8(&mut [0; 4]));
    }
    Some(Word::new(text))
}

struct Test<'t> {
    pattern: &'t Command,
    command: &'t Command,
    home: Option<&'t str>,
}

fn operands(command: &Command) -> impl Iterator<Item = (&Word, bool)> + Clone {
    command
        .reading
        .operands
        .iter()
        .filter_map(|it| Some((command.words.get(it.at + 1)?, it.is_sure)))
}

impl Test<'_> {
    fn at_home<'w>(&self, text: &'w str) -> std::borrow::Cow<'w, str> {
        match (text.strip_prefix(HOME), self.home) {
            (Some(rest), Some(home)) => [home, rest].concat().into(),
            _ => text.into(),
        }
    }

    fn is(&self, wanted: &Word, word: &Word) -> bool {
        !word.is_anything() && glob::covers(&self.at_home(&wanted.text), &word.text)
    }

    fn may_be(&self, wanted: &Word, word: &Word) -> bool {
        // `build/` and `./build` may name what `build` does.
        let tidy = |text: &str| {
            path::join(".", text).map_or_else(|| text.to_owned(), |it| it.replacen("./", "", 1))
        };
        let wanted = self.at_home(&wanted.text);
        let is_path = || wanted.contains('/') || word.text.contains('/');
        word.is_anything()
            || glob::overlap(&wanted, &word.text)
            || (is_path() && glob::overlap(&tidy(&wanted), &tidy(&word.text)))
    }

    fn starts_so(&self) -> bool {
        let mut words = self.command.words.iter().skip(1);
        let mut wanted = self.pattern.words.iter().skip(1).peekable();
        while let Some(next) = wanted.next() {
            let fits = |word: &&Word| {
                self.is(next, word)
                    && (!word.many || wanted.peek().is_none() || word.text == next.text)
            };
            if words.next().filter(fits).is_none() {
                return false;
            }
        }
        true
    }

    /// Whether the table shows that the command has the pattern's operands and options.
    fn is_shown(&self) -> bool {
        let mut given = operands(self.command);
        let has_operand =
            |(wanted, _)| given.next().is_some_and(|(it, is_sure)| is_sure && self.is(wanted, it));
        let has_option = |wanted: &Given| {
            self.command.reading.options.iter().any(|given| {
                let mut values = given.values.iter();
                let has_value = |wanted| values.next().is_some_and(|it| self.is(wanted, it));
                wanted.is_sure
                    && given.is_sure
                    && is_same(wanted, given)
                    && wanted.values.iter().all(has_value)
            })
        };
        operands(self.pattern).all(has_operand)
            && self.pattern.reading.options.iter().all(has_option)
    }

    fn could_be(&self) -> bool {
        let (wanted, given) = (operands(self.pattern), operands(self.command));
        let subcommands = self.pattern.reading.subcommands.min(self.command.reading.subcommands);
        let differs = |((wanted, is_wanted), (given, is_sure))| {
            is_wanted && is_sure && !self.may_be(wanted, given)
        };
        if wanted.clone().zip(given.clone()).take(subcommands).any(differs) {
            return false;
        }
        let reading = &self.command.reading;
        let doubtful = reading.options.iter().filter(|it| !it.is_sure).flat_map(|it| &it.values);
        let words = given.map(|(word, _)| word).chain(doubtful);
        let has_word = |wanted: &Word| words.clone().any(|word| self.may_be(wanted, word));
        let has_option = |wanted: &Given| self.may_have(wanted, reading, &has_word);
        // Letters that the table does not list are options, or from any of them on, a value.
        let has_options = |word: &[Given]| {
            let found = word.iter().take_while(|it| self.may_have_name(it, reading)).count();
            let is_split = word.len() > 1 && word.iter().all(|it| it.switch.is_none());
            let is_abbreviated = word.iter().all(|it| it.switch.is_some() && it.spelling.is_some());
            match (is_split, is_abbreviated) {
                (true, _) => found == word.len() || word.iter().take(found).any(has_option),
                (_, true) => word.iter().any(has_option),
                _ => word.iter().all(has_option),
            }
        };
        wanted.into_iter().all(|(wanted, _)| has_word(wanted))
            && self.pattern.reading.options.chunk_by(|a, b| a.at == b.at).all(has_options)
    }

    fn may_have(
        &self,
        wanted: &Given,
        reading: &Reading,
        has_word: &dyn Fn(&Word) -> bool,
    ) -> bool {
        let has_values = |given: &Given| match given.switch {
            Some(_) => {
                wanted.values.iter().zip(&given.values).all(|(wanted, it)| self.may_be(wanted, it))
            }
            None => wanted.values.iter().all(has_word),
        };
        reading.options.iter().any(|given| may_be_same(wanted, given) && has_values(given))
            || self.may_be_vague(wanted, reading)
    }

    fn may_have_name(&self, wanted: &Given, reading: &Reading) -> bool {
        reading.options.iter().any(|given| may_be_same(wanted, given))
            || self.may_be_vague(wanted, reading)
    }

    /// Whether a word with a gap could be the option.
    fn may_be_vague(&self, wanted: &Given, reading: &Reading) -> bool {
        let takes_value =
            wanted.switch.is_none_or(|it| !it.roles.is_empty()) && !wanted.values.is_empty();
        let mut words = reading.vague.iter().filter_map(|(at, _)| self.command.words.get(at + 1));
        words.any(|word| {
            let ends_in_letters =
                !word.text.rsplit(glob::is_gap).next().unwrap_or_default().contains(['.', '/']);
            word.is_anything() || ends_in_letters || takes_value
        })
    }
}

fn is_same(a: &Given, b: &Given) -> bool {
    a.switch.zip(b.switch).is_some_and(|(a, b)| a.spellings == b.spellings)
}

fn may_be_same(wanted: &Given, given: &Given) -> bool {
    fn spellings(option: &Given) -> impl Iterator<Item = &str> {
        option
            .switch
            .iter()
            .flat_map(|it| it.spellings.split(','))
            .chain(option.spelling.as_deref())
    }
    if wanted.spelling.is_none() && given.spelling.is_none() {
        return is_same(wanted, given);
    }
    let abbreviates = |short: &str, long: &str| short.starts_with("--") && long.starts_with(short);
    spellings(wanted).any(|a| spellings(given).any(|b| glob::covers(a, b) || abbreviates(b, a)))
}
