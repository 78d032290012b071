//! The shell line that a host runs.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use agent_hooks::Host;

use crate::error::Error;

pub(super) fn join(words: &[OsString]) -> Result<String, Error> {
    let quoted = words.iter().map(|word| {
        let not_text = || format!("{} is not UTF-8, so settings cannot name it", word.display());
        word.to_str().map(quote).ok_or_else(|| Error::Install(not_text()))
    });
    Ok(quoted.collect::<Result<Vec<_>, _>>()?.join(" "))
}

/// Hosts expand `$NAME` before the shell sees its quotes, so a `$` is parted from what follows.
fn quote(word: &str) -> String {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "_-./:@=".contains(it);
    if !word.is_empty() && !word.starts_with('=') && word.chars().all(is_plain) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''").replace('$', "$''"))
}

/// The words of a line that runs gavel's hook for `host` and nothing else.
pub(super) fn split(line: &str, host: Host) -> Option<Vec<String>> {
    let words = shlex::split(line)?;
    let [program, command, name, options @ ..] = words.as_slice() else { return None };
    let program = Path::new(program);
    let is_gavel = program.file_name()?.to_str()?.starts_with("gavel")
        || env::current_exe().is_ok_and(|it| it == program);
    // What gavel quoted is data. In any other line, these may start another command.
    let is_alone = line == Vec::from_iter(words.iter().map(|it| quote(it))).join(" ")
        || !(line.contains('\n') || options.iter().any(|it| it.contains([';', '&', '|'])));
    (is_gavel && command == "hook" && name == host.name() && is_alone).then_some(words)
}
