//! `find`, whose tests say which paths its actions get.

use std::collections::HashSet;
use std::sync::Arc;

use super::places::Outcome;
use super::program::Use;
use super::{Input, Walker};
use crate::glob::{self, BETWEEN, DOT_STAR, FOUND};
use crate::table::Role;
use crate::word::{Word, any_names, hidden_names, program_glob};
use crate::{Command, Kind, path};

/// More names or starting points than this are one path that is not known.
const MOST_PATHS: usize = 64;

/// Globs of which a file's name matches one; `None` for any name.
type Names = Option<Vec<Word>>;

/// What one pair of brackets has shown so far.
struct Group {
    /// What holds where it opens.
    outer: Names,
    /// What holds at the end of its earlier alternatives.
    earlier: Names,
    /// What holds here.
    current: Names,
    /// The hidden directories that a `-path` here goes through.
    within: Vec<Word>,
    is_negated: bool,
}

impl Group {
    fn new(outer: Names, is_negated: bool) -> Self {
        Self {
            current: outer.clone(),
            outer,
            earlier: Some(Vec::new()),
            within: Vec::new(),
            is_negated,
        }
    }

    fn end_alternative(&mut self) {
        let both =
            self.earlier.take().zip(std::mem::replace(&mut self.current, self.outer.clone()));
        self.earlier = both.map(|(a, b)| [a, b].concat()).filter(|it| it.len() <= MOST_PATHS);
    }

    fn found(&self, starts: &[Word]) -> Vec<Word> {
        [found(starts, &self.current), found(starts, &Some(self.within.clone()))].concat()
    }

    fn result(mut self) -> Names {
        self.end_alternative();
        if self.is_negated { self.outer } else { self.earlier }
    }
}

impl Walker<'_> {
    pub(super) fn find(
        &mut self,
        command: &Arc<Command>,
        operands: &[&Word],
        uses: Vec<Use>,
    ) -> Option<Outcome> {
        uses.iter().for_each(|(role, word)| self.apply(*role, word, command));
        let reading = &command.reading;
        // What a glob after `-name` spills over is no starting point.
        let values: HashSet<_> =
            reading.options.iter().filter(|it| !it.values.is_empty()).map(|it| it.at + 1).collect();
        let starts =
            reading.operands.iter().zip(operands).filter(|(it, _)| !values.contains(&it.at));
        let mut starts: Vec<_> = starts.map(|(_, &word)| word.clone()).collect();
        if starts.is_empty() {
            self.apply(Role::Read, &Word::new("."), command);
            starts.push(Word::new("."));
        }
        starts.iter().filter(|it| it.text == ",").for_each(|it| self.cannot_follow(it));
        let (mut groups, mut group) = (Vec::new(), Group::new(None, false));
        let (mut is_negated, mut printed, mut has_action) = (false, Some(Vec::new()), false);
        for given in &reading.options {
            let name = given.switch.map_or("", |it| it.name());
            let negates = std::mem::take(&mut is_negated);
            let found = |group: &Group| group.found(&starts);
            let size = |words: &[Word]| words.iter().map(|it| it.text.len() + 16).sum::<usize>();
            let names = group.current.as_deref().unwrap_or_default();
            if !self.spend(
                (size(&starts) + size(names) + size(&group.within))
                    * (names.len() + group.within.len() + 1),
            ) {
                return None;
            }
            let is_before =
                |word| command.words.get(given.at + 2).is_some_and(|it| it.text == word);
            match (name, given.values.first()) {
                ("!", _) => is_negated = !negates,
                ("(", _) => {
                    let inner = Group {
                        within: group.within.clone(),
                        ..Group::new(group.current.clone(), negates)
                    };
                    groups.push(std::mem::replace(&mut group, inner));
                }
                (")", _) if let Some(outer) = groups.pop() => {
                    let inner = std::mem::replace(&mut group, outer);
                    if !inner.is_negated {
                        group.within.clone_from(&inner.within);
                    }
                    group.current = inner.result();
                }
                ("-o", _) => group.end_alternative(),
                ("-name" | "-iname", Some(word)) if !negates && word.is_known() => {
                    let globs = [name_glob(word, false)]
                        .into_iter()
                        .chain((name == "-iname").then(|| name_glob(word, true)));
                    group.current = Some(globs.collect());
                }
                ("-path" | "-ipath", Some(word)) if !negates => {
                    let is_hidden = |it: &&str| it.starts_with('.') && !matches!(*it, "." | "..");
                    let hidden = word.text.rsplit('/').skip(1).filter(is_hidden);
                    group.within.extend(hidden.map(|it| name_glob(&word.part(it), false)));
                    group.current =
                        group.current.or_else(|| named_by_path(word).map(|name| vec![name]));
                }
                ("-regex" | "-iregex", _) if !negates => {
                    group.current.get_or_insert_with(|| vec![Word::new(DOT_STAR)]);
                }
                ("-prune", _) if is_before("-o") => group.within.clear(),
                ("-print", _) => {
                    has_action = true;
                    printed.iter_mut().for_each(|it| it.extend(found(&group)));
                }
                ("-delete", _) => {
                    found(&group).iter().for_each(|it| self.file(Kind::Write, it, true, command))
                }
                ("-exec", _) => self.run_found(&given.values, &found(&group)),
                ("-execdir", _) => {
                    let paths =
                        found(&group).iter().flat_map(|it| self.paths(it)).collect::<Vec<_>>();
                    let absolute = |path: Option<String>| {
                        path.filter(|it| it.starts_with('/'))
                            .map_or_else(|| Word::unknown("{}", false), Word::new)
                    };
                    let paths: Vec<_> = paths.into_iter().map(absolute).collect();
                    self.elsewhere(|it| it.run_found(&given.values, &paths));
                }
                _ => {}
            }
            let writes = given.switch.is_some_and(|it| it.roles.first() == Some(&Role::Write));
            if writes || matches!(name, "-exec" | "-execdir" | "-printf" | "-ls" | "-D") {
                printed = None;
            }
        }
        let within = found(&starts, &Some(std::mem::take(&mut group.within)));
        let printed = printed.map(|it| {
            if has_action { it } else { [found(&starts, &group.result()), within].concat() }
        });
        self.output =
            printed.filter(|it| it.len() <= MOST_PATHS).map_or(Input::Unknown, Input::Found);
        None
    }

    fn run_found(&mut self, words: &[Word], paths: &[Word]) {
        let input = std::mem::take(&mut self.input);
        let is_last = words.last().is_some_and(|it| it.text == "{}");
        self.run_for_each(words, "{}", paths, is_last);
        self.input = input;
    }
}

