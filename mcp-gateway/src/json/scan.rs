//! Finds where values end, without judging them: any depth, any bytes in a string, any bare word.

use memchr::memchr2;

/// An outline is cut here. A message's own members are far shorter.
const MAX_OUTLINE: usize = 4 << 10;

pub(super) fn skip_space(text: &[u8], at: usize) -> usize {
    at + text.iter().skip(at).take_while(|byte| byte.is_ascii_whitespace()).count()
}

/// `at` is at the opening quote.
pub(super) fn string_end(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += 1 + memchr2(b'"', b'\\', text.get(at + 1..)?)?;
        if text.get(at) == Some(&b'"') {
            return Some(at + 1);
        }
        at += 1;
    }
}

/// `None` if no value starts at `start`, or it never ends.
pub(super) fn value_end(text: &[u8], start: usize) -> Option<usize> {
    if !matches!(text.get(start)?, b'"' | b'{' | b'[') {
        let is_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        let length = text.iter().skip(start).take_while(is_word).count();
        return (length > 0).then_some(start + length);
    }
    let (mut at, mut depth) = (start, 0_usize);
    loop {
        match text.get(at)? {
            b'"' => at = string_end(text, at)? - 1,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
        if depth == 0 {
            return Some(at);
        }
    }
}

/// The top level of a message that is too large to keep, with each object and array in it emptied.
/// Its id can come before its bulk or after it.
#[derive(Default)]
pub(crate) struct Outline {
    kept: Vec<u8>,
    depth: usize,
    /// How long the string that is being read has grown.
    string: Option<usize>,
    is_escaped: bool,
}

impl Outline {
    pub(crate) fn add(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            let (before, mut is_kept) = (self.depth, true);
            match (self.string, byte) {
                (Some(_), b'"') if !self.is_escaped => self.string = None,
                (Some(length), _) => {
                    // A long string is cut, but never within an escape.
                    is_kept = length < 200 || length == 200 && self.is_escaped;
                    self.is_escaped = byte == b'\\' && !self.is_escaped;
                    self.string = Some(length + 1);
                }
                (None, b'"') => self.string = Some(0),
                (None, b'{' | b'[') => self.depth += 1,
                (None, b'}' | b']') => self.depth = self.depth.saturating_sub(1),
                (None, _) => is_kept = !byte.is_ascii_whitespace(),
            }
            if is_kept && before.min(self.depth) <= 1 && self.kept.len() < MAX_OUTLINE {
                self.kept.push(byte);
            }
        }
    }

    pub(crate) fn finish(self) -> Vec<u8> {
        self.kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outline_keeps_the_id_wherever_it_is() {
        let long = "x\\\"".repeat(5_000);
        let text = format!(r#"{{"result": {{"a":["}}", {{}}]}}, "note":"{long}", "id": "7"}}"#);
        for size in [1, 7, text.len()] {
            let mut outline = Outline::default();
            text.as_bytes().chunks(size).for_each(|chunk| outline.add(chunk));
            let read: serde_json::Value = serde_json::from_slice(&outline.finish()).unwrap();
            assert_eq!((&read["id"], &read["result"]), (&"7".into(), &serde_json::json!({})));
        }
    }
}
