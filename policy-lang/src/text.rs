//! Classes of characters, and users' text made safe to show or to paste into a policy.

use std::borrow::Cow;
use std::fmt::Write;

/// Characters that may not stand in a file, since they make it read differently than it parses.
#[inline]
pub(crate) fn is_forbidden(c: char) -> bool {
    !matches!(c, ' '..='~') && is_forbidden_beyond_ascii_text(c)
}

fn is_forbidden_beyond_ascii_text(c: char) -> bool {
    (c.is_control() && !matches!(c, '\t' | '\n' | '\r'))
        || matches!(c,
            '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}'
            | '\u{180E}' | '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}'
            | '\u{2060}'..='\u{206F}' | '\u{3164}' | '\u{FEFF}' | '\u{FFA0}'
            | '\u{FFF0}'..='\u{FFFB}' | '\u{1BCA0}'..='\u{1BCA3}' | '\u{1D173}'..='\u{1D17A}'
            | '\u{E0000}'..='\u{E007F}')
}

fn is_invisible(c: char) -> bool {
    let selects_variant =
        matches!(c, '\u{180B}'..='\u{180F}' | '\u{FE00}'..='\u{FE0F}' | '\u{E0080}'..='\u{E0FFF}');
    c.is_control() || is_forbidden(c) || selects_variant
}

pub(crate) fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\u{A0}')
}

pub(crate) fn is_line_end(c: char) -> bool {
    matches!(c, '\n' | '\r')
}

pub(crate) fn is_key_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-')
}

/// Whether the character goes on a bare word or an action pattern.
pub(crate) fn is_word_char(c: char) -> bool {
    is_key_char(c) || matches!(c, '.' | ':' | '/' | '@' | '+' | '*')
}

/// The word that `text` starts with; empty if there is none.
pub(crate) fn first_word(text: &str) -> &str {
    text.split(|c| !is_word_char(c)).next().unwrap_or_default()
}

/// The text from a byte offset on; empty past its end.
pub(crate) fn tail(text: &str, offset: usize) -> &str {
    text.get(offset..).unwrap_or_default()
}

/// The length of the first line, without its line end.
pub(crate) fn line_length(text: &str) -> usize {
    text.find(is_line_end).unwrap_or(text.len())
}

/// The length of the string literal that `text` starts with, if it closes on its line.
pub(crate) fn string_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate();
    let (_, quote) = bytes.next()?;
    let mut escaped = false;
    for (index, byte) in bytes {
        match byte {
            b'\n' | b'\r' => break,
            _ if byte == quote && !escaped => return Some(index + 1),
            _ => escaped = byte == b'\\' && quote == b'"' && !escaped,
        }
    }
    None
}

/// The text with control, bidirectional and invisible characters as visible escapes.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_invisible) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    text.chars().for_each(|c| push_visibly(&mut shown, c));
    Cow::Owned(shown)
}

/// A string literal that a policy reads back as exactly this text.
pub fn quote(text: &str) -> String {
    let mut literal = String::from('"');
    for c in text.chars() {
        if matches!(c, '"' | '\\') {
            literal.push('\\');
        }
        push_visibly(&mut literal, c);
    }
    literal.push('"');
    literal
}

fn push_visibly(out: &mut String, c: char) {
    match c {
        '\n' => out.push_str("\\n"),
        '\r' => out.push_str("\\r"),
        '\t' => out.push_str("\\t"),
        _ if is_invisible(c) => {
            for unit in c.encode_utf16(&mut [0; 2]) {
                let _ = write!(out, "\\u{unit:04X}");
            }
        }
        _ => out.push(c),
    }
}

/// Enough of the author's text to know it by, for a message.
pub(crate) fn excerpt(text: &str) -> Cow<'_, str> {
    match text.char_indices().nth(60).and_then(|(end, _)| text.get(..end)) {
        Some(start) => Cow::Owned(format!("{start}…")),
        None => Cow::Borrowed(text),
    }
}

/// The candidate that `word` is most likely a slip for.
pub(crate) fn nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    // Edit distance is quadratic in the length of the words.
    if word.len() > 40 {
        return None;
    }
    let word = word.to_lowercase();
    let allowed = if word.len() > 5 { 2 } else { 1 };
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= allowed)
        .min()
        .map(|(_, candidate)| candidate)
}

/// "a, b or c"
pub(crate) fn alternatives(items: &[&str]) -> String {
    match items {
        [] => String::new(),
        [only] => (*only).to_owned(),
        [first @ .., last] => format!("{} or {last}", first.join(", ")),
    }
}

/// "`a`, `b` or `c`"
pub(crate) fn code_list<'a>(items: impl Iterator<Item = &'a str>) -> String {
    let items: Vec<_> = items.map(|item| format!("`{item}`")).collect();
    alternatives(&items.iter().map(String::as_str).collect::<Vec<_>>())
}
