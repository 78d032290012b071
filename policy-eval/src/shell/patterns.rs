//! The patterns after one `runs`.

use foldhash::{HashMap, HashSet};
use policy_lang::tree::{Document, Spanned};
use policy_lang::{Diagnostic, Root, Severity};
use smol_str::SmolStr;

use super::bash::{Command, Match, Pattern};
use super::line::split;
use crate::Truth;
use crate::request::{Call, Shape};

pub(crate) struct Patterns {
    by_program: HashMap<SmolStr, Vec<Pattern>>,
    /// Those whose program has a wildcard.
    others: Vec<Pattern>,
    /// As they were written, so that examples come in a fixed order.
    order: Vec<SmolStr>,
}

impl Patterns {
    /// [`bad_patterns`] has found none among them.
    pub(crate) fn new(written: &[SmolStr]) -> Self {
        let (mut by_program, mut others, mut order) =
            (HashMap::<_, Vec<_>>::default(), Vec::new(), Vec::new());
        for pattern in written.iter().filter_map(|text| Pattern::parse(text).ok()) {
            let Some(program) = pattern.program().map(SmolStr::new) else {
                others.push(pattern);
                continue;
            };
            let same = by_program.entry(program.clone()).or_default();
            order.extend(same.is_empty().then_some(program));
            same.push(pattern);
        }
        Self { by_program, others, order }
    }

    /// The programs of which a command must have one, unless it may have any.
    pub(crate) fn programs(&self) -> Option<&[SmolStr]> {
        self.others.is_empty().then_some(&self.order)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Pattern> + Clone {
        self.order.iter().filter_map(|it| self.by_program.get(it)).flatten().chain(&self.others)
    }

    /// Those that may match a command with this program.
    pub(crate) fn near(&self, program: &str) -> impl Iterator<Item = &Pattern> {
        self.by_program.get(program).into_iter().flatten().chain(&self.others)
    }

    #[inline(never)]
    pub(crate) fn holds(&self, call: &dyn Call) -> Truth {
        let home = call.attribute(Root::Home).as_str();
        let truth = with_command(call, |command| {
            Some(Truth::any(self.near(command.program()?).map(|it| match it.test(command, home) {
                Match::No => Truth::False,
                Match::Maybe => Truth::Unsure,
                Match::Yes => Truth::True,
            })))
        });
        truth.unwrap_or(Truth::Unsure)
    }
}

/// Reads a step's command. The analysis gives one as text, which stands for its first step.
pub(crate) fn with_command<T>(
    call: &dyn Call,
    read: impl FnOnce(&Command) -> Option<T>,
) -> Option<T> {
    match call.attribute(Root::Command).0 {
        Shape::Command(command) => read(command),
        Shape::String(_) => read(&split(call).first()?.command),
        _ => None,
    }
}

/// An error for each pattern after `runs` that is no simple command.
pub(crate) fn bad_patterns(document: &Document) -> Vec<Diagnostic> {
    let mut seen = HashSet::default();
    let unseen = document.command_patterns.iter().filter(|it| seen.insert(it.span));
    let errors = unseen.filter_map(|Spanned { value, span }| {
        let error = Diagnostic::new(Severity::Error, "bad-command", &document.source, *span, Pattern::parse(value).err()?);
        Some(error.with_help("write a program and its first words, as in \"git push --force\"; each command of a line is tested alone"))
    });
    errors.collect()
}
