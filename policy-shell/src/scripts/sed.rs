//! A `sed` script, as GNU sed reads it.

use super::Files;
use crate::Kind;

pub(crate) fn files(script: &str) -> Files<'_> {
    let mut files = Vec::new();
    Reader { rest: script, knows_classes: true }.read(&mut files)?;
    // Other seds end `s/[/]…` at the slash in brackets, and most scripts then fail to parse.
    let (mut naive, mut more) = (Reader { rest: script, knows_classes: false }, Vec::new());
    let runs = naive.read(&mut more).is_none() && naive.rest == RUNS;
    if more != files {
        files.extend(more);
    }
    (!runs).then_some(files)
}

/// What a reader is left with once it has met a command that runs something.
const RUNS: &str = "\0";

struct Reader<'s> {
    rest: &'s str,
    knows_classes: bool,
}

impl<'s> Reader<'s> {
    fn next(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let next = characters.next();
        self.rest = characters.as_str();
        next
    }

    fn skip(&mut self, characters: &str) {
        self.rest = self.rest.trim_start_matches(|it| characters.contains(it));
    }

    fn until(&mut self, ends: &[char]) -> &'s str {
        let end = self.rest.find(ends).unwrap_or(self.rest.len());
        let (text, rest) = self.rest.split_at_checked(end).unwrap_or_default();
        self.rest = rest;
        text
    }

    fn file_name(&mut self) -> &'s str {
        self.skip(" \t");
        self.until(&['\n'])
    }

    fn read(&mut self, files: &mut Vec<(Kind, &'s str)>) -> Option<()> {
        loop {
            self.skip(" \t\n;0123456789$,~+!{}IM");
            let Some(mut command) = self.next() else { return Some(()) };
            if command == 's' {
                let delimiter = self.next()?;
                self.delimited(delimiter, true)?;
                self.delimited(delimiter, false)?;
                self.skip("gpiImM0123456789 \t");
                command = self.next().unwrap_or(';');
                if !";\n}#we".contains(command) {
                    return None;
                }
            }
            match command {
                '/' => self.delimited('/', true)?,
                '\\' => self.next().and_then(|delimiter| self.delimited(delimiter, true))?,
                'y' => {
                    let delimiter = self.next()?;
                    self.delimited(delimiter, false)?;
                    self.delimited(delimiter, false)?;
                }
                'a' | 'i' | 'c' => self.text(),
                'r' | 'R' => files.push((Kind::Read, self.file_name())),
                'w' | 'W' => files.push((Kind::Write, self.file_name())),
                '#' => drop(self.until(&['\n'])),
                ':' | 'b' | 't' | 'T' | 'v' => {
                    self.skip(" \t");
                    self.until(&[';', '\n', ' ', '\t', '\r', '\x0b', '\x0c', '}', '#']);
                }
                'e' => {
                    self.rest = RUNS;
                    return None;
                }
                _ if "=dDFgGhHlnNpPqQxz;\n}".contains(command) => {}
                _ => return None,
            }
        }
    }

    /// The text of `a`, `i` or `c`, which a backslash carries over to the next line.
    fn text(&mut self) {
        self.skip(" \t");
        // After `a\`, a second backslash is text in some releases and an escape in others.
        if self.rest.starts_with("\\\\") {
            self.until(&['\n']);
            return;
        }
        while let Some(character) = self.next().filter(|&it| it != '\n') {
            if character == '\\' {
                self.next();
            }
        }
    }

    fn delimited(&mut self, delimiter: char, is_regex: bool) -> Option<()> {
        if !delimiter.is_ascii() || "\\\n[".contains(delimiter) {
            return None;
        }
        loop {
            match self.next()? {
                found if found == delimiter => return Some(()),
                '\\' => drop(self.next()),
                '[' if is_regex && self.knows_classes => self.class()?,
                _ => {}
            }
        }
    }

    fn class(&mut self) -> Option<()> {
        self.rest = self.rest.strip_prefix('^').unwrap_or(self.rest);
        self.rest = self.rest.strip_prefix(']').unwrap_or(self.rest);
        loop {
            match self.next()? {
                ']' => return Some(()),
                '[' if self.rest.starts_with([':', '.', '=']) => {
                    let end = format!("{}]", self.next()?);
                    self.rest = self.rest.split_once(&end)?.1;
                }
                _ => {}
            }
        }
    }
}
