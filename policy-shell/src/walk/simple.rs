//! A simple command's assignments, words and redirections.

use brush_parser::ast::{
    self, CommandPrefixOrSuffixItem as Item, IoFileRedirectKind as Direction,
    IoFileRedirectTarget as Target, IoRedirect,
};

use super::expansion::PIPE;
use super::places::Outcome;
use super::{Input, NO_COMMAND, Walker};
use crate::syntax::Script;
use crate::table::Role;
use crate::word::{Word, is_digits};
use crate::{Kind, Unknown, path};

/// Bash does not split an assignment that is an argument of one of these.
const DECLARING: [&str; 5] = ["export", "declare", "typeset", "local", "readonly"];

impl Walker<'_> {
    pub(super) fn simple(&mut self, script: &Script, command: &ast::SimpleCommand) -> Outcome {
        let name = command.word_or_name.as_ref().map(|it| it.value.as_str());
        let prefix = command.prefix.iter().flat_map(|it| &it.0).map(|it| (it, true));
        let items = prefix.chain(command.suffix.iter().flat_map(|it| &it.0).map(|it| (it, false)));
        let (mut words, mut input, mut is_redirected) = (Vec::with_capacity(8), None, false);
        name.iter().for_each(|name| self.words(script, name, &mut words));
        for (item, is_prefix) in items.clone() {
            match item {
                Item::IoRedirect(_) => {}
                Item::ProcessSubstitution(..) => self.unknown(Unknown::unsupported("< (")),
                Item::AssignmentWord(assignment, _) if is_prefix => {
                    let variable = self.assignment(script, assignment);
                    // This one lasts only while `read` splits its input.
                    if variable.text == "IFS" && name == Some("read") {
                        self.push(Kind::Set, variable.text, &NO_COMMAND, None);
                    } else {
                        self.assign(&variable, name.is_some(), &NO_COMMAND);
                    }
                }
                Item::AssignmentWord(
                    assignment @ ast::Assignment { value: ast::AssignmentValue::Array(_), .. },
                    _,
                ) => {
                    if !name.is_some_and(|it| DECLARING.contains(&it)) {
                        self.unknown(Unknown::unsupported("=("));
                    }
                    words.push(self.assignment(script, assignment));
                }
                Item::AssignmentWord(_, word)
                    if name.is_some_and(|it| DECLARING.contains(&it))
                        && !word.value.contains('{') =>
                {
                    words.push(self.value(script, &word.value));
                }
                Item::Word(word) | Item::AssignmentWord(_, word) => {
                    self.words(script, &word.value, &mut words)
                }
            }
        }
        let start = self.steps.len();
        for (item, _) in items.clone() {
            if let Item::IoRedirect(redirect) = item {
                input = self.redirect(script, redirect).or(input);
                is_redirected = true;
            }
        }
        let (redirections, before) = (self.steps.len() - start, self.places.clone());
        let outer = input.map(|input| std::mem::replace(&mut self.input, input));
        let prints_paths = name == Some("find")
            && items
                .clone()
                .all(|(item, _)| !matches!(item, Item::IoRedirect(it) if !is_of_errors(it)))
            && words.iter().all(|word| !word.text.contains(PIPE));
        let mut outcome = self.program(words);
        if !prints_paths {
            self.output = Input::Unknown;
        }
        if let Some(outer) = outer {
            self.input = outer;
        }
        // A reader looks for the command before its redirections.
        self.steps.get_mut(start..).into_iter().for_each(|steps| steps.rotate_left(redirections));
        if is_redirected {
            outcome.failure.add(&before);
        }
        outcome
    }

    /// Expands the value, and gives the name.
    fn assignment(&mut self, script: &Script, assignment: &ast::Assignment) -> Word {
        match &assignment.value {
            ast::AssignmentValue::Scalar(value) => drop(self.value(script, &value.value)),
            ast::AssignmentValue::Array(items) => {
                self.facts.has_arrays = true;
                for (key, item) in items {
                    if key.as_ref().map_or(item.value.starts_with('['), |it| !is_digits(&it.value))
                    {
                        self.unknown(Unknown::line(
                            "an array's subscript is not known to be plain",
                        ));
                    }
                    self.words(script, &item.value, &mut Vec::new());
                }
            }
        }
        match &assignment.name {
            ast::AssignmentName::VariableName(name) => Word::new(name),
            ast::AssignmentName::ArrayElementName(name, at) => {
                self.value(script, &format!("{name}[{at}]"))
            }
        }
    }

    /// Adds a redirection's steps. If it may be of standard input, gives what that now is.
    pub(super) fn redirect(&mut self, script: &Script, redirect: &IoRedirect) -> Option<Input> {
        let (descriptor, direction, word) = match redirect {
            IoRedirect::HereString(descriptor, word) => {
                let text = self.value(script, &word.value);
                return (descriptor.unwrap_or(0) == 0).then_some(Input::Text(text));
            }
            IoRedirect::OutputAndError(word, _) => (Some(1), &Direction::Write, word),
            IoRedirect::File(at, direction, Target::Filename(word) | Target::Duplicate(word)) => {
                (*at, direction, word)
            }
            IoRedirect::File(_, _, Target::Fd(_)) => return None,
            IoRedirect::File(_, _, Target::ProcessSubstitution(..))
            | IoRedirect::HereDocument(..) => {
                self.unknown(Unknown::unsupported("< ("));
                return None;
            }
        };
        let reads = matches!(
            direction,
            Direction::Read | Direction::ReadAndWrite | Direction::DuplicateInput
        );
        let duplicates =
            matches!(direction, Direction::DuplicateInput | Direction::DuplicateOutput);
        let descriptor = descriptor.unwrap_or(if reads { 0 } else { 1 });
        let (mut words, start) = (Vec::new(), self.steps.len());
        self.words(script, &word.value, &mut words);
        for word in &words {
            let number = word.text.trim_end_matches('-');
            if duplicates && (is_digits(number) || word.text == "-") {
                self.facts.holds_files |= number.parse() == Ok(0) || reads;
            } else if matches!(direction, Direction::DuplicateOutput)
                && word.text.contains(['$', '`', '\\', '\'', '"', '~', '('])
            {
                self.unknown(Unknown::text(&word.shown(), "is expanded twice after `>&`"));
            } else if matches!(direction, Direction::DuplicateOutput) && word.literal().is_none() {
                self.unknown(Unknown::word(word));
            } else if let Some(url) = path::socket(&word.text) {
                self.fetch(&word.part(url), &NO_COMMAND);
            } else {
                self.facts.holds_files |= reads && descriptor != 0;
                let is_reopened = self.facts.reopens && self.facts.holds_files;
                if reads {
                    self.file(Kind::Read, word, false, &NO_COMMAND);
                }
                if !matches!(direction, Direction::Read | Direction::DuplicateInput) || is_reopened
                {
                    self.apply(Role::Write, word, &NO_COMMAND);
                }
            }
        }
        let is_file = |it: &crate::Step| {
            it.kind == Kind::Read && it.unknown.is_none() && !it.argument.starts_with("/dev/")
        };
        let opens_file = !duplicates
            && !word.value.contains(crate::glob::is_gap)
            && self.steps.get(start).is_some_and(is_file);
        (descriptor == 0).then_some(if opens_file || words == [Word::new("/dev/null")] {
            Input::File
        } else {
            Input::Unknown
        })
    }
}

/// Whether it is `2>/dev/null`.
fn is_of_errors(redirect: &IoRedirect) -> bool {
    let IoRedirect::File(Some(2), Direction::Write | Direction::Append, Target::Filename(file)) =
        redirect
    else {
        return false;
    };
    file.value == "/dev/null"
}
