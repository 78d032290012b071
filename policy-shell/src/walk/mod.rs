//! Goes through a line's tree and gathers its steps.

mod control;
mod expansion;
mod files;
mod find;
mod places;
mod program;
mod simple;
mod variables;
mod wrappers;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

use self::places::Places;
use crate::syntax::{self, Script};
use crate::word::Word;
use crate::{Command, Kind, MAX_DEPTH, MAX_LINE_BYTES, MAX_STEPS, Step, Unknown, glob, path};

/// The bytes that a line may read and make, with loops and wrappers unrolled.
const BUDGET: usize = 32 * MAX_LINE_BYTES;

static NO_COMMAND: LazyLock<Arc<Command>> = LazyLock::new(Arc::default);

/// The directories from which a line's paths are taken.
#[derive(Clone, Copy, Debug, Default)]
pub struct Directories<'d> {
    /// Where it starts. If this is not absolute, neither are the paths taken from it; `None` is a
    /// directory that is not known.
    pub workdir: Option<&'d str>,
    /// What `~` stands for.
    pub home: Option<&'d str>,
}

/// The steps of a line, in order. There is at least one that is no guess. `None` stands for a
/// line that is not text.
pub fn steps(line: Option<&str>, directories: Directories<'_>) -> Vec<Step> {
    walk(line, directories).0
}

/// Each path of a line as its step has it, and as the system gets it. They differ by `..`, which
/// the system takes from where a symbolic link leads.
pub fn paths(line: &str, directories: Directories<'_>) -> BTreeSet<(String, String)> {
    let (steps, climbs) = walk(Some(line), directories);
    let files = steps.into_iter().filter(|it| matches!(it.kind, Kind::Read | Kind::Write));
    let mut paths = BTreeSet::new();
    for Step { argument, .. } in files.filter(|it| glob::is_known(&it.argument)) {
        let path = argument.trim_end_matches(glob::WHOLE);
        let end = argument.get(path.len()..).unwrap_or_default();
        let written = climbs.get(path).into_iter().flatten().map(|it| format!("{it}{end}"));
        paths.extend(written.chain([argument.clone()]).map(|it| (argument.clone(), it)));
    }
    paths
}

type Climbs = BTreeMap<String, BTreeSet<String>>;

fn walk(line: Option<&str>, directories: Directories<'_>) -> (Vec<Step>, Climbs) {
    let line = line.ok_or(Unknown::line("the command is missing, or is not a string"));
    let script = match line.and_then(|line| syntax::parse(line, 0)) {
        Ok(script) => script,
        Err(unknown) => return (unknown_steps(unknown), Climbs::new()),
    };
    let mut walker = Walker::new(directories, Facts::default());
    walker.run(&script);
    if walker.must_go_again() {
        walker = Walker::new(directories, walker.facts);
        walker.run(&script);
    }
    if walker.steps.is_empty() {
        walker.push(Kind::Run, String::new(), &NO_COMMAND, None);
    }
    (walker.steps, walker.climbs)
}

/// The five steps of an unknown command.
fn unknown_steps(unknown: Unknown) -> Vec<Step> {
    let command = Arc::new(Command::unknown());
    let step = |kind| Step {
        kind,
        argument: if kind == Kind::Run { String::new() } else { glob::UNKNOWN.into() },
        is_guess: false,
        command: Arc::clone(&command),
        unknown: Some(unknown.clone()),
    };
    [Kind::Run, Kind::Read, Kind::Write, Kind::Fetch, Kind::Set].map(step).into()
}

/// What a late part of a line can change about an earlier one, through a loop or a function.
#[derive(Default)]
struct Facts {
    /// The variables that it sets, other than by one plain `for`.
    assigned: BTreeSet<String>,
    exported: BTreeSet<String>,
    exports_all: bool,
    has_arrays: bool,
    /// Every place that it may be in.
    places: Places,
    /// It has a function or a trap.
    defers: bool,
    /// A function or a trap changes directory.
    drifts: bool,
    /// It writes to a path such as `/dev/fd/3`, which opens that file anew.
    reopens: bool,
    /// It reads from a file on a descriptor other than 0.
    holds_files: bool,
}

