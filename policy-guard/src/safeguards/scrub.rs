//! Takes a token out of a value, however each of its characters is escaped for JSON or a URL.

use std::mem;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

const IN_PLACE_OF_A_TOKEN: &str = "[redacted]";
const URL_RESERVED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(crate) fn scrub(value: &mut Value, secret: &str) {
    // Whole spellings too: in a token with `%` or `\`, an escape starts like the character itself.
    let escaped = secret.replace('\\', "\\\\").replace('"', "\\\"");
    let in_url = utf8_percent_encode(secret, URL_RESERVED).to_string();
    let mut spellings = vec![in_url, escaped.replace('/', "\\/"), escaped, secret.to_owned()];
    spellings.dedup();
    each_text(value, &|mut text| {
        for spelling in &spellings {
            if text.contains(spelling) {
                text = text.replace(spelling, IN_PLACE_OF_A_TOKEN);
            }
        }
        if text.contains(['%', '\\']) { replace_escaped(&text, secret) } else { text }
    });
}

fn each_text(value: &mut Value, clean: &impl Fn(String) -> String) {
    match value {
        Value::String(text) => *text = clean(mem::take(text)),
        Value::Array(items) => items.iter_mut().for_each(|item| each_text(item, clean)),
        Value::Object(fields) => {
            *fields = mem::take(fields).into_iter().map(|(key, it)| (clean(key), it)).collect();
            fields.values_mut().for_each(|field| each_text(field, clean));
        }
        _ => {}
    }
}

/// Encoders differ in which characters they escape, and in the case of their digits.
fn replace_escaped(text: &str, secret: &str) -> String {
    let (mut kept, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(next) = rest.chars().next() {
        if let Some(after) = secret.chars().try_fold(rest, strip) {
            kept.push_str(IN_PLACE_OF_A_TOKEN);
            rest = after;
            continue;
        }
        // A run of backslashes is passed whole, or each would scan the others again.
        let run = rest.len() - rest.trim_start_matches('\\').len();
        let (passed, after) = rest.split_at_checked(run.max(next.len_utf8())).unwrap_or((rest, ""));
        kept.push_str(passed);
        rest = after;
    }
    kept
}

/// What follows `character`, if `text` starts with it. JSON within JSON has more backslashes.
fn strip(text: &str, character: char) -> Option<&str> {
    if let Some(rest) = text.strip_prefix(character) {
        return Some(rest);
    }
    if text.starts_with('%') {
        let mut bytes = character.encode_utf8(&mut [0; 4]).as_bytes().to_vec().into_iter();
        return bytes.try_fold(text, |text, it| strip_hex(text.strip_prefix('%')?, 2, it.into()));
    }
    let escape = text.strip_prefix('\\')?.trim_start_matches('\\');
    match escape.strip_prefix('u') {
        Some(digits) => strip_hex(digits, 4, character.into()),
        None => escape.strip_prefix(character).filter(|_| matches!(character, '/' | '"')),
    }
}

fn strip_hex(text: &str, length: usize, wanted: u32) -> Option<&str> {
    let (digits, rest) = text.split_at_checked(length)?;
    (u32::from_str_radix(digits, 16) == Ok(wanted)).then_some(rest)
}
