//! A diagnostic as a terminal shows it.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::tree::Span;
use crate::{Diagnostic, Severity, Source, printable};

/// The most bytes shown before the underline, under it and after it.
const WINDOW: usize = 90;

pub(crate) fn render(diagnostic: &Diagnostic, source: &Source, colour: bool) -> String {
    let level = match diagnostic.severity() {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let line = diagnostic.line() as usize;
    // The position is given apart from the snippet, whose columns move when it is cut or escaped.
    let origin = Origin::path(printable(diagnostic.file()))
        .line(line)
        .char_column(diagnostic.column() as usize);
    let title = level.clone().primary_title(diagnostic.message()).id(diagnostic.code());
    let heading = Group::with_title(title).element(origin);
    let mut group = Group::with_level(level);
    let (shown, underline) = window(source, diagnostic.span());
    if !shown.is_empty() {
        let annotation = AnnotationKind::Primary.span(underline);
        group = group.element(Snippet::source(shown).line_start(line).annotation(annotation));
    }
    if let Some(help) = diagnostic.help() {
        group = group.element(Level::HELP.message(help));
    }
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    // The window is the only cut: no escaped line is wider than this.
    let rendered = renderer.term_width(32 * WINDOW).render(&[heading, group]);
    // Each group draws an empty gutter line where the two meet.
    let mut lines: Vec<&str> = rendered.lines().collect();
    lines.dedup();
    lines.join("\n")
}

/// The part of the span's first line that is shown, and the span's place in that.
fn window(source: &Source, span: Span) -> (String, Range<usize>) {
    let line = source.line_span(span.start);
    let text = source.slice(line);
    let place = |offset: u32| text.floor_char_boundary(offset.saturating_sub(line.start) as usize);
    let start = place(span.start);
    let end = place(span.end).clamp(start, text.floor_char_boundary(start + WINDOW));
    let from = text.floor_char_boundary(start.saturating_sub(WINDOW));
    let to = text.floor_char_boundary(end + WINDOW);
    let show = |range: Range<usize>| {
        printable(&text.get(range).unwrap_or_default().replace('\t', "    ")).into_owned()
    };
    let ellipsis = |cut: bool| if cut { "..." } else { "" };
    let before = format!("{}{}", ellipsis(from > 0), show(from..start));
    let marked = show(start..end);
    let shown = format!("{before}{marked}{}{}", show(end..to), ellipsis(to < text.len()));
    (shown, before.len()..before.len() + marked.len())
}
