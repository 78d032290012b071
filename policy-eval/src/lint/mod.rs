//! Finds statements that compile, but probably do not do what their author meant.
//!
//! A lint is one file with a [`Lint`] in it, and one line in the list below.

mod allow_everything;
mod dead_rule;
mod dollar_in_string;
mod fixes;
mod granting_ask;
mod ignore;
mod impossible_value;
mod missing_has;
mod omitted_argument;
mod raw_scope;
mod redundant_rule;
mod runs_without_command;
mod shell_as_text;
mod subject;
mod type_mismatch;
mod unanchored_regex;
mod uncovered_argument;
mod unknown_action;
mod unknown_argument;
mod unknown_lint;
mod unsupplied_attribute;
mod unused_let;
mod wildcard_in_equality;

use foldhash::HashSet;
use policy_lang::tree::Span;
use policy_lang::{Diagnostic, Fix, Severity};
pub use unsupplied_attribute::Supplies;

use self::ignore::Ignores;
use self::subject::Subject;
use crate::analysis::{Analysis, Escapes};
use crate::catalog::Catalogs;
use crate::layer::Layer;

/// Every lint, in the order in which they run.
pub const LINTS: &[Lint] = &[
    dead_rule::LINT,
    redundant_rule::LINT,
    granting_ask::LINT,
    unused_let::LINT,
    allow_everything::LINT,
    unanchored_regex::LINT,
    wildcard_in_equality::LINT,
    raw_scope::LINT,
    dollar_in_string::LINT,
    shell_as_text::LINT,
    runs_without_command::LINT,
    unknown_action::LINT,
    unknown_argument::LINT,
    type_mismatch::LINT,
    impossible_value::LINT,
    missing_has::LINT,
    omitted_argument::LINT,
    uncovered_argument::LINT,
    unsupplied_attribute::LINT,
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
    /// The lines of the `expect` statements that do not hold.
    failing: Vec<u32>,
    /// Whether the analysis used up its steps.
    is_partial: bool,
}

/// Compiles one file and runs every lint on it.
pub fn check(file: &str, text: &str, catalogs: &Catalogs) -> Findings {
    check_with(file, text, catalogs, None)
}

/// The same, for a policy whose attributes come from a host that `supplies` describes.
pub fn check_with(
    file: &str,
    text: &str,
    catalogs: &Catalogs,
    supplies: Option<&Supplies>,
) -> Findings {
    let lint = |text: &str| run(file, text, catalogs, supplies);
    let mut findings = lint(text);
    fixes::withdraw_harmful(&mut findings, text, &lint);
    findings
}

fn run(file: &str, text: &str, catalogs: &Catalogs, supplies: Option<&Supplies>) -> Findings {
    let layer = match crate::builder::parse(file, text) {
        Ok(document) => Layer::compile(document, 0),
        Err(diagnostics) => return Findings { diagnostics, ..Findings::default() },
    };
    let analysis = &Analysis::new(&layer);
    let mut context = Context {
        layer: &layer,
        analysis,
        escapes: &Escapes::new(analysis, catalogs),
        catalogs,
        supplies,
        subjects: &subject::of(&layer, catalogs),
        ignores: &Ignores::read(&layer.document),
        running: "",
        findings: Findings::default(),
        said: HashSet::default(),
        unfinished: Vec::new(),
    };
    for lint in LINTS {
        context.running = lint.name;
        (lint.check)(&mut context);
    }
    context.finish()
}

/// What a lint reads, and where it reports.
pub(crate) struct Context<'a> {
    layer: &'a Layer,
    analysis: &'a Analysis<'a>,
    escapes: &'a Escapes<'a>,
    catalogs: &'a Catalogs,
    supplies: Option<&'a Supplies>,
    /// The rules and limits that cover a tool of the catalogs.
    subjects: &'a [Subject<'a>],
    ignores: &'a Ignores<'a>,
    running: &'static str,
    findings: Findings,
    /// A fault in a `let` is met at each of its uses.
    said: HashSet<(Span, String)>,
    /// The notes from after the analysis had used its steps.
    unfinished: Vec<Diagnostic>,
}

impl Context<'_> {
    fn warn(&mut self, span: Span, message: String, help: String) {
        self.warn_with_fix(span, message, help, None);
    }

    fn warn_with_fix(&mut self, span: Span, message: String, help: String, fix: Option<Fix>) {
        if let Some(mut warning) = self.diagnostic(span, message) {
            warning.set_fix(fix);
            self.findings.diagnostics.push(warning.with_help(help));
        }
    }

    fn undecided(&mut self, span: Span, message: String) {
        let note = self.diagnostic(span, message);
        if self.analysis.is_exhausted() || self.escapes.is_exhausted() {
            self.unfinished.extend(note);
        } else {
            self.findings.undecided.extend(note);
        }
    }

    fn diagnostic(&mut self, span: Span, message: String) -> Option<Diagnostic> {
        let source = &self.layer.document.source;
        (!self.ignores.silences(self.running, span) && self.said.insert((span, message.clone())))
            .then(|| Diagnostic::new(Severity::Warning, self.running, source, span, message))
    }

    fn finish(self) -> Findings {
        let (mut findings, source) = (self.findings, &self.layer.document.source);
        findings.is_partial = self.analysis.is_exhausted() || self.escapes.is_exhausted();
        findings.failing = fixes::failing(self.layer, self.catalogs);
        if let Some(first) = self.unfinished.first() {
            let rules = self.unfinished.iter().map(Diagnostic::line).collect::<HashSet<_>>().len();
            let message = format!(
                "too many rules overlap to work out every lint: {rules} of them, such as this one, were not fully checked"
            );
            let note =
                Diagnostic::new(Severity::Warning, first.code(), source, first.span(), message);
            findings.undecided.push(note);
        }
        findings.diagnostics.sort_by_key(|it| it.span().start);
        findings.undecided.sort_by_key(|it| it.span().start);
        findings
    }
}
