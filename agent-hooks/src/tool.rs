//! The kinds of tool that hosts share, and the paths and URLs in their arguments.

use serde_json::Value;

use crate::Object;

/// Where a tool may have further paths. Hosts that borrow another's hooks keep their own keys.
const PATH_KEYS: [&str; 6] =
    ["path", "paths", "file_path", "filePath", "dir_path", "notebook_path"];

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

/// For each file pattern, a path that has what the pattern spells out.
pub(crate) fn searched(args: &Object, keys: &[&str]) -> Vec<Option<String>> {
    let patterns = keys.iter().filter_map(|key| args.get(*key)).filter(|it| !it.is_null());
    let spelt_out = |pattern: String| {
        let wild = pattern.find(['*', '?', '[', '{']).and_then(|at| pattern.get(at..));
        let choice = pattern.split_once('{').and_then(|(_, it)| it.rsplit_once('}'));
        if wild.is_some_and(|it| it.contains(".."))
            || choice.is_some_and(|(it, _)| it.contains('/'))
        {
            return None;
        }
        let parts = pattern
            .split('/')
            .map(|it| it.split(['[', '{']).next().unwrap_or(it).replace(['*', '?'], ""));
        let start = if pattern.starts_with(['/', '~']) { "" } else { "./" };
        Some(format!("{start}{}", Vec::from_iter(parts).join("/")))
    };
    // One that starts with `!` only leaves files out.
    let wanted =
        patterns.flat_map(strings).filter(|it| !it.as_ref().is_some_and(|it| it.starts_with('!')));
    wanted.map(|pattern| spelt_out(pattern?)).collect()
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

/// Its `url`, or else each one in its `prompt`.
pub(crate) fn urls(args: &Object) -> Vec<Option<String>> {
    if let Some(url) = args.get("url") {
        return strings(url);
    }
    let words = args.get("prompt").and_then(Value::as_str).unwrap_or_default().split_whitespace();
    words.filter(|word| word.contains("://")).map(|url| Some(url.to_owned())).collect()
}

/// Each absolute path that a host may take `path` for. They differ on white space, `~`, `@`,
/// `file:` and percent signs.
pub(crate) fn readings(
    path: &str,
    directory: Option<&str>,
    home: Option<&str>,
) -> Vec<Option<String>> {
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
