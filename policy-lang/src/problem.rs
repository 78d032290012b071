//! An error on its way to becoming a diagnostic.

use crate::tree::Span;
use crate::{Diagnostic, Severity, Source};

pub(crate) type Checked<T> = Result<T, Problem>;

/// Why a statement is bad. Empty when the cause is reported elsewhere, as for a broken `let`.
#[derive(Debug)]
pub(crate) struct Problem(Option<Box<Details>>);

#[derive(Debug)]
struct Details {
    code: &'static str,
    span: Span,
    message: String,
    help: Option<String>,
}

impl Problem {
    pub(crate) const ALREADY_REPORTED: Self = Self(None);

    pub(crate) fn new(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Some(Box::new(Details { code, span, message, help: None })))
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        if let Some(details) = &mut self.0 {
            details.help = Some(help.into());
        }
        self
    }

    pub(crate) fn at(mut self, span: Span) -> Self {
        if let Some(details) = &mut self.0 {
            details.span = span;
        }
        self
    }

    pub(crate) fn into_diagnostic(self, source: &Source) -> Option<Diagnostic> {
        let Details { code, span, message, help } = *self.0?;
        let diagnostic = Diagnostic::new(Severity::Error, code, source, span, message);
        Some(match help {
            Some(help) => diagnostic.with_help(help),
            None => diagnostic,
        })
    }

    /// The message and its help in one line, for text that is in no file.
    pub(crate) fn into_sentence(self) -> String {
        match self.0.map(|details| (details.message, details.help)) {
            Some((message, Some(help))) => format!("{message}; {help}"),
            Some((message, None)) => message,
            None => String::new(),
        }
    }
}
