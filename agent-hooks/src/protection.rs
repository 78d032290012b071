//! Keeps an agent from changing what guards it, whatever the policy says.
//!
//! Most of it is a layer of rules, so that a line which cannot be followed asks. Code that the
//! agent may run can get round all of it.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use policy_eval::{Effect, quote};
use policy_shell::{Directories, Kind, glob::WHOLE};
use serde_json::Value;

use crate::{Host, call::Reading, links::resolve, tool};

/// Those that answer approvals, change hooks, read or change the store, or change logins.
const COMMANDS: [&str; 10] = [
    "approvals",
    "console",
    "hook",
    "audit",
    "limits",
    "observe",
    "report",
    "suggest",
    "login",
    "logout",
];

/// What SQLite and gavel keep beside a store.
const STORE_SUFFIXES: [&str; 2] = ["", "-*"];

const WHY: &str = "gavel protects what guards this agent";

/// The files that a hook depends on.
pub struct Protection {
    /// Absolute, each as named and with its links followed.
    files: BTreeSet<String>,
    /// The hosts' settings, where a pattern for every folder does not cover them.
    moved_settings: BTreeSet<String>,
    settings: BTreeSet<String>,
    store: BTreeSet<String>,
    program: Option<String>,
}

fn both_names(path: &Path) -> impl Iterator<Item = String> + use<> {
    let named = std::path::absolute(path).ok().and_then(|it| crate::links::normalise(it.to_str()?));
    named.into_iter().chain(resolve(path))
}

impl Protection {
    /// The name of its layer.
    pub const LAYER: &str = "(self-protection)";

    /// `files` are the policies and the configuration. `places` are the home and the project.
    pub fn new(files: &[PathBuf], store: Option<&Path>, places: &[&str]) -> Self {
        let program = std::env::current_exe().ok();
        let started_as =
            std::env::args_os().next().map(PathBuf::from).filter(|it| it.is_absolute());
        let files = files.iter().chain(&program).chain(&started_as).flat_map(|it| both_names(it));
        let (mut settings, mut moved_settings) = (BTreeSet::new(), BTreeSet::new());
        // Every host's, since they read one another's, and the agent could start another.
        for host in Host::ALL.map(Host::description) {
            for (folder, names) in host.settings {
                for folder in places.iter().map(|place| format!("{place}/{folder}")) {
                    let is_there = Path::new(&folder).symlink_metadata().is_ok();
                    for path in names.iter().map(|name| format!("{folder}/{name}")) {
                        let real = is_there.then(|| resolve(Path::new(&path))).flatten();
                        moved_settings.extend(real.filter(|real| *real != path));
                        settings.insert(path);
                    }
                }
            }
            let (variable, below) = host.home_variable;
            let moved = std::env::var_os(variable).filter(|it| !it.is_empty());
            if let Some((home, (_, names))) = moved.zip(host.settings.first()) {
                moved_settings.extend(
                    names.iter().flat_map(|it| both_names(&Path::new(&home).join(below).join(it))),
                );
            }
        }
        Self {
            files: files.collect(),
            moved_settings,
            settings,
            store: store.into_iter().flat_map(both_names).collect(),
            program: program.and_then(|it| Some(it.file_name()?.to_str()?.to_owned())),
        }
    }

    /// Keeps the agent from reading or writing a folder of secrets, as it does for the store.
    #[must_use]
    pub fn hiding(mut self, folder: Option<&Path>) -> Self {
        self.store.extend(folder.into_iter().flat_map(both_names));
        self
    }

    /// A policy that only adds bans.
    pub fn rules(&self) -> String {
        let settings = Host::ALL.into_iter().flat_map(|host| host.description().settings);
        let anywhere = settings.flat_map(|(folder, names)| {
            names.iter().map(move |name| format!("**/{folder}/{name}"))
        });
        // A pattern for every folder does not cover the removal of a folder above.
        let existing = self.settings.iter().filter(|it| Path::new(it).exists());
        let written = list(
            self.files
                .iter()
                .chain(&self.moved_settings)
                .chain(existing)
                .map(|it| pattern(it))
                .chain(anywhere),
        );
        let store =
            list(self.store.iter().flat_map(|it| STORE_SUFFIXES.map(|end| pattern(it) + end)));
        let is_plain = |it: &&str| it.chars().all(|it| it.is_alphanumeric() || "-_.".contains(it));
        let names = BTreeSet::from_iter(
            ["gavel"].into_iter().chain(self.program.as_deref().filter(is_plain)),
        );
        let commands =
            list(names.into_iter().flat_map(|name| COMMANDS.map(|it| format!("{name} {it}"))));
        let end = format!("if unsure ask because {}", quote(WHY));
        format!(
            "default allow\nlet guarding = {written}\nlet store = {store}\nlet answering = {commands}\n\
             deny file.write where any args.path under $guarding {end}\n\
             deny file.read, file.write where any args.path under $store {end}\n\
             deny shell.run where runs $answering {end}\n"
        )
    }

