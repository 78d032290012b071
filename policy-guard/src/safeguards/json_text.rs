//! Removes members from JSON that is held as text.
//!
//! Parsing would reorder keys and round numbers, and would give up on JSON Lines, on JSON amid
//! prose, and on a document that is cut short or nested deeply. So the text is edited in place.

use super::redaction::Redaction;

/// Strings of JSON within strings of JSON. One below that is emptied.
const MAX_NESTING: usize = 8;

/// `None` if `text` has no such member.
pub(crate) fn redact(text: &str, fields: &Redaction) -> Option<String> {
    edit(text, fields, MAX_NESTING)
}

fn edit(text: &str, fields: &Redaction, levels: usize) -> Option<String> {
    let (mut kept, mut rest, mut has_changed) = (String::new(), text, false);
    while let Some((before, from_quote)) = find_quote(rest).and_then(|at| rest.split_at_checked(at))
    {
        has_changed |= keep_prose(&mut kept, before, fields, levels);
        let string = split_string(from_quote);
        // A quote in prose opens nothing, or it would put the scan out of step.
        let Some((literal, after)) = string.filter(|(_, after)| may_follow_a_string(after)) else {
            kept.push('"');
            rest = from_quote.get(1..).unwrap_or_default();
            continue;
        };
        rest = after;
        if let Some(value) = after.trim_start().strip_prefix(':')
            && names_a_field(literal, fields)
        {
            rest = skip_value(value.trim_start());
            if let Some(next) = rest.trim_start().strip_prefix(',') {
                rest = next.trim_start();
            } else {
                let members = kept.trim_end();
                kept.truncate(members.strip_suffix(',').unwrap_or(members).len());
            }
            has_changed = true;
        } else if let Some(edited) = edit_nested(literal, fields, levels) {
            kept.push_str(&serde_json::Value::String(edited).to_string());
            has_changed = true;
        } else {
            kept.push_str(literal);
        }
    }
    has_changed |= keep_prose(&mut kept, rest, fields, levels);
    has_changed.then_some(kept)
}

/// Escaped quotes outside any string may be JSON in a string that is cut short, or is quoted amid
/// prose. Returns whether it lost anything.
fn keep_prose(kept: &mut String, prose: &str, fields: &Redaction, levels: usize) -> bool {
    let mut has_changed = false;
    for line in prose.split_inclusive(['\n', '\r']) {
        let text = line.trim_end_matches(['\n', '\r']);
        let nested =
            text.contains('\\').then(|| edit_nested(&format!("\"{text}\""), fields, levels));
        let Some(edited) = nested.flatten() else {
            kept.push_str(line);
            continue;
        };
        let literal = serde_json::Value::String(edited).to_string();
        kept.push_str(literal.get(1..literal.len() - 1).unwrap_or_default());
        kept.push_str(line.get(text.len()..).unwrap_or_default());
        has_changed = true;
    }
    has_changed
}

fn edit_nested(literal: &str, fields: &Redaction, levels: usize) -> Option<String> {
    if !literal.contains("\\\"") && !literal.contains("\\u0022") {
        return None;
    }
    match (serde_json::from_str::<String>(literal), levels.checked_sub(1)) {
        (Ok(text), Some(levels)) => edit(&text, fields, levels),
        (Ok(_), None) => Some(String::new()),
        (Err(_), _) => fields.is_mentioned_in(literal).then(String::new),
    }
}

fn names_a_field(literal: &str, fields: &Redaction) -> bool {
    serde_json::from_str::<String>(literal).is_ok_and(|key| fields.covers(&key))
}

fn may_follow_a_string(text: &str) -> bool {
    let text = text.trim_start_matches([' ', '\t']);
    text.is_empty() || text.starts_with([':', ',', ']', '}', '\n', '\r'])
}

/// The string literal that `text` starts with, and what follows it.
fn split_string(text: &str) -> Option<(&str, &str)> {
    text.split_at_checked(find_quote(text.get(1..)?)? + 2)
}

/// The first quote that is not escaped.
fn find_quote(text: &str) -> Option<usize> {
    let mut is_escaped = false;
    text.bytes().position(|byte| {
        let is_quote = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_quote
    })
}

/// What follows the value that `text` starts with: nothing, if the value never ends.
fn skip_value(text: &str) -> &str {
    if !text.starts_with(['"', '{', '[']) {
        return text.trim_start_matches(|c: char| !c.is_whitespace() && !",]}".contains(c));
    }
    let (mut rest, mut depth) = (text, 0_usize);
    loop {
        rest = rest.trim_start_matches(|c| !"\"{[]}".contains(c));
        let mut characters = rest.chars();
        match characters.next() {
            None => return "",
            Some('"') => rest = split_string(rest).map_or("", |(_, after)| after),
            Some('{' | '[') => (rest, depth) = (characters.as_str(), depth + 1),
            Some(_) => (rest, depth) = (characters.as_str(), depth.saturating_sub(1)),
        }
        if depth == 0 {
            return rest;
        }
    }
}
