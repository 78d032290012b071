//! Replaces what parsers read in different ways, or not at all.

use std::borrow::Cow;

use memchr::{memchr, memchr2};

use super::scan::{string_end, value_end};

/// `text` with U+FFFD for each byte that is no UTF-8 and each lone surrogate, if it has any.
pub(super) fn text(text: &[u8]) -> Option<Vec<u8>> {
    let mut text = match String::from_utf8_lossy(text) {
        Cow::Borrowed(_) => Cow::Borrowed(text),
        Cow::Owned(replaced) => Cow::Owned(replaced.into_bytes()),
    };
    let mut at = 0;
    while let Some(found) = text.get(at..).and_then(|rest| memchr(b'\\', rest)) {
        at += found;
        match (code_unit(&text, at), code_unit(&text, at + 6)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => at += 6,
            (Some(0xD800..0xE000), _) => {
                text.to_mut().get_mut(at..at + 6)?.copy_from_slice(br"\ufffd")
            }
            _ => {}
        }
        at += 2;
    }
    if let Cow::Owned(repaired) = text { Some(repaired) } else { None }
}

fn code_unit(text: &[u8], at: usize) -> Option<u16> {
    let digits = text.get(at..at + 6)?.strip_prefix(br"\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

/// `text` with no line end, if it has any. In valid JSON they stand only between tokens.
pub(super) fn line(text: &[u8]) -> Option<Vec<u8>> {
    memchr2(b'\n', b'\r', text)?;
    let mut line = Vec::with_capacity(text.len());
    let (mut in_string, mut is_escaped) = (false, false);
    for &byte in text {
        match byte {
            b'\n' if in_string => line.extend(br"\n"),
            b'\r' if in_string => line.extend(br"\r"),
            b'\n' | b'\r' => line.push(b' '),
            _ => line.push(byte),
        }
        in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
    }
    Some(line)
}

/// `text` with null for each `NaN` and `Infinity`, which Python writes by default.
pub(super) fn numbers(text: &[u8]) -> Option<Vec<u8>> {
    let (mut repaired, mut at) = (Vec::with_capacity(text.len()), 0);
    while let Some(byte) = text.get(at) {
        let end = match byte {
            b'"' => string_end(text, at)?,
            b'{' | b'[' => at + 1,
            _ => value_end(text, at).unwrap_or(at + 1),
        };
        repaired.extend_from_slice(match text.get(at..end)? {
            b"NaN" | b"Infinity" | b"-Infinity" => b"null",
            token => token,
        });
        at = end;
    }
    Some(repaired)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_no_string_can_hold_is_replaced() {
        assert_eq!(text(br#""\ud83c\udf89 \\ud83c \u00e9""#), None);
        let repaired = text(b"\"\\ud83c \\uDF89\\ud83c\\ud83c\\udf89 \xff\"").unwrap();
        assert_eq!(repaired, "\"\\ufffd \\ufffd\\ufffd\\ud83c\\udf89 \u{fffd}\"".as_bytes());
        assert_eq!(line(b"{\r\"a\\\"\":\n\"\n\"}").unwrap(), br#"{ "a\"": "\n"}"#);
        assert_eq!(numbers(br#"[NaN,"NaN",-Infinity,1]"#).unwrap(), br#"[null,"NaN",null,1]"#);
    }
}
