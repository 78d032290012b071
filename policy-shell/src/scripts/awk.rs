//! An `awk` program. Its `/` cannot be read without parsing it all, so any doubt counts.

use super::Files;
use crate::Kind;

/// Each `print` is read to the end of its statement, which bounds the work.
const MOST_PRINTS: usize = 256;

pub(crate) fn files(program: &str) -> Files<'_> {
    let is_call = |(at, _)| {
        let name = program.get(at + 1..).unwrap_or_default().trim_start();
        let rest = name.trim_start_matches(|it: char| it.is_alphanumeric() || "_:".contains(it));
        rest.len() < name.len() && rest.trim_start().starts_with(['(', '"'])
    };
    let unsure = ["getline", "ARGV", "SYMTAB", "\\\n", "\\\r"];
    if unsure.iter().any(|word| program.contains(word))
        || program.split("system").skip(1).any(|it| it.trim_start().starts_with('('))
        || program.match_indices('@').any(is_call)
        || program.matches("print").count() > MOST_PRINTS
    {
        return None;
    }
    let mut files = Vec::new();
    for (at, _) in program.match_indices("print") {
        files.extend(target(program.get(at..)?)?.map(|path| (Kind::Write, path)));
    }
    Some(files)
}

/// The file to which the statement prints, if any.
fn target(statement: &str) -> Option<Option<&str>> {
    let (mut characters, mut level) = (statement.chars(), 0_usize);
    let mut previous = ' ';
    while let Some(character) = characters.next() {
        match character {
            '"' => loop {
                match characters.next() {
                    Some('\\') => drop(characters.next()),
                    Some('"') | None => break,
                    _ => {}
                }
            },
            '/' | '#' => return (!characters.as_str().contains(['>', '|'])).then_some(None),
            '(' => level += 1,
            ')' => level = level.saturating_sub(1),
            ';' | '}' => break,
            '\n' if level == 0 && (previous.is_alphanumeric() || "\")]".contains(previous)) => {
                break;
            }
            '|' if characters.as_str().starts_with('|') => drop(characters.next()),
            '|' => return None,
            '>' if level == 0 => {
                let rest = characters.as_str().trim_start_matches('>').trim_start();
                let (path, after) = rest.strip_prefix('"')?.split_once('"')?;
                let ends = after.trim_start_matches(' ').starts_with([';', '}', '\n']);
                let is_file = !path.contains('\\') && !path.starts_with("/inet");
                return (ends && is_file).then_some(Some(path));
            }
            _ => {}
        }
        if !character.is_whitespace() {
            previous = character;
        }
    }
    Some(None)
}
