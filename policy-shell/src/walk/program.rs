//! A program with its words, read by the program table.

use std::sync::Arc;

use super::places::Outcome;
use super::{Input, Walker};
use crate::glob::{self, ANY};
use crate::table::{Entry, Operand, Role, Style, Switch};
use crate::word::Word;
use crate::{Command, Kind, Unknown, path};

/// A word with what the program does with it.
pub(super) type Use = (Role, Word);

impl Walker<'_> {
    pub(super) fn program(&mut self, words: Vec<Word>) -> Outcome {
        let Some(program) = words.first() else { return self.stay() };
        // Bash may read any of these as something other than a program.
        let is_odd = |it: &str| {
            it.starts_with(['-', '%'])
                || it.contains('=')
                || (it.contains('[') && it != "[")
                || matches!(it, "!" | "{" | "coproc" | "noglob" | "nocorrect" | "repeat")
        };
        if program.literal().is_none_or(is_odd) {
            self.unknown(if program.literal().is_some() {
                Unknown::unsupported(&program.text)
            } else {
                Unknown::word(program)
            });
            return self.stay();
        }
        if !self.spend(words.iter().map(|it| it.text.len() + 16).sum()) {
            return self.stay();
        }
        let directories: Option<_> =
            self.places.directories().map(|it| it.map(str::to_owned)).collect();
        let directories = directories.filter(|_| matches!(self.input, Input::Inherited));
        let command = Arc::new(Command::new(words).running_in(directories));
        self.push(Kind::Run, String::new(), &command, None);
        let (start, before) = (self.steps.len(), self.places.clone());
        let outcome = self.effects(&command);
        self.places = before;
        // Taking a part of its own script changes how the shell reads the rest.
        let reads_file = || self.steps.iter().skip(start).any(|it| it.kind == Kind::Read);
        if matches!(self.input, Input::Script)
            && command.reading.is(Style::Nibbles)
            && !reads_file()
        {
            self.unknown(Unknown::text(command.shown(), "reads from the script that it stands in"));
        }
        outcome.unwrap_or_else(|| self.stay())
    }

    /// `None` if it leaves the line where it was.
    fn effects(&mut self, command: &Arc<Command>) -> Option<Outcome> {
        let (reading, words) = (&command.reading, command.words.get(1..)?);
        let operands = reading.operands.iter().skip(reading.subcommands);
        let operands: Vec<_> = operands.filter_map(|it| words.get(it.at)).collect();
        let subcommands =
            reading.operands.iter().take(reading.subcommands).filter_map(|it| words.get(it.at));
        let is_unlisted = |it: &&Word| {
            it.literal().is_none()
                && reading.vague.iter().any(|(_, it)| it.is_some_and(|it| it.is(Style::Strict)))
        };
        reading
            .unlisted
            .and_then(|at| words.get(at))
            .into_iter()
            .for_each(|it| self.cannot_follow(it));
        subcommands.filter(is_unlisted).for_each(|it| self.cannot_follow(it));

        let mut uses = self.option_uses(command, words);
        let directories: Vec<_> =
            uses.extract_if(.., |(role, _)| *role == Role::Directory).collect();
        self.enter(&directories, command);
        let Some(entry) = reading.entry else {
            uses.into_iter().for_each(|(role, word)| self.apply(role, &word, command));
            operands.iter().for_each(|word| self.guess(word, command));
            return None;
        };
        let option_count = uses.len();
        let supplied = entry.supplies.iter().any(|name| reading.has(name));
        for signature in signatures(entry, command) {
            let signature = signature.get(usize::from(supplied)..).unwrap_or_default();
            place(signature, &operands, &mut uses);
        }
        let has_unlisted =
            reading.options.iter().any(|it| it.switch.is_none() && !it.is_harmless());
        // A project's `bin/test` is not the program that the table describes.
        let is_local = command
            .words
            .first()
            .is_some_and(|it| it.text.contains('/') && !it.text.starts_with('/'));
        if is_local || (has_unlisted && !entry.is(Style::Open)) {
            let data = uses.iter_mut().skip(option_count).filter(|(role, _)| *role == Role::Data);
            data.for_each(|(role, _)| *role = Role::Guess);
        }
        let is_run = |role: &Role| matches!(role, Role::Command | Role::Script | Role::Line);
        if entry.is(Style::Find) {
            return self.find(command, &operands, uses);
        }
        self.copies(command, &mut uses);
        self.sed(command, &mut uses);
        uses.iter()
            .filter(|(role, _)| !is_run(role))
            .for_each(|(role, word)| self.apply(*role, word, command));
        uses.retain(|(role, _)| is_run(role));
        self.wrapped(command, &operands, uses)
    }

    /// Follows options such as `-C DIR`. Some programs take each from the last, and some take
    /// only the last.
    fn enter(&mut self, directories: &[Use], command: &Arc<Command>) {
        let Some((_, last)) = directories.last() else { return };
        let start = self.places.clone();
        for (_, directory) in directories {
            self.apply(Role::Directory, directory, command);
            let moved = self.places.moved(directory);
            // `tar` takes its archive, and the words before `-C`, from where it started.
            if command.reading.is(Style::Bundled) {
                self.places.add(&moved)
            } else {
                self.places = moved
            }
        }
        self.places.add(&start.moved(last));
    }

    fn option_uses(&mut self, command: &Arc<Command>, words: &[Word]) -> Vec<Use> {
        let (reading, mut uses) = (&command.reading, Vec::<Use>::new());
        let mut guessed = None;
        for given in &reading.options {
            let Some(word) = words.get(given.at) else { continue };
            match given.switch {
                Some(switch) if switch.roles.contains(&Role::Unknown) => self.cannot_follow(word),
                Some(switch) if switch.roles == [Role::Command] => {}
                Some(switch)
                    if switch.roles == [Role::Write]
                        && reading.is(Style::Streams)
                        && given.values == [Word::new("-")] => {}
                Some(switch) => {
                    uses.extend(switch.roles.iter().copied().zip(given.values.iter().cloned()))
                }
                None if given.is_harmless() || guessed.replace(given.at) == Some(given.at) => {}
                None => uses.push((Role::Guess, word.clone())),
            }
        }
        for (word, entry) in
            reading.vague.iter().filter_map(|&(at, entry)| words.get(at).zip(entry))
        {
            if !self.spend(entry.options.len() * (word.text.len() + 16) * 4) {
                break;
            }
            let switches = entry.options.iter().filter(|it| could_be(word, it, entry));
            let mut roles: Vec<_> = switches.flat_map(|it| &it.roles).copied().collect();
            roles.sort_unstable_by_key(|&role| role as u8);
            roles.dedup();
            for role in roles {
                match role {
                    Role::Data | Role::Guess | Role::Filter | Role::Placeholder => {}
                    // It would name a file beside the ones that it is taken for anyway.
                    Role::Read if word.is_known() => {}
                    Role::Read
                    | Role::Write
                    | Role::Edit
                    | Role::Into
                    | Role::Fetch
                    | Role::Report => {
                        uses.push((
                            role,
                            Word::unknown(
                                &word.source.clone().unwrap_or_else(|| word.shown().into()),
                                false,
                            ),
                        ));
                    }
                    _ => self.unknown(Unknown::text(
                        &word.shown(),
                        "may be an option that runs or writes something",
                    )),
                }
            }
        }
        uses
    }

    /// Copying, moving or linking into a directory also writes each name there.
    fn copies(&mut self, command: &Arc<Command>, uses: &mut [Use]) {
        let targets = uses.iter().filter(|(role, _)| *role == Role::Into).map(|(_, word)| word);
        let sources = uses
            .iter()
            .filter(|(role, _)| matches!(role, Role::Read | Role::Link | Role::Download));
        let is_whole = ["-r", "-a"].iter().any(|it| command.reading.has(it))
            || uses.iter().any(|it| it.0 == Role::Remove);
        let keeps_path = command.reading.has("--parents");
        for target in targets.take_while(|_| sources.clone().next().is_some()) {
            for (role, source) in sources.clone() {
                let name =
                    if keeps_path { &source.text } else { path::last_component(&source.text) };
                let mut inside = target.part(format!(
                    "{}/{}",
                    target.text,
                    if name == ".." { "" } else { name }
                ));
                inside.source = inside.source.or_else(|| source.source.clone());
                if !self.spend(inside.text.len()) {
                    return;
                }
                self.file(Kind::Write, &inside, is_whole, command);
                // What a link names can be written through it, and is taken from the link's place.
                if *role == Role::Link {
                    let beside = source.part(format!("{}/../{}", target.text, source.text));
                    self.apply(Role::Write, source, command);
                    if command.reading.has("-s") && source.text.starts_with("..") {
                        self.apply(Role::Edit, &beside, command);
                    }
                }
            }
        }
    }

    /// Joins the parts of a script, and adds the copies that `-i SUFFIX` keeps.
    fn sed(&mut self, command: &Arc<Command>, uses: &mut Vec<Use>) {
        let parts = uses.extract_if(.., |(role, _)| *role == Role::Sed).map(|(_, word)| word);
        let joined = parts.reduce(|script, part| Word {
            text: script.text + "\n" + &part.text,
            source: script.source.or(part.source),
            many: false,
        });
        let Some(mut script) = joined else { return };
        // In `sed -i '' WORD`, GNU's sed takes the word for a file, and BSD's for the script.
        if script.text.is_empty()
            && let Some((_, next)) = uses.iter().find(|it| it.0 == Role::Edit)
        {
            script = next.clone();
        }
        for suffix in command.reading.given("-i").flat_map(|it| &it.values).take(2) {
            if suffix.literal().is_none_or(|it| it.contains(['*', '/'])) {
                self.cannot_follow(suffix);
            }
            let edited = uses.iter().filter(|(role, _)| *role == Role::Edit);
            let copies: Vec<_> = edited
                .map(|(_, it)| (Role::Write, it.part(format!("{}{}", it.text, suffix.text))))
                .collect();
            uses.extend(copies);
        }
        uses.insert(0, (Role::Sed, script));
    }
}

