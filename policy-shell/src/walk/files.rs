//! The steps that a word makes, by its role.

use std::sync::Arc;

use super::Walker;
use crate::glob::{self, UNKNOWN, WHOLE};
use crate::path::LONGEST_PATH;
use crate::scripts::{Files, awk, sed};
use crate::table::{Role, Style};
use crate::word::{Word, any_names, hidden_names, is_name};
use crate::{Command, Kind, Step, Unknown, braces, path};

/// How many of a word's `=`, `@` and `:` start a guess, besides the last.
const MOST_GUESSES: usize = 8;

impl Walker<'_> {
    /// The roles that need the rest of the command are dealt with by its caller.
    pub(super) fn apply(&mut self, role: Role, word: &Word, command: &Arc<Command>) {
        let text = word.text.as_str();
        match role {
            _ if !self.spend(text.len()) => {}
            _ if is_indirect(role, text, command) => self.cannot_follow(word),
            Role::Data | Role::Subcommand | Role::Placeholder => {}
            Role::Name | Role::Date | Role::Jq => {}
            Role::Packed => {
                let suffixes = ["gz", "z", "bz", "bz2", "xz", "lzma"];
                let parts = text.rsplit_once('.').filter(|(_, suffix)| {
                    suffixes.iter().any(|it| glob::overlap(it, &suffix.to_lowercase()))
                });
                parts
                    .iter()
                    .for_each(|(stem, _)| self.apply(Role::Write, &word.part(*stem), command));
            }
            Role::Guess => self.guess(word, command),
            Role::Read if text == "-" => {}
            Role::Read | Role::Directory | Role::Link => {
                self.file(Kind::Read, word, false, command)
            }
            Role::Write | Role::Into => self.file(Kind::Write, word, false, command),
            Role::Remove => self.file(Kind::Write, word, true, command),
            Role::Edit => {
                [Role::Read, Role::Write].into_iter().for_each(|it| self.apply(it, word, command))
            }
            Role::Archive if path::of_remote(text).is_some() || !word.is_known() => {
                self.cannot_follow(word)
            }
            Role::Archive if text == "-" => {}
            Role::Archive => {
                let writes = ["-c", "-r", "-u"].iter().any(|it| command.reading.has(it));
                self.file(if writes { Kind::Write } else { Kind::Read }, word, false, command);
            }
            Role::Host => {
                let (scheme, host) = (
                    command.program().unwrap_or_default(),
                    text.rsplit('@').next().unwrap_or(text),
                );
                self.fetch(&word.part(format!("{scheme}://{host}")), command);
            }
            Role::Download => {
                let name =
                    path::last_component(text.split(['?', '#', glob::ONE]).next().unwrap_or(text));
                self.file(
                    Kind::Write,
                    &word.part(
                        name.strip_suffix(".git").filter(|it| !it.is_empty()).unwrap_or(name),
                    ),
                    false,
                    command,
                );
            }
            Role::Upload | Role::Form => self.upload(role, word, command),
            Role::Fetch => self.fetch(word, command),
            Role::Remote => self.remote(word, command),
            Role::Revision => {
                self.apply(Role::Read, word, command);
                let after = text
                    .rsplit_once(')')
                    .filter(|_| text.starts_with(":("))
                    .or(text.rsplit_once(':'));
                let file = after.map(|(_, file)| file.trim_start_matches('/'));
                for file in
                    file.map(str::to_owned).into_iter().chain(hidden_names(file.unwrap_or(text)))
                {
                    self.file(Kind::Read, &word.part(file), false, command);
                }
            }
            Role::Filter if text.starts_with('!') => {}
            Role::Filter => {
                let Ok(patterns) = braces::expand(text) else { return self.cannot_follow(word) };
                for pattern in patterns {
                    let plain = || pattern.replace(['{', '}'], "");
                    let names = hidden_names(&pattern).unwrap_or_else(plain);
                    for names in any_names(&pattern).into_iter().chain([names]) {
                        for path in self.paths(&word.part(names)).into_iter().flatten() {
                            self.add_guess(Kind::Read, path, command);
                        }
                    }
                }
            }
            Role::Report => {
                let file = text.split_once(':').map_or(text, |(_, file)| file);
                self.file(Kind::Write, &word.part(file), false, command);
            }
            Role::Sed => self.script_files(word, sed::files, command),
            Role::Awk => self.script_files(word, awk::files, command),
            Role::Awkfile if text.split_once('=').is_some_and(|(name, _)| is_name(name)) => {}
            Role::Awkfile if text.starts_with("/inet") => self.cannot_follow(word),
            Role::Awkfile => self.apply(Role::Read, word, command),
            Role::Variable => self.assign(word, false, command),
            Role::Export | Role::Declare => self.declare(word, role == Role::Export, command),
            Role::Arithmetic => self.arithmetic(word),
            Role::Format
                if assigns_count(text) || text.contains("%output{") || text.contains(UNKNOWN) =>
            {
                self.cannot_follow(word)
            }
            Role::Format => {}
            Role::Setting => self.setting(word),
            Role::Line => self.child_shell(word, command),
            Role::Unknown | Role::Command | Role::Script => self.cannot_follow(word),
        }
    }

    pub(super) fn cannot_follow(&mut self, word: &Word) {
        self.unknown(match word.is_known() {
            true => {
                Unknown::text(&word.shown(), "may run or write something that gavel cannot name")
            }
            false => Unknown::word(word),
        });
    }

    /// `is_whole` is for a directory that goes with all that it holds.
    pub(super) fn file(&mut self, kind: Kind, word: &Word, is_whole: bool, command: &Arc<Command>) {
        if word.text.is_empty() {
            return;
        }
        let is_whole = is_whole || (kind == Kind::Write && word.text.ends_with(glob::FOUND));
        for path in self.paths(word) {
            let Some(mut path) = path else {
                let unknown = match word.is_known() {
                    true => Unknown::text(&word.shown(), "is in a directory that is not known"),
                    false => Unknown::word(word),
                };
                self.push(kind, UNKNOWN.into(), command, Some(unknown));
                continue;
            };
            let descriptor = path::descriptor(&path);
            if let (Some(number), Kind::Write) = (descriptor, kind) {
                self.facts.reopens = true;
                self.facts.holds_files |= !matches!(number, 1 | 2 | 63);
            }
            let alters_node = kind == Kind::Write && command.reading.is(Style::Nodes);
            if is_whole || alters_node || (descriptor.is_none() && path != "/dev/null") {
                path.extend(is_whole.then_some(WHOLE));
                self.push(kind, path, command, None);
            }
        }
    }

    /// Where a word points from each place. `None` is a path that is not known.
    pub(super) fn paths(&mut self, word: &Word) -> Vec<Option<String>> {
        let mut paths = Vec::with_capacity(1);
        let mut add = |reading: &str| {
            for directory in self.places.directories() {
                let directory = directory.or(reading.starts_with('/').then_some("/"));
                let path = directory.and_then(|it| path::join(it, reading));
                let path = path.filter(|it| !leads_elsewhere(it));
                if let Some((path, directory)) =
                    path.clone().zip(directory).filter(|_| reading.contains(".."))
                {
                    let start = if reading.starts_with('/') { "" } else { directory };
                    self.climbs.entry(path).or_default().insert(format!("{start}/{reading}"));
                }
                if !paths.contains(&path) {
                    paths.push(path);
                }
            }
        };
        match word.literal() {
            Some(text) => add(text),
            None => match path::readings(&word.text)
                .filter(|_| word.is_known() && word.text.len() <= LONGEST_PATH)
            {
                Some(readings) => readings.iter().for_each(|reading| add(reading)),
                None => return vec![None],
            },
        }
        self.spend(self.places.len() * word.text.len());
        paths
    }

    pub(super) fn fetch(&mut self, word: &Word, command: &Arc<Command>) {
        // `curl` has braces and ranges of its own.
        if word.text.contains('{') && path::of_file_url(&word.text).is_some() {
            return self.cannot_follow(word);
        }
        let Some(text) = word.literal().filter(|it| !it.contains('{')).or_else(|| fixed_host(word))
        else {
            return self.push(Kind::Fetch, UNKNOWN.into(), command, Some(Unknown::word(word)));
        };
        match path::of_file_url(text) {
            Some(path) if path.contains('[') => self.cannot_follow(word),
            Some(path) => self.file(Kind::Read, &word.part(path), false, command),
            None => {
                let url =
                    if path::is_url(text) { glob::show(text) } else { format!("http://{text}") };
                self.push(Kind::Fetch, url, command, None);
            }
        }
    }

    /// A git remote's name, URL or path.
    fn remote(&mut self, word: &Word, command: &Arc<Command>) {
        let text = word.text.as_str();
        if text.contains("::") && !text.contains('[') || !word.is_known() {
            self.cannot_follow(word);
        } else if let Some(path) = path::of_file_url(text) {
            self.apply(Role::Edit, &word.part(path), command);
        } else if path::is_url(text) {
            self.fetch(word, command);
        } else if let Some(url) = path::of_remote(text) {
            self.fetch(&word.part(url), command);
        } else if text.contains('/') || text.starts_with('.') || word.literal().is_none() {
            let writes = command.words.iter().any(|it| it.text == "push");
            self.apply(if writes { Role::Edit } else { Role::Read }, word, command);
        }
    }

    /// The `@FILE` of `curl -d`, or the `NAME=@FILE;…` of `curl -F`.
    fn upload(&mut self, role: Role, word: &Word, command: &Arc<Command>) {
        let text = word.text.as_str();
        let (name, value) = text.split_once('=').unwrap_or((text, ""));
        let starts_unknown = |it: &str| it.starts_with(glob::is_gap);
        let file = match role {
            _ if starts_unknown(text) || (role == Role::Form && starts_unknown(value)) => {
                Some(text)
            }
            Role::Form if value.starts_with(['@', '<']) => value.get(1..),
            _ => text
                .strip_prefix('@')
                .or(name.split_once('@').filter(|(it, _)| is_name(it)).map(|(_, it)| it)),
        };
        let files =
            file.into_iter().flat_map(|it| it.split(|it| role == Role::Form && ";,".contains(it)));
        for file in files.filter(|it| role != Role::Form || !it.starts_with("type=")) {
            self.apply(Role::Read, &word.part(file.trim_matches('"')), command);
        }
    }

    fn script_files(&mut self, word: &Word, read: fn(&str) -> Files<'_>, command: &Arc<Command>) {
        // Wherever digits stand, others would be read in the same way.
        let script = word.text.replace(glob::NUMBER, "1");
        let is_exact = |files: &Vec<_>| files.is_empty() || word.literal().is_some();
        match Some(&*script).filter(|it| glob::is_literal(it)).and_then(read).filter(is_exact) {
            Some(files) => files
                .into_iter()
                .for_each(|(kind, it)| self.file(kind, &Word::new(it), false, command)),
            None => self.cannot_follow(word),
        }
    }

    /// The name after `set -o`.
    fn setting(&mut self, word: &Word) {
        let harmless = [
            "errexit",
            "nounset",
            "pipefail",
            "xtrace",
            "verbose",
            "errtrace",
            "noclobber",
            "noexec",
        ];
        if word.text == "allexport" {
            self.facts.exports_all = true;
        } else if !harmless.contains(&&*word.text) {
            self.unknown(Unknown::text(&word.shown(), "changes how bash reads or runs the rest"));
        }
    }

    pub(super) fn guess(&mut self, word: &Word, command: &Arc<Command>) {
        let text = word.text.as_str();
        if text.len() > LONGEST_PATH || text.contains('\n') || !word.is_known() {
            return;
        }
        let tails = text.match_indices(['=', '@', ':']).map(|(at, _)| at + 1);
        let attached = (text.starts_with('-') && !text.starts_with("--")).then_some(2);
        let starts = tails.clone().take(MOST_GUESSES).chain(tails.skip(MOST_GUESSES).last());
        for start in [0].into_iter().chain(attached).chain(starts) {
            let Some(tail) = text.get(start..).filter(|it| !it.is_empty()) else { continue };
            let mut guess = word.part(path::of_file_url(tail).unwrap_or_else(|| tail.to_owned()));
            if path::is_url(&guess.text) {
                return self.add_guess(Kind::Fetch, glob::show(tail), command);
            }
            if let Some(rest) = tail.strip_prefix("~/") {
                guess.text = format!("{}/{rest}", self.home().text);
            }
            let is_file = |it: &String| path::descriptor(it).is_none() && it != "/dev/null";
            // From a place that is not known, a guess may still meet a pattern such as `**/.env`.
            let anywhere = || {
                path::join(&format!("/{}", glob::STAR), &guess.text).filter(|_| guess.is_known())
            };
            let paths: Vec<_> =
                self.paths(&guess).into_iter().filter_map(|it| it.or_else(anywhere)).collect();
            for path in paths.into_iter().filter(is_file) {
                self.add_guess(Kind::Read, path.clone(), command);
                self.add_guess(Kind::Write, path, command);
            }
        }
    }

    fn add_guess(&mut self, kind: Kind, argument: String, command: &Arc<Command>) {
        self.add(Step {
            kind,
            argument,
            is_guess: true,
            command: Arc::clone(command),
            unknown: None,
        });
    }
}

