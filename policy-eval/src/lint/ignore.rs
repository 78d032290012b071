//! Comments that silence lints for one statement: `# gavel: ignore NAME, NAME -- reason`.

use foldhash::HashSet;
use policy_lang::tree::{Document, Span, Statement};

pub(super) struct Ignores<'a> {
    statements: &'a [Statement],
    /// A statement's place, and a name.
    silenced: HashSet<(usize, &'a str)>,
    /// Each name as written, with its comment. It is empty if the comment names nothing.
    pub(super) names: Vec<(&'a str, Span)>,
}

impl<'a> Ignores<'a> {
    pub(super) fn read(document: &'a Document) -> Self {
        let (source, statements) = (&document.source, document.statements.as_slice());
        let mut ignores = Self { statements, silenced: HashSet::default(), names: Vec::new() };
        // Names from the comment lines just read, which wait for a statement to start.
        let mut above = Vec::new();
        let mut start = 0;
        for piece in source.text().split_inclusive('\n').flat_map(lines) {
            let line = piece.trim_end_matches(['\n', '\r']);
            let end = start + line.len() as u32;
            let comment = comment(line);
            for name in comment.into_iter().flat_map(names) {
                let length = comment.map_or(0, str::len) as u32;
                ignores.names.push((name, Span { start: end - length, end }));
                above.push(name);
            }
            if let Some(place) = ignores.statement_in(Span { start, end }) {
                ignores.silenced.extend(above.drain(..).map(|name| (place, name)));
            } else if comment.is_none() {
                above.clear();
            }
            start += piece.len() as u32;
        }
        ignores
    }

    pub(super) fn silences(&self, lint: &str, span: Span) -> bool {
        self.statement_in(span).is_some_and(|place| self.silenced.contains(&(place, lint)))
    }

    fn statement_in(&self, span: Span) -> Option<usize> {
        let place = self.statements.partition_point(|it| it.span.end <= span.start);
        self.statements.get(place).filter(|it| it.span.start <= span.end).map(|_| place)
    }
}

/// Splits at each CR that ends a line by itself.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let end = rest.find('\r').map_or(rest.len(), |at| at + 1);
        let end = if rest.get(end..) == Some("\n") { rest.len() } else { end };
        let (line, after) = rest.split_at_checked(end)?;
        rest = after;
        (!line.is_empty()).then_some(line)
    })
}

/// The line from the first `#` that is in no string.
fn comment(line: &str) -> Option<&str> {
    let (mut quote, mut escaped) = (None, false);
    for (at, byte) in line.bytes().enumerate() {
        match (quote, byte) {
            (None, b'#') => return line.get(at..),
            (None, b'"' | b'\'') => quote = Some(byte),
            (Some(open), _) if byte == open && !escaped => quote = None,
            _ => escaped = quote == Some(b'"') && byte == b'\\' && !escaped,
        }
    }
    None
}

fn names(comment: &str) -> Vec<&str> {
    let list = comment
        .trim_start_matches('#')
        .trim_start()
        .strip_prefix("gavel:")
        .and_then(|rest| rest.trim_start().strip_prefix("ignore"))
        .filter(|rest| !rest.starts_with(char::is_alphanumeric));
    let Some(list) = list else { return Vec::new() };
    let words = list.split(|c: char| c == ',' || c.is_whitespace()).filter(|it| !it.is_empty());
    let names: Vec<_> = words.take_while(|word| !word.starts_with("--")).collect();
    if names.is_empty() { vec![""] } else { names }
}