/// Whether a word with a gap could be the option, with a value if it takes one.
fn could_be(word: &Word, switch: &Switch, entry: &Entry) -> bool {
    let is_whole = |it: &str| it.starts_with("--") || entry.is(Style::Words);
    let is_bundle = word.text.starts_with('-') && !is_whole(&word.text);
    let takes_value = !switch.roles.is_empty() && !entry.is(Style::Find);
    let could_spell = |spelling: &str| {
        let with_value = || format!("{spelling}{}{ANY}", if is_whole(spelling) { "=" } else { "" });
        glob::overlap(&word.text, spelling)
            || (takes_value && glob::overlap(&word.text, &with_value()))
    };
    word.is_anything() || is_bundle || switch.spellings.split(',').any(could_spell)
}

/// What the operands are, on each reading of the options.
fn signatures<'e>(entry: &'e Entry, command: &Command) -> Vec<&'e [Operand]> {
    let reading = &command.reading;
    let vague = || reading.vague.iter().filter_map(|(at, _)| command.words.get(at + 1));
    let mut signatures = vec![&*entry.operands];
    for (names, operands) in &entry.modes {
        let mut given = names.iter().flat_map(|name| reading.given(name));
        let may_be = |name: &&str| {
            entry.option(name).is_some_and(|it| vague().any(|word| could_be(word, it, entry)))
        };
        if given.clone().any(|it| it.is_sure) {
            signatures = vec![operands];
        } else if given.next().is_some() || names.iter().any(may_be) {
            signatures.push(operands);
        }
    }
    signatures
}