/// Whether the program takes the word to stand for files or options that it does not spell out.
fn is_indirect(role: Role, text: &str, command: &Command) -> bool {
    let is_followed_by_a_name =
        |word| text.split(word).skip(1).any(|it| it.trim_start().starts_with(['"', '#']));
    match role {
        Role::Name => text.contains(['/', '=', UNKNOWN]),
        Role::Date => !text.starts_with('+'),
        Role::Jq => {
            text.contains(UNKNOWN) || ["import", "include"].into_iter().any(is_followed_by_a_name)
        }
        Role::Read | Role::Write if command.reading.is(Style::Ranges) => {
            text.contains(['{', '[', '#'])
        }
        Role::Download if command.reading.is(Style::Ranges) => text.contains(['{', '[']),
        _ => command.reading.is(Style::Includes) && text.starts_with('@'),
    }
}

/// Whether the path goes through a link by which Linux shows a process's directories.
fn leads_elsewhere(path: &str) -> bool {
    let after = |start, names: usize| {
        path.strip_prefix(start).and_then(|it: &str| it.split('/').nth(names))
    };
    matches!(after("/proc/", 1), Some("root" | "cwd"))
        || after("/dev/fd/", 1).is_some()
        || after("/proc/self/fd/", 1).is_some()
}

/// A URL with an unquoted `?`, which is a glob that no file matches.
fn fixed_host(word: &Word) -> Option<&str> {
    let (start, _) = word.text.split_once(glob::is_gap).filter(|_| word.is_known())?;
    (path::is_url(start)
        && start.matches('/').count() > 2
        && !start.contains('{')
        && path::of_file_url(start).is_none())
    .then_some(&word.text)
}

/// Whether a format of `printf` may have `%n`, which sets a variable.
fn assigns_count(format: &str) -> bool {
    let format = format.replace("%%", "").replace(glob::NUMBER, "");
    let conversions = format.split('%').skip(1);
    let mut conversions = conversions.map(|it| {
        it.trim_start_matches(|it: char| it.is_ascii_digit() || "#'-+ .*hjlLtz".contains(it))
    });
    conversions.any(|it| it.starts_with('n'))
}