/// Where a command's standard input comes from.
#[derive(Clone, Default)]
enum Input {
    /// Whatever the whole line has.
    Inherited,
    #[default]
    Unknown,
    File,
    Text(Word),
    /// The paths that `find` prints.
    Found(Vec<Word>),
    /// The script that a shell is reading.
    Script,
}

struct Walker<'d> {
    directories: Directories<'d>,
    facts: Facts,
    steps: Vec<Step>,
    /// The paths that were written with `..`, by what they come to without it.
    climbs: Climbs,
    /// The variables whose values were taken as known.
    trusted: BTreeSet<String>,
    /// The variable of each `for` around this point, with its value.
    bound: Vec<(String, Word)>,
    places: Places,
    /// The places that the innermost loop has been in.
    visited: Places,
    input: Input,
    /// What the last command is known to print.
    output: Input,
    /// This runs as another user, or without the line's variables.
    is_foreign: bool,
    /// This may be run by a shell that has only POSIX's syntax.
    is_posix: bool,
    is_deferred: bool,
    has_unknown: bool,
    depth: usize,
    budget: usize,
}

impl<'d> Walker<'d> {
    fn new(directories: Directories<'d>, mut facts: Facts) -> Self {
        let places = Places::at(
            directories
                .workdir
                .and_then(|it| path::join(".", it))
                .filter(|it| glob::is_literal(it)),
        );
        facts.places.add(&places);
        Self {
            directories,
            facts,
            steps: Vec::with_capacity(8),
            climbs: Climbs::new(),
            trusted: BTreeSet::new(),
            bound: Vec::new(),
            places,
            visited: Places::default(),
            input: Input::Inherited,
            output: Input::Unknown,
            is_foreign: false,
            is_posix: false,
            is_deferred: false,
            has_unknown: false,
            depth: 0,
            budget: BUDGET,
        }
    }

    fn run(&mut self, script: &Script) {
        self.script(script);
        if self.budget == 0 {
            self.steps.truncate(MAX_STEPS);
            self.steps.extend(unknown_steps(Unknown::TOO_MUCH));
        }
    }

    fn must_go_again(&self) -> bool {
        let facts = &self.facts;
        !self.trusted.is_disjoint(&facts.assigned)
            || !facts.exported.is_disjoint(&facts.assigned)
            || (facts.defers && facts.places.len() > 1)
            || (facts.reopens && facts.holds_files)
            || facts.exports_all
            || facts.has_arrays
    }

    /// False once the line has cost too much. The walk then only unwinds.
    fn spend(&mut self, bytes: usize) -> bool {
        self.budget = self.budget.saturating_sub(bytes + 32);
        self.budget > 0
    }

    fn push(
        &mut self,
        kind: Kind,
        argument: String,
        command: &Arc<Command>,
        unknown: Option<Unknown>,
    ) {
        self.add(Step { kind, argument, is_guess: false, command: Arc::clone(command), unknown });
    }

    fn add(&mut self, mut step: Step) {
        if self.steps.len() >= MAX_STEPS {
            self.budget = 0;
        }
        // A rule may read the whole command for each step.
        if self.spend(step.argument.len() + step.command.shown().len() / 16) {
            if step.unknown.is_none() && step.command.text().is_none() {
                step.unknown =
                    step.command.words.iter().find(|it| !it.is_known()).map(Unknown::word);
            }
            self.steps.push(step);
        }
    }

    /// Adds an unknown command. A second would decide the same, so it adds nothing.
    fn unknown(&mut self, unknown: Unknown) {
        if !std::mem::replace(&mut self.has_unknown, true) {
            unknown_steps(unknown).into_iter().for_each(|step| self.add(step));
        }
    }

    /// Walks one level deeper, if the bounds allow.
    fn deeper<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MAX_DEPTH {
            self.unknown(Unknown::TOO_DEEP);
            return None;
        }
        self.depth += 1;
        let result = self.spend(0).then(|| walk(self));
        self.depth -= 1;
        result
    }
}