/// Gives each operand its roles. After one that may be several words, each may have any later role.
fn place(signature: &[Operand], operands: &[&Word], uses: &mut Vec<Use>) {
    let repeated = signature.iter().position(|it| it.repeats).unwrap_or(signature.len());
    let (first, rest) = signature.split_at_checked(repeated).unwrap_or_default();
    let (middle, last) = rest.split_first().map_or((None, rest), |(it, last)| (Some(it), last));
    let last_start = operands.len().saturating_sub(last.len()).max(first.len());
    let mut has_shifted = false;
    for (at, &word) in operands.iter().enumerate() {
        let own =
            first.get(at).or_else(|| at.checked_sub(last_start).map_or(middle, |at| last.get(at)));
        let later = match own {
            _ if at >= last_start && word.many => rest,
            _ if has_shifted || word.many => signature
                .get(at.min(repeated)..repeated + 1)
                .or(signature.get(at..))
                .unwrap_or_default(),
            _ => &[],
        };
        has_shifted |= word.many && at < repeated;
        let others = later.iter().filter(|it| own.is_none_or(|own| !std::ptr::eq(own, *it)));
        let before = uses.len();
        own.into_iter().chain(others).for_each(|it| uses.extend(uses_of(it, word)));
        if uses.len() == before {
            uses.push((Role::Guess, word.clone()));
        }
    }
    let given = operands.len() + usize::from(!last.is_empty() && operands.len() > first.len());
    for missing in signature.iter().skip(given) {
        missing
            .default
            .into_iter()
            .for_each(|word| uses.extend(uses_of(missing, &Word::new(word))));
    }
}

fn uses_of(operand: &Operand, word: &Word) -> impl Iterator<Item = Use> {
    operand
        .roles
        .iter()
        .map(move |&role| (role, operand.fixed.map_or_else(|| word.clone(), Word::new)))
}