    /// Why the call must not run, where rules could only be unsure or could not tell.
    pub(crate) fn bar(
        &self,
        call: &Reading,
        directory: Option<&str>,
        home: Option<&str>,
    ) -> Option<String> {
        let directories = Directories { workdir: call.workdir.as_deref(), home };
        let is_barred = |effect: &Effect| match effect {
            Effect::Line(line) => policy_shell::steps(line.as_deref(), directories)
                .iter()
                .any(|it| self.replaces_folder(it) || self.runs_itself(it)),
            _ => false,
        };
        let is_opaque = call.effects.iter().all(|it| matches!(it, Effect::Action(_)));
        let names_a_file = || call.args.values().any(|it| self.is_named_in(it, directory, home));
        (call.effects.iter().any(is_barred) || is_opaque && names_a_file()).then(|| WHY.to_owned())
    }

    fn all(&self) -> impl Iterator<Item = &Path> {
        let sets = [&self.files, &self.moved_settings, &self.settings, &self.store];
        sets.into_iter().flatten().map(Path::new)
    }

    /// A rule is only unsure of a program that is named by its path.
    fn runs_itself(&self, step: &policy_shell::Step) -> bool {
        let is_own = |name: &str| name == "gavel" || self.program.as_deref() == Some(name);
        step.command.program().is_some_and(is_own)
            && step.command.shown().split(' ').nth(1).is_some_and(|it| COMMANDS.contains(&it))
    }

    /// Whether it removes a folder above a protected file, or makes one with contents.
    fn replaces_folder(&self, step: &policy_shell::Step) -> bool {
        if step.kind != Kind::Write || step.is_guess || !step.argument.starts_with('/') {
            return false;
        }
        let folder = step.argument.trim_end_matches(WHOLE);
        both_names(Path::new(folder)).any(|folder| {
            let mut below = self.all().filter(|it| it.starts_with(&folder));
            match Path::new(&folder).exists() {
                true => {
                    matches!(step.command.program(), Some("rm" | "mv"))
                        && step.argument.ends_with(WHOLE)
                        && below.any(Path::exists)
                }
                false => step.command.program() != Some("mkdir") && below.next().is_some(),
            }
        })
    }

    /// gavel cannot know what another tool does with a path, so naming one is enough.
    fn is_named_in(&self, value: &Value, directory: Option<&str>, home: Option<&str>) -> bool {
        match value {
            Value::String(text) if text.len() <= 4096 && !text.contains('\n') => {
                let paths = tool::readings(text, directory, home).into_iter().flatten();
                paths.flat_map(|it| both_names(Path::new(&it))).any(|path| {
                    self.all().any(|it| Path::new(&path).starts_with(it))
                        || self
                            .store
                            .iter()
                            .any(|it| path.strip_prefix(it).is_some_and(|it| it.starts_with('-')))
                })
            }
            Value::Array(items) => items.iter().any(|it| self.is_named_in(it, directory, home)),
            Value::Object(fields) => {
                fields.values().any(|it| self.is_named_in(it, directory, home))
            }
            _ => false,
        }
    }
}

/// A pattern for `under`. What it cannot spell becomes a wildcard, which only covers more.
fn pattern(path: &str) -> String {
    let mut pattern = String::new();
    for character in path.chars() {
        let is_special = character.is_control() || "*?{}\\$".contains(character);
        if !(is_special && pattern.ends_with('*')) {
            pattern.push(if is_special { '*' } else { character });
        }
    }
    pattern
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items.map(|it| quote(&it))).join(", "))
}
