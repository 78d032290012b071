//! Fills a [`JsonRequest`] from `serde_json`'s events, refusing repeated keys and deep nesting.

use std::collections::HashSet;
use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::error::Fault;
use super::json::{Content, Excerpt, Node};
use super::{JsonRequest, MAX_REQUEST_DEPTH, RequestError};

/// Up to this many keys are compared in pairs, which allocates nothing.
const FEW_KEYS: usize = 32;

/// `depth` is the level of the outermost value, which for a whole request is 1.
pub(super) fn read(
    text: &str,
    request: &mut JsonRequest,
    depth: usize,
) -> Result<(), RequestError> {
    request.text.push_str(text);
    request.source_len = text.len();
    let mut json = serde_json::Deserializer::from_str(text);
    ValueReader { source: text, request, key: Excerpt::default(), depth }
        .deserialize(&mut json)
        .and_then(|()| json.end())
        .map_err(|error| {
            let prefix = if error.is_data() { "" } else { "the request is not valid JSON: " };
            RequestError::malformed(format!("{prefix}{error}"))
        })
}

struct ValueReader<'r> {
    source: &'r str,
    request: &'r mut JsonRequest,
    key: Excerpt,
    depth: usize,
}

impl ValueReader<'_> {
    #[inline]
    fn push<E>(&mut self, content: Content) -> Result<(), E> {
        self.request.nodes.push(Node { key: self.key, content });
        Ok(())
    }

    /// A request's size bound keeps every index within 32 bits.
    fn open<E: de::Error>(&mut self, content: Content) -> Result<u32, E> {
        if self.depth > MAX_REQUEST_DEPTH {
            return Err(E::custom(Fault::TooDeep));
        }
        let at = self.request.nodes.len() as u32;
        self.push(content).map(|()| at)
    }

    fn close(&mut self, at: u32) {
        let count = self.request.nodes.len() as u32;
        let content = self.request.nodes.get_mut(at as usize).map(|node| &mut node.content);
        if let Some(Content::List { end } | Content::Object { end }) = content {
            *end = count;
        }
    }

    #[inline]
    fn text(&mut self) -> TextReader<'_> {
        TextReader { source: self.source, copy: &mut self.request.text }
    }

    fn inner(&mut self, key: Excerpt) -> ValueReader<'_> {
        ValueReader { source: self.source, request: self.request, key, depth: self.depth + 1 }
    }

    fn repeated_key(&self, object: u32, count: usize) -> Option<&str> {
        let request = &*self.request;
        let mut keys = request.children(object).map(|(_, node)| request.excerpt(node.key));
        if count > FEW_KEYS {
            let mut seen = HashSet::with_capacity(count);
            return keys.find(|key| !seen.insert(*key));
        }
        while let Some(key) = keys.next() {
            if keys.clone().any(|later| later == key) {
                return Some(key);
            }
        }
        None
    }
}

impl<'de> DeserializeSeed<'de> for ValueReader<'_> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for ValueReader<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(mut self) -> Result<(), E> {
        self.push(Content::Null)
    }

    fn visit_bool<E>(mut self, value: bool) -> Result<(), E> {
        self.push(Content::Bool(value))
    }

    fn visit_i64<E>(mut self, value: i64) -> Result<(), E> {
        self.push(Content::Signed(value.to_ne_bytes()))
    }

    fn visit_u64<E>(mut self, value: u64) -> Result<(), E> {
        self.push(Content::Unsigned(value.to_ne_bytes()))
    }

    fn visit_f64<E: de::Error>(mut self, value: f64) -> Result<(), E> {
        if !value.is_finite() {
            return Err(E::custom("a number is too large"));
        }
        self.push(Content::Double(value.to_ne_bytes()))
    }

    fn visit_str<E: de::Error>(mut self, value: &str) -> Result<(), E> {
        let text = self.text().visit_str(value)?;
        self.push(Content::String(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        let at = self.open(Content::List { end: 0 })?;
        while items.next_element_seed(self.inner(Excerpt::default()))?.is_some() {}
        self.close(at);
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<(), A::Error> {
        let at = self.open(Content::Object { end: 0 })?;
        // A key whose mark is new is new, which spares most objects a search for repeats.
        let (mut count, mut marks, mut may_repeat) = (0, 0_u128, false);
        while let Some(key) = fields.next_key_seed(self.text())? {
            let mark = mark_of(self.request.bytes(key));
            may_repeat |= marks & mark != 0;
            marks |= mark;
            fields.next_value_seed(self.inner(key))?;
            count += 1;
        }
        self.close(at);
        match may_repeat.then(|| self.repeated_key(at, count)).flatten() {
            Some(key) => Err(de::Error::custom(Fault::RepeatedKey(key.to_owned()))),
            None => Ok(()),
        }
    }
}

#[inline]
fn mark_of(key: &[u8]) -> u128 {
    let byte = |byte: Option<&u8>| usize::from(byte.copied().unwrap_or(0));
    1 << ((byte(key.first()) + 5 * byte(key.last()) + 31 * key.len()) % 128)
}

struct TextReader<'r> {
    source: &'r str,
    /// Starts with `source`.
    copy: &'r mut String,
}

impl<'de> DeserializeSeed<'de> for TextReader<'_> {
    type Value = Excerpt;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Excerpt, D::Error> {
        json.deserialize_str(self)
    }
}

impl Visitor<'_> for TextReader<'_> {
    type Value = Excerpt;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    #[inline]
    fn visit_str<E: de::Error>(self, value: &str) -> Result<Excerpt, E> {
        // Text with no escape is a part of the source, and so is in the copy already.
        let mut start = value.as_ptr().addr().wrapping_sub(self.source.as_ptr().addr());
        if start >= self.source.len() {
            start = self.copy.len();
            self.copy.push_str(value);
        }
        Ok(Excerpt { start: start as u32, end: (start + value.len()) as u32 })
    }
}
