//! Other people's text in a message.

use std::fmt::Write;

use policy_eval::printable;

const MAX_QUOTED_CHARS: usize = 120;

/// Untrusted text as one short, visible line in backticks.
pub(crate) fn quote(text: &str) -> String {
    let mut chars = text.chars();
    let head: String = chars.by_ref().take(MAX_QUOTED_CHARS).collect();
    let cut = if chars.next().is_some() { "…" } else { "" };
    format!("`{}{cut}`", printable(&head))
}

/// Escapes all but printable ASCII, so that no terminal obeys a line and no pipe re-encodes it.
pub(crate) fn ascii_json(json: String) -> String {
    // Not `all`, whose early exit keeps it from being vectorised.
    if json.bytes().fold(true, |is_plain, byte| is_plain & matches!(byte, b' '..=b'~')) {
        return json;
    }
    json.encode_utf16().fold(String::new(), |mut escaped, unit| {
        match u8::try_from(unit) {
            Ok(byte @ b' '..=b'~') => escaped.push(byte.into()),
            _ => _ = write!(escaped, "\\u{unit:04x}"),
        }
        escaped
    })
}
