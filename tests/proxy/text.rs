//! JSON as text. A parser would hide order and spelling, and refuse much of what the tests send.

use serde_json::Value;

/// What lies between the commas of an object or a list, which need not be valid.
pub(super) fn items(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text.trim_start().strip_prefix(['{', '[']);
    std::iter::from_fn(move || {
        let (item, after) = split(rest?, b',');
        rest = after;
        Some(item.trim()).filter(|it| !it.is_empty())
    })
}

/// Splits at the first `separator` outside strings and brackets, or stops at a closing bracket.
fn split(text: &str, separator: u8) -> (&str, Option<&str>) {
    let (mut depth, mut in_string, mut is_escaped) = (0, false, false);
    for (index, byte) in text.bytes().enumerate() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 0 => return (text.split_at(index).0, None),
            b'}' | b']' => depth -= 1,
            _ if byte == separator && depth == 0 => {
                return (text.split_at(index).0, text.get(index + 1..));
            }
            _ => {}
        }
    }
    (text, None)
}

/// Each key, without its quotes, and its value.
pub(super) fn members(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs = items(text).map(|item| split(item, b':'));
    pairs.filter_map(|(key, value)| Some((key.trim().trim_matches('"'), value?.trim())))
}

/// The text at a path of keys and indexes, such as `result.tools.0`. Empty if there is none.
pub(super) fn at<'t>(text: &'t str, path: &str) -> &'t str {
    let step = |text, step: &str| match step.parse() {
        Ok(index) => items(text).nth(index),
        Err(_) => members(text).find(|(key, _)| *key == step).map(|(_, value)| value),
    };
    path.split('.').try_fold(text, step).unwrap_or_default()
}

#[track_caller]
pub(super) fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|error| panic!("{error}: {text:.2000}"))
}

pub(super) fn nested(levels: usize) -> String {
    "[".repeat(levels) + &"]".repeat(levels)
}

/// Expands `$MIB`, and `$HUGE`, which is past the bound on a message.
pub(super) fn inflated(text: &str) -> String {
    match [("$MIB", 1 << 20), ("$HUGE", (16 << 20) + 1)].iter().find(|it| text.contains(it.0)) {
        Some((word, length)) => text.replace(word, &"x".repeat(*length)),
        None => text.to_owned(),
    }
}

/// Whether one line holds all the words, whatever their case. A word may be `one|other`.
pub(super) fn has_line(text: &str, words: &[&str]) -> bool {
    let holds = |line: &str, word: &str| word.to_lowercase().split('|').any(|it| line.contains(it));
    text.to_lowercase().lines().any(|line| words.iter().all(|word| holds(line, word)))
}
