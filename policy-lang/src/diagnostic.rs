//! What is wrong with a policy, where, and how to fix it.

use std::fmt;

use crate::tree::Span;
use crate::{Source, printable};

/// How much a [`Diagnostic`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The file yields no policy.
    Error,
    /// The policy works, but probably not as its author meant.
    Warning,
}

impl Severity {
    /// `error` or `warning`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// One error or warning about a place in a policy file.
///
/// It displays as [`render(false)`](Self::render).
#[derive(Clone, Debug)]
pub struct Diagnostic {
    severity: Severity,
    code: &'static str,
    source: Source,
    span: Span,
    message: String,
    help: Option<String>,
    fix: Option<Box<Fix>>,
}

/// An edit that surely mends what a lint found.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Fix {
    /// What it does, as a command.
    pub title: String,
    pub span: Span,
    pub replacement: String,
}

impl Diagnostic {
    #[doc(hidden)]
    pub fn new(
        severity: Severity,
        code: &'static str,
        source: &Source,
        span: Span,
        message: impl Into<String>,
    ) -> Self {
        let message = printable(&message.into()).into_owned();
        Self { severity, code, source: source.clone(), span, message, help: None, fix: None }
    }

    #[doc(hidden)]
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(printable(&help.into()).into_owned());
        self
    }

    #[doc(hidden)]
    pub fn set_fix(&mut self, fix: Option<Fix>) {
        self.fix = fix.map(Box::new);
    }

    #[doc(hidden)]
    pub fn fix(&self) -> Option<&Fix> {
        self.fix.as_deref()
    }

    #[doc(hidden)]
    pub fn span(&self) -> Span {
        self.span
    }

    /// A stable name for this kind of problem, such as `unknown-attribute`.
    pub fn code(&self) -> &'static str {
        self.code
    }

    /// Whether this is an error or a warning.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// The name that the file was given under.
    pub fn file(&self) -> &str {
        self.source.name()
    }

    /// The line where the problem starts, counted from 1.
    pub fn line(&self) -> u32 {
        self.source.line(self.span.start)
    }

    /// The column where the problem starts, in characters, counted from 1.
    pub fn column(&self) -> u32 {
        self.source.position(self.span.start).1
    }

    /// The line where the problem ends, counted from 1.
    pub fn end_line(&self) -> u32 {
        self.source.line(self.span.end)
    }

    /// The column just past the problem's last character, counted from 1.
    pub fn end_column(&self) -> u32 {
        self.source.position(self.span.end).1
    }

    /// What is wrong, in one line that is safe to print.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// How to fix it, in one line that is safe to print.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }

    /// The message, the source underlined and the fix, for a terminal, with no final line break.
    pub fn render(&self, colour: bool) -> String {
        crate::render::render(self, &self.source, colour)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}
