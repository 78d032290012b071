//! The kinds of tool that hosts share, and the paths and URLs in their arguments.

use policy_shell::{LONGEST_PATH, expand_braces};
use serde_json::Value;

use crate::Object;

/// Where a tool may have further paths. Hosts that borrow another's hooks keep their own keys.
const PATH_KEYS: [&str; 6] =
    ["path", "paths", "file_path", "filePath", "dir_path", "notebook_path"];

/// The most paths or URLs of one call. Any more are one that is not known.
pub(crate) const MAX_TARGETS: usize = 1_000;

const PATCH_MARKS: [&str; 4] = ["Add File:", "Update File:", "Delete File:", "Move to:"];

#[derive(Clone, Copy)]
pub(crate) enum Tool {
    Shell,
    /// Runs text that is not bash, or that goes to a program which is already running.
    OtherShell,
    /// With the key of its path.
    Read(&'static str),
    Write(&'static str),
    /// Reads below a directory, by default the current one. With the keys of its file patterns.
    Search(&'static [&'static str]),
    Patch,
    Fetch,
    /// Also fetches each URL in its `prompt`.
    FetchByPrompt,
    WebSearch,
}

/// Each string in a string or a list. `None` stands for anything else.
fn strings(value: &Value) -> Vec<Option<String>> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().map(|it| it.as_str().map(str::to_owned)).collect()
}

/// Takes the paths out of `args`. Without the key that was `expected`, one is not known.
pub(crate) fn take_paths(args: &mut Object, expected: Option<&str>) -> Vec<Option<String>> {
    let is_missing = expected.is_some_and(|key| args.get(key).is_none_or(|it| !it.is_string()));
    let given = PATH_KEYS.iter().filter_map(|key| args.remove(*key)).filter(|it| !it.is_null());
    given.flat_map(|it| strings(&it)).chain(is_missing.then_some(None)).collect()
}

/// For each file pattern, the paths that have what the pattern spells out.
pub(crate) fn searched(args: &Object, keys: &[&str]) -> Vec<Option<String>> {
    let patterns = keys.iter().filter_map(|key| args.get(*key)).filter(|it| !it.is_null());
    // One that starts with `!` only leaves files out.
    let wanted =
        patterns.flat_map(strings).filter(|it| !it.as_ref().is_some_and(|it| it.starts_with('!')));
    let choices = |pattern: Option<String>| {
        let pattern = pattern.filter(|it| it.len() <= LONGEST_PATH);
        match pattern.and_then(|it| expand_braces(&classes_as_braces(&it)?).ok()) {
            Some(all) => all.iter().map(|it| spelt_out(it)).collect(),
            None => vec![None],
        }
    };
    wanted.flat_map(choices).take(MAX_TARGETS + 1).collect()
}

/// `None` for a class that is more than a few letters or digits.
fn classes_as_braces(pattern: &str) -> Option<String> {
    let mut pieces = pattern.split('[');
    let start = pieces.next()?.to_owned();
    pieces.try_fold(start, |text, piece| {
        let (class, rest) =
            piece.split_once(']').filter(|(it, _)| it.chars().all(char::is_alphanumeric))?;
        let members: Vec<_> = class.chars().chain(class.chars().next()).map(String::from).collect();
        Some(format!("{text}{{{}}}{rest}", members.join(",")))
    })
}

/// The pattern without its stars. `None` if it could hide a name, or a way up, in another way.
fn spelt_out(pattern: &str) -> Option<String> {
    let wild = pattern.split('/').skip_while(|part| !part.contains('*'));
    if pattern.contains(['?', '{']) || wild.into_iter().any(|part| part == "..") {
        return None;
    }
    let literal = |part: &str| match part.replace('*', "") {
        dots if part.contains('*') && dots.chars().all(|it| it == '.') => String::new(),
        text => text,
    };
    let start = if pattern.starts_with(['/', '~']) { "" } else { "./" };
    Some(format!("{start}{}", Vec::from_iter(pattern.split('/').map(literal)).join("/")))
}

/// The files that a patch adds, changes, deletes or moves to.
pub(crate) fn patched(args: &Object) -> Vec<Option<String>> {
    let lines = args.values().filter_map(Value::as_str).flat_map(str::lines);
    let marked =
        lines.filter_map(|line| line.trim_start().strip_prefix("***")).map(str::trim_start);
    let paths =
        marked.filter_map(|line| PATCH_MARKS.iter().find_map(|mark| line.strip_prefix(mark)));
    paths.map(|path| Some(path.trim().to_owned())).collect()
}

pub(crate) fn urls(args: &Object, tool: Tool) -> Vec<Option<String>> {
    let prompt = args.get("prompt").filter(|_| matches!(tool, Tool::FetchByPrompt));
    let words = prompt.and_then(Value::as_str).unwrap_or_default().split_whitespace();
    let in_prompt = words.filter(|word| word.contains("://")).map(|url| Some(url.to_owned()));
    args.get("url").into_iter().flat_map(strings).chain(in_prompt).collect()
}

/// Each absolute path that a host may take `path` for. They differ on white space, `~`, `@`,
/// `file:` and percent signs.
pub(crate) fn readings(
    path: &str,
    directory: Option<&str>,
    home: Option<&str>,
) -> Vec<Option<String>> {
    if path.len() > LONGEST_PATH {
        return vec![None];
    }
    let plain = path.trim().trim_start_matches('@');
    let plain = plain.strip_prefix("file://").unwrap_or(plain);
    let decoded = percent_encoding::percent_decode_str(plain).decode_utf8_lossy();
    let mut all = Vec::new();
    for text in [path, plain, &decoded] {
        let in_home = text.strip_prefix('~').filter(|it| it.is_empty() || it.starts_with('/'));
        let as_written = if text.starts_with('/') {
            Some(text.to_owned())
        } else {
            directory.map(|it| format!("{it}/{text}"))
        };
        for reading in
            in_home.map(|rest| home.map(|it| format!("{it}{rest}"))).into_iter().chain([as_written])
        {
            if !all.contains(&reading) {
                all.push(reading);
            }
        }
    }
    all
}
