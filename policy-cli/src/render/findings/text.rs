//! Findings for a terminal.

use std::io::{self, Write};

use super::{Level, Outcome};
use crate::output::{Output, Tone};
use crate::render::cite;

pub(crate) fn write_text(outcome: &Outcome, out: &mut Output) -> io::Result<()> {
    for (level, it) in &outcome.findings {
        let shown = if *level == Level::Note {
            let label = out.paint(Tone::Heading, format_args!("note[{}]", it.code));
            format!("{label}: {}", cite(&it.file, it.line, &it.message))
        } else if let Some(diagnostic) = &it.diagnostic {
            diagnostic.render(out.has_colour())
        } else {
            let label = out.paint(Tone::Caution, format_args!("warning[{}]", it.code));
            format!(
                "{label}: {}\n  = help: {}",
                cite(&it.file, it.line, &it.message),
                it.help.as_deref().unwrap_or_default()
            )
        };
        writeln!(out, "{}\n", shown.trim_end())?;
    }
    writeln!(out, "{}", outcome.summary())
}
