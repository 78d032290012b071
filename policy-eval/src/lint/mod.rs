//! Finds statements that compile, but probably do not do what their author meant.
//!
//! A lint is one file with a [`Lint`] in it, and one line in the list below.

mod allow_everything;
mod catalog;
mod dead_rule;
mod ignore;
mod impossible_value;
mod missing_has;
mod redundant_rule;
mod subject;
mod type_mismatch;
mod unanchored_regex;
mod unknown_action;
mod unknown_argument;
mod unknown_lint;
mod unused_let;
mod walk;
mod wildcard_in_equality;
mod wording;

pub use catalog::{CatalogError, Catalogs};
use policy_lang::tree::Span;
use policy_lang::{Diagnostic, Severity};

use self::ignore::Ignores;
use self::subject::Subject;
use crate::analysis::Analysis;
use crate::layer::Layer;

/// Every lint, in the order in which they run.
pub const LINTS: &[Lint] = &[
    dead_rule::LINT,
    redundant_rule::LINT,
    unused_let::LINT,
    allow_everything::LINT,
    unanchored_regex::LINT,
    wildcard_in_equality::LINT,
    unknown_action::LINT,
    unknown_argument::LINT,
    type_mismatch::LINT,
    impossible_value::LINT,
    missing_has::LINT,
    unknown_lint::LINT,
];

/// One kind of warning.
#[derive(Clone, Copy, Debug)]
pub struct Lint {
    /// The code of its diagnostics, and its name in a `# gavel: ignore` comment.
    pub name: &'static str,
    /// What it finds, in one line.
    pub summary: &'static str,
    check: fn(&mut Context<'_>),
}

/// What [`check`] found in one file, each list in the order of the file.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// The compile errors, or if there are none, the warnings.
    pub diagnostics: Vec<Diagnostic>,
    /// Notes that the analysis could not settle a lint. They are never a failure.
    pub undecided: Vec<Diagnostic>,
}

/// Compiles one file and runs every lint on it.
pub fn check(file: &str, text: &str, catalogs: &Catalogs) -> Findings {
    let layer = match policy_lang::parse(file, text) {
        Ok(document) => Layer::compile(document, 0),
        Err(diagnostics) => return Findings { diagnostics, undecided: Vec::new() },
    };
    let mut context = Context {
        layer: &layer,
        analysis: &Analysis::new(&layer),
        catalogs,
        subjects: &subject::of(&layer, catalogs),
        ignores: &Ignores::read(&layer.document),
        running: "",
        findings: Findings::default(),
    };
    for lint in LINTS {
        context.running = lint.name;
        (lint.check)(&mut context);
    }
    let mut findings = context.findings;
    findings.diagnostics.sort_by_key(|it| it.span().start);
    findings.undecided.sort_by_key(|it| it.span().start);
    findings
}

/// What a lint reads, and where it reports.
pub(crate) struct Context<'a> {
    layer: &'a Layer,
    analysis: &'a Analysis<'a>,
    catalogs: &'a Catalogs,
    /// The rules and limits that cover a tool of the catalogs.
    subjects: &'a [Subject<'a>],
    ignores: &'a Ignores<'a>,
    running: &'static str,
    findings: Findings,
}

impl Context<'_> {
    fn warn(&mut self, span: Span, message: String, help: String) {
        let warning = self.diagnostic(span, message).map(|it| it.with_help(help));
        self.findings.diagnostics.extend(warning);
    }

    fn undecided(&mut self, span: Span, message: String) {
        let note = self.diagnostic(span, message);
        self.findings.undecided.extend(note);
    }

    fn diagnostic(&self, span: Span, message: String) -> Option<Diagnostic> {
        let source = &self.layer.document.source;
        (!self.ignores.silences(self.running, span))
            .then(|| Diagnostic::new(Severity::Warning, self.running, source, span, message))
    }
}
