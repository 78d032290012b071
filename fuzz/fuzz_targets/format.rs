//! Formatting keeps a policy's meaning and comments, and a second pass changes nothing.

#![no_main]

use policy_lang::{format, parse};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let formatted = format("fuzz.policy", text);
    let Some(before) = meaning(text) else { return };
    let once = formatted.expect("a valid policy can be formatted");
    assert_eq!(meaning(&once), Some(before), "{once}");
    assert_eq!(comments(&once), comments(text), "{once}");
    assert_eq!(format("fuzz.policy", &once).ok().as_ref(), Some(&once));
});

/// The checked tree, without positions.
fn meaning(text: &str) -> Option<String> {
    let statements = parse("fuzz.policy", text).ok()?.statements;
    let tree = format!("{:?}", Vec::from_iter(statements.iter().map(|each| &each.kind)));
    let mut parts = tree.split("Span { start: ");
    let first = parts.next();
    let rest = parts.map(|part| part.split_once('}').map_or(part, |(_, after)| after));
    Some(first.into_iter().chain(rest).collect())
}

fn comments(text: &str) -> Vec<&str> {
    text.split(['\n', '\r']).filter_map(comment_of).collect()
}

fn comment_of(line: &str) -> Option<&str> {
    let mut quote = None;
    let mut characters = line.char_indices();
    while let Some((at, character)) = characters.next() {
        match (quote, character) {
            (None, '#') => return Some(line[at..].trim_end()),
            (None, '"' | '\'') => quote = Some(character),
            (Some('"'), '\\') => _ = characters.next(),
            (Some(open), _) if open == character => quote = None,
            _ => {}
        }
    }
    None
}