fn found(starts: &[Word], names: &Names) -> Vec<Word> {
    let paths: Vec<_> = match names {
        _ if starts.len() > MOST_PATHS => return vec![Word::unknown("{}", true)],
        None => starts.iter().map(|it| it.part(format!("{}{FOUND}", it.text))).collect(),
        Some(names) => starts
            .iter()
            .flat_map(|start| {
                let own = path::last_component(&start.text);
                let itself = names
                    .iter()
                    .any(|it| glob::overlap(own, &it.text))
                    .then(|| start.part(format!("{}{FOUND}", start.text)));
                let below =
                    |name: &Word| start.part(format!("{}/{BETWEEN}/{}", start.text, name.text));
                names.iter().map(below).chain(itself)
            })
            .collect(),
    };
    paths.into_iter().map(|it| Word { many: true, ..it }).collect()
}

/// The end of the pattern after `-path`, if it singles out a name. A `*` there crosses `/`.
fn named_by_path(word: &Word) -> Option<Word> {
    let pattern = word.literal()?;
    let parts = pattern
        .rsplit('/')
        .take_while(|it| !it.contains(['*', '?', '[', '\\']) && !matches!(*it, "" | "." | ".."));
    let end = parts.map(str::to_owned).reduce(|end, part| format!("{part}/{end}"));
    end.or_else(|| any_names(pattern))
        .or_else(|| hidden_names(path::last_component(pattern)))
        .map(Word::new)
}

/// The pattern after `-name` as a glob, in the other letter case if `is_swapped`.
fn name_glob(word: &Word, is_swapped: bool) -> Word {
    if word.text.contains(['\\', '/']) || matches!(&*word.text, "" | "." | "..") {
        return Word::new(DOT_STAR);
    }
    let swap = |it: char| {
        if is_swapped && it.is_ascii_alphabetic() { char::from(it as u8 ^ 32) } else { it }
    };
    Word::new(String::from_iter(program_glob(&word.text).chars().map(swap)))
}
