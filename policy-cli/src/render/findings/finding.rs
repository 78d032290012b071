//! One thing found, in a policy or in the configuration.

use std::path::Path;

use policy_eval::{Diagnostic, printable};

use crate::warnings::Warning;

pub(super) struct Finding {
    pub(super) code: &'static str,
    pub(super) file: String,
    pub(super) line: u32,
    pub(super) column: u32,
    pub(super) end_line: u32,
    pub(super) end_column: u32,
    pub(super) message: String,
    pub(super) help: Option<String>,
    /// Shows the source. A configuration's is never shown, since it may hold a secret.
    pub(super) diagnostic: Option<Diagnostic>,
}

impl From<Diagnostic> for Finding {
    fn from(it: Diagnostic) -> Self {
        Self {
            code: it.code(),
            file: it.file().to_owned(),
            line: it.line(),
            column: it.column(),
            end_line: it.end_line(),
            end_column: it.end_column(),
            message: it.message().to_owned(),
            help: it.help().map(str::to_owned),
            diagnostic: Some(it),
        }
    }
}

impl Finding {
    pub(super) fn new(config: &Path, warning: &Warning) -> Self {
        let line = warning.line.unwrap_or(1).try_into().unwrap_or(u32::MAX);
        Self {
            code: warning.code.name(),
            file: warning.file.as_deref().unwrap_or(config).display().to_string(),
            line,
            column: 1,
            end_line: line,
            end_column: 1,
            message: printable(&warning.message).into_owned(),
            help: Some(printable(&warning.help).into_owned()),
            diagnostic: None,
        }
    }
}
