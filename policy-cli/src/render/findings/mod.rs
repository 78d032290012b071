//! What `gavel check` found, in each of its formats.

mod finding;
mod github;
mod json;
mod location;
mod sarif;
mod text;

use std::path::Path;

use policy_eval::Severity;
use policy_eval::tooling::Findings;

use crate::warnings::Warning;
use crate::words::{count, number};
use finding::Finding;
pub(crate) use github::write_github;
pub(crate) use json::write_json;
pub(crate) use sarif::write_sarif;
pub(crate) use text::write_text;

#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    Error,
    Warning,
    /// A lint that the analysis could not settle. It never fails a check.
    Note,
}

#[derive(Default)]
pub(crate) struct Outcome {
    findings: Vec<(Level, Finding)>,
    pub(crate) checked: u64,
    pub(crate) fixed: u64,
    /// Why each of the other files could not be read.
    pub(crate) unread: Vec<String>,
}

impl Outcome {
    /// Adds one file's findings.
    pub(crate) fn add(&mut self, findings: Findings) {
        self.checked += 1;
        self.findings.extend(findings.diagnostics.into_iter().map(|it| match it.severity() {
            Severity::Warning => (Level::Warning, it.into()),
            _ => (Level::Error, it.into()),
        }));
        self.findings.extend(findings.undecided.into_iter().map(|it| (Level::Note, it.into())));
    }

    pub(crate) fn add_warning(&mut self, config: &Path, warning: &Warning) {
        self.findings.push((Level::Warning, Finding::new(config, warning)));
    }

    pub(crate) fn count(&self, level: Level) -> u64 {
        self.findings.iter().filter(|(found, _)| *found == level).count() as u64
    }

    fn summary(&self) -> String {
        let mut parts = vec![
            count(self.count(Level::Error), "error"),
            count(self.count(Level::Warning), "warning"),
        ];
        let fixes = self.findings.iter().filter_map(|(_, it)| it.diagnostic.as_ref()?.fix());
        if let fixable @ 1.. = fixes.count() as u64 {
            parts.push(format!("{} with a fix that --fix makes", number(fixable)));
        }
        if self.fixed > 0 {
            parts.push(format!("{} fixed", number(self.fixed)));
        }
        if let notes @ 1.. = self.count(Level::Note) {
            parts.push(count(notes, "undecided lint"));
        }
        if let unread @ 1.. = self.unread.len() as u64 {
            parts.push(format!("{} not read", count(unread, "file")));
        }
        format!("{} checked: {}", count(self.checked, "file"), parts.join(", "))
    }
}

/// For the formats that have one field for both.
fn message_and_help(finding: &Finding) -> String {
    match finding.help.as_deref() {
        Some(help) => format!("{}\nhelp: {help}", &finding.message),
        None => finding.message.clone(),
    }
}
