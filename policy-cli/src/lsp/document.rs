//! An open file, and the protocol's positions in it: lines from 0, columns in UTF-16 units.

use lsp_types::{DiagnosticSeverity, NumberOrString, Position, Range, TextEdit};
use policy_eval::tooling::{self, Catalogs};
use policy_eval::{Diagnostic, Severity};
use serde_json::{Value, json};

/// More would not help the reader, and would slow the editor down.
const MAX_DIAGNOSTICS: usize = 1000;

pub(super) struct Document {
    text: String,
    line_starts: Vec<usize>,
}

impl Document {
    pub(super) fn new(text: String) -> Self {
        let ends = text.match_indices(['\n', '\r']).map(|(index, _)| index);
        let ends = ends.filter(|&index| text.get(index..index + 2) != Some("\r\n"));
        let line_starts = std::iter::once(0).chain(ends.map(|index| index + 1)).collect();
        Self { text, line_starts }
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    /// Replaces a range, or without one the whole text.
    pub(super) fn edit(&mut self, range: Option<Range>, new: &str) {
        let (start, end) = range.map_or((0, self.text.len()), |range| {
            (self.offset(range.start), self.offset(range.end))
        });
        self.text.replace_range(start.min(end)..start.max(end), new);
        *self = Self::new(std::mem::take(&mut self.text));
    }

    /// A position past the end of its line, or of the text, means that end.
    pub(super) fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.line_starts.get(position.line as usize) else {
            return self.text.len();
        };
        let mut units = 0;
        let before = self.text.get(start..).unwrap_or_default().chars().take_while(|c| {
            units += c.len_utf16();
            units <= position.character as usize && !matches!(c, '\n' | '\r')
        });
        start + before.map(char::len_utf8).sum::<usize>()
    }

    pub(super) fn range(&self, start: usize, end: usize) -> Range {
        Range::new(self.position(start), self.position(end))
    }

    fn position(&self, offset: usize) -> Position {
        let line = self.line_starts.partition_point(|&start| start <= offset).saturating_sub(1);
        let before = self.line_starts.get(line).and_then(|&start| self.text.get(start..offset));
        Position::new(line as u32, before.unwrap_or_default().encode_utf16().count() as u32)
    }

    /// None while the text has errors, which the diagnostics show.
    pub(super) fn formatting(&self, name: &str) -> Option<Vec<TextEdit>> {
        let formatted = tooling::format(name, &self.text).ok()?;
        let edit = (formatted != self.text)
            .then(|| TextEdit::new(self.range(0, self.text.len()), formatted));
        Some(Vec::from_iter(edit))
    }

    pub(super) fn diagnostics(&self, name: &str, tools: &Catalogs) -> Vec<lsp_types::Diagnostic> {
        let findings = tooling::check(name, &self.text, tools);
        let problems = findings.diagnostics.iter().map(|found| match found.severity() {
            Severity::Warning => self.diagnostic(found, DiagnosticSeverity::WARNING),
            _ => self.diagnostic(found, DiagnosticSeverity::ERROR),
        });
        let notes = (findings.undecided.iter())
            .map(|note| self.diagnostic(note, DiagnosticSeverity::INFORMATION));
        problems.chain(notes).take(MAX_DIAGNOSTICS).collect()
    }

    /// A code action for each sure fix of a warning that touches `range`.
    pub(super) fn fixes(&self, uri: &str, range: Range, tools: &Catalogs) -> Vec<Value> {
        let findings = tooling::check(uri, &self.text, tools);
        let actions = findings.diagnostics.iter().filter_map(|found| {
            let (fix, shown) = (found.fix()?, self.diagnostic(found, DiagnosticSeverity::WARNING));
            let edit = TextEdit::new(self.range_of(fix.span), fix.replacement.clone());
            (shown.range.start <= range.end && range.start <= shown.range.end).then(|| {
                json!({
                    "title": fix.title,
                    "kind": "quickfix",
                    "isPreferred": true,
                    "diagnostics": [shown],
                    "edit": {"changes": {uri: [edit]}},
                })
            })
        });
        actions.take(MAX_DIAGNOSTICS).collect()
    }

    /// Spans count from after the byte order mark; the editor counts what it sent.
    fn range_of(&self, span: tooling::Span) -> Range {
        let mark = if self.text.starts_with('\u{FEFF}') { '\u{FEFF}'.len_utf8() } else { 0 };
        self.range(mark + span.start as usize, mark + span.end as usize)
    }

    fn diagnostic(&self, found: &Diagnostic, level: DiagnosticSeverity) -> lsp_types::Diagnostic {
        let help = found.help().map(|help| format!("\nhelp: {help}")).unwrap_or_default();
        lsp_types::Diagnostic {
            range: self.range_of(found.span()),
            severity: Some(level),
            code: Some(NumberOrString::String(found.code().to_owned())),
            source: Some("gavel".to_owned()),
            message: format!("{}{help}", found.message()),
            ..lsp_types::Diagnostic::default()
        }
    }
}
