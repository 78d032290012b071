//! The kinds of a call's steps.

use policy_lang::Root;

use super::{Kinds, address, place};
use crate::Call;
use crate::request::Shape;
use crate::shell::bash::{self, Kind, glob};
use crate::shell::{has_line, split};

/// What one step is, with none of the line's own text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StepKind {
    /// A command, by its name in the program table. `None` is any other.
    Run(Option<String>),
    /// A file or directory is read.
    Read(Kinds),
    /// A file or directory is written.
    Write(Kinds),
    /// A URL or host is reached.
    Fetch(Kinds),
    /// A word that may be a path or a URL.
    Guess(Kinds),
    /// A variable is set.
    Set,
    /// The line starts outside `cwd`, or has a word that is not known.
    Doubt,
    /// One of several actions that the tool's name may stand for.
    Reading,
}

/// The steps of a call's `command`. A call without one has none.
pub fn steps(call: &impl Call) -> Vec<StepKind> {
    if !has_line(call) {
        return Vec::new();
    }
    let starts_inside = match call.attribute(Root::Workdir).0 {
        Shape::Null => true,
        Shape::String(path) => place::of_path(path, call).has(Kinds::IN_CWD),
        _ => false,
    };
    let steps = split(call);
    let has_doubt = !starts_inside || steps.iter().any(|step| step.unknown.is_some());
    let kinds = steps.iter().map(|step| of_step(step, call));
    kinds.chain(has_doubt.then_some(StepKind::Doubt)).collect()
}

fn of_step(step: &bash::Step, call: &dyn Call) -> StepKind {
    let path = || place::of_step(&step.argument, call);
    let url = || address::of_url(&glob::show(&step.argument));
    match step.kind {
        Kind::Run if step.argument.is_empty() => StepKind::Run(step.command.table_name()),
        Kind::Run => StepKind::Reading,
        Kind::Set => StepKind::Set,
        Kind::Fetch if step.is_guess => StepKind::Guess(url()),
        Kind::Fetch => StepKind::Fetch(url()),
        _ if step.is_guess => StepKind::Guess(path()),
        Kind::Read => StepKind::Read(path()),
        Kind::Write => StepKind::Write(path()),
    }
}
