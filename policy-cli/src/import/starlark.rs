//! Reads Starlark that holds nothing but calls with literal arguments.

use super::Invalid;

/// A pattern and a list of examples are lists of lists.
const DEEPEST: usize = 2;

pub(super) enum Value {
    Text(String),
    List(Vec<Value>),
}

pub(super) struct Call<'t> {
    pub(super) line: usize,
    pub(super) function: &'t str,
    /// A positional one has no name.
    pub(super) arguments: Vec<(Option<&'t str>, Value)>,
}

pub(super) fn calls(text: &str) -> Result<Vec<Call<'_>>, Invalid> {
    let (mut reader, mut calls) = (Reader { rest: text, line: 1 }, Vec::new());
    while !reader.skip_space().is_empty() {
        let line = reader.line;
        let function = reader.name().filter(|_| reader.take("("));
        let function = function.ok_or_else(|| reader.expected("a call"))?;
        calls.push(Call { line, function, arguments: reader.items(")", Reader::argument)? });
        reader.take(";");
    }
    Ok(calls)
}

#[derive(Clone, Copy)]
struct Reader<'t> {
    rest: &'t str,
    line: usize,
}

impl<'t> Reader<'t> {
    fn advance_while(&mut self, wanted: impl Fn(char) -> bool) -> &'t str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.line += taken.matches('\n').count();
        self.rest = rest;
        taken
    }

    fn skip_space(&mut self) -> &'t str {
        loop {
            self.advance_while(char::is_whitespace);
            if !self.rest.starts_with('#') {
                return self.rest;
            }
            self.advance_while(|c| c != '\n' && c != '\r');
        }
    }

    fn take(&mut self, token: &str) -> bool {
        self.skip_space().strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn name(&mut self) -> Option<&'t str> {
        self.skip_space();
        Some(self.advance_while(|c| c.is_alphanumeric() || c == '_')).filter(|it| !it.is_empty())
    }

    fn expected(&self, what: &str) -> Invalid {
        let cause = format!(
            "expected {what}; gavel reads only calls such as `prefix_rule(pattern = [\"ls\"])`, \
             with literal strings and lists, so write out any variable, loop or function"
        );
        Invalid { line: self.line, cause }
    }

    fn items<T>(
        &mut self,
        end: &str,
        item: impl Fn(&mut Self) -> Result<T, Invalid>,
    ) -> Result<Vec<T>, Invalid> {
        let mut items = Vec::new();
        while !self.take(end) {
            items.push(item(self)?);
            if !self.take(",") && !self.rest.starts_with(end) {
                return Err(self.expected(&format!("`,` or `{end}`")));
            }
        }
        Ok(items)
    }

    fn argument(&mut self) -> Result<(Option<&'t str>, Value), Invalid> {
        let mut ahead = *self;
        let name = ahead.name().filter(|_| ahead.take("="));
        if name.is_some() {
            *self = ahead;
        }
        Ok((name, self.value(0)?))
    }

    fn value(&mut self, depth: usize) -> Result<Value, Invalid> {
        if depth < DEEPEST && self.take("[") {
            return self.items("]", |reader| reader.value(depth + 1)).map(Value::List);
        }
        let is_raw = self.skip_space().starts_with('r');
        let rest = self.rest.strip_prefix('r').unwrap_or(self.rest);
        let marks = ["\"\"\"", "'''", "\"", "'"];
        let opened = marks.into_iter().find_map(|mark| Some((mark, rest.strip_prefix(mark)?)));
        let (mark, rest) = opened.ok_or_else(|| self.expected("a string"))?;
        let (mut text, mut chars) = (String::new(), rest.chars());
        loop {
            if let Some(rest) = chars.as_str().strip_prefix(mark) {
                self.rest = rest;
                return Ok(Value::Text(text));
            }
            match chars.next() {
                Some('\\') => match (chars.next(), is_raw) {
                    (Some(c @ ('\\' | '"' | '\'')), false) => text.push(c),
                    (Some('n'), false) => text.push('\n'),
                    (Some('r'), false) => text.push('\r'),
                    (Some('t'), false) => text.push('\t'),
                    (Some(c), true) if !"\"'\n".contains(c) => text.extend(['\\', c]),
                    _ => return Err(self.expected(r#"one of the escapes \\ \" \' \n \r \t"#)),
                },
                Some('\r') => {}
                Some(c) if c != '\n' || mark.len() > 1 => {
                    self.line += usize::from(c == '\n');
                    text.push(c);
                }
                _ => return Err(self.expected("a closing quote")),
            }
        }
    }
}
