//! Reads and edits one value's text. Each edit makes a new text, and copies the rest unchanged.

use std::{borrow::Cow, fmt, iter, ops::Range};

use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::scan::{skip_space, string_end, value_end};

/// The text of one JSON value, valid or not. The empty text is a value that is absent, and so is
/// each of its members. Clones share the text.
#[derive(Clone, Default, PartialEq)]
pub struct Json(Bytes);

impl Json {
    pub(crate) const ABSENT: Self = Self(Bytes::new());
    pub(crate) const NULL: Self = Self::literal("null");
    pub(crate) const TRUE: Self = Self::literal("true");
    pub(crate) const EMPTY: Self = Self::literal("{}");

    pub(crate) const fn literal(text: &'static str) -> Self {
        Self(Bytes::from_static(text.as_bytes()))
    }

    /// Leaves out a byte order mark and the white space around the value.
    pub fn new(text: impl Into<Bytes>) -> Self {
        let text = text.into();
        let value = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text).trim_ascii();
        Self(text.slice_ref(value))
    }

    pub(crate) fn array(items: impl IntoIterator<Item = Self>) -> Self {
        let mut text = vec![b'['];
        for item in items {
            text.extend((text.len() > 1).then_some(b','));
            text.extend_from_slice(&item.0);
        }
        text.push(b']');
        Self(text.into())
    }

    /// Each key is a JSON string. A member whose value is absent is left out.
    pub(crate) fn object(members: impl IntoIterator<Item = (Self, Self)>) -> Self {
        let mut text = Vec::with_capacity(256);
        text.push(b'{');
        for (key, value) in members.into_iter().filter(|(_, value)| !value.is_absent()) {
            // The spare room is for the small members that follow a large one.
            text.reserve(key.len() + value.len() + 128);
            text.extend((text.len() > 1).then_some(b','));
            text.extend_from_slice(&key.0);
            text.push(b':');
            text.extend_from_slice(&value.0);
        }
        text.push(b'}');
        Self(text.into())
    }

    /// The text.
    pub fn bytes(&self) -> &Bytes {
        &self.0
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// A copy that does not keep the whole of its message in memory.
    pub(crate) fn detached(&self) -> Self {
        Self(Bytes::copy_from_slice(&self.0))
    }

    pub(crate) fn is_absent(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it is there, and is not null.
    pub(crate) fn is_given(&self) -> bool {
        !self.is_absent() && *self != Self::NULL
    }

    pub(crate) fn is_true(&self) -> bool {
        *self == Self::TRUE
    }

    pub(crate) fn is_object(&self) -> bool {
        self.0.starts_with(b"{")
    }

    pub(crate) fn is_array(&self) -> bool {
        self.0.starts_with(b"[")
    }

    pub(crate) fn is_string(&self) -> bool {
        self.0.starts_with(b"\"")
    }

    pub(crate) fn is_number(&self) -> bool {
        matches!(self.0.first(), Some(b'-' | b'0'..=b'9'))
    }

    /// Whether it is the string `text`.
    pub(crate) fn is(&self, text: &str) -> bool {
        self.as_str().is_some_and(|own| own == text)
    }

    /// What no string can hold is read as U+FFFD.
    pub(crate) fn as_str(&self) -> Option<Cow<'_, str>> {
        decode(&self.0)
    }

    pub(crate) fn string(&self) -> Option<String> {
        self.as_str().map(Cow::into_owned)
    }

    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_slice(&self.0).ok()
    }

    /// An object's members, up to the first flaw in its text.
    pub(crate) fn members(&self) -> Members {
        Members { json: self.clone(), at: self.is_object().then_some(1), is_whole: false }
    }

    /// An array's items, up to the first flaw in its text.
    pub(crate) fn items(&self) -> impl Iterator<Item = Self> + use<> {
        let (json, mut next) = (self.clone(), self.is_array().then_some(1));
        iter::from_fn(move || {
            let start = skip_space(&json.0, next?);
            let end = value_end(&json.0, start)?;
            let after = skip_space(&json.0, end);
            next = (json.0.get(after) == Some(&b',')).then_some(after + 1);
            Some(json.part(start..end))
        })
    }

    /// Of two equal keys the last counts, as it does for most parsers.
    pub(crate) fn get(&self, key: &str) -> Self {
        let [value] = self.get_all([key]);
        value
    }

    /// Like [`get`](Self::get) for each key, in one pass.
    pub(crate) fn get_all<const N: usize>(&self, keys: [&str; N]) -> [Self; N] {
        let (mut found, mut members) = ([Self::ABSENT; N], self.members());
        while let Some((key, value)) = members.next_places() {
            let key = self.0.get(key).and_then(decode);
            let place = keys.iter().position(|wanted| key.as_deref() == Some(wanted));
            if let Some(slot) = place.and_then(|place| found.get_mut(place)) {
                *slot = self.part(value);
            }
        }
        found
    }

    /// Replaces the member in its place, or adds it at the end. An absent `value` removes it.
    /// What is no object becomes one.
    pub(crate) fn with(&self, key: &str, value: impl Into<Self>) -> Self {
        self.with_all([(key, value.into())])
    }

    pub(crate) fn without(&self, key: &str) -> Self {
        self.update(key, |_| Self::ABSENT)
    }

    /// Like [`with`](Self::with) for each change, in one pass.
    pub(crate) fn with_all<const N: usize>(&self, changes: [(&str, Self); N]) -> Self {
        let (mut changes, mut members) = (changes, self.members());
        Self::object(iter::from_fn(|| {
            let Some((key, value)) = members.next() else {
                let (key, value) = changes.iter_mut().find(|(_, value)| !value.is_absent())?;
                return Some((Self::from(*key), std::mem::take(value)));
            };
            let name = key.as_str();
            let change = changes.iter_mut().find(|(changed, _)| name.as_deref() == Some(changed));
            // Taking it leaves it absent, which also removes the key's repeats.
            let value = change.map_or(value, |(_, changed)| std::mem::take(changed));
            Some((key, value))
        }))
    }

    /// Edits a member if it is there. Nothing is copied unless `edit` changes it.
    pub(crate) fn update(&self, key: &str, edit: impl FnOnce(Self) -> Self) -> Self {
        let before = self.get(key);
        if before.is_absent() {
            return self.clone();
        }
        let after = edit(before.clone());
        if after.is_same(&before) { self.clone() } else { self.with(key, after) }
    }

    /// Edits each item of an array, and removes those that `edit` makes absent.
    pub(crate) fn update_items(&self, mut edit: impl FnMut(Self) -> Self) -> Self {
        let mut has_changed = false;
        let edited = Self::array(self.items().filter_map(|before| {
            let after = edit(before.clone());
            has_changed |= !after.is_same(&before);
            (!after.is_absent()).then_some(after)
        }));
        if has_changed { edited } else { self.clone() }
    }

    pub(crate) fn retain_items(&self, mut keeps: impl FnMut(&Self) -> bool) -> Self {
        self.update_items(|item| if keeps(&item) { item } else { Self::ABSENT })
    }

    /// Edits a string, and leaves anything else.
    pub(crate) fn update_str(&self, edit: impl FnOnce(&str) -> String) -> Self {
        let Some(before) = self.as_str() else { return self.clone() };
        let after = edit(&before);
        if after == before { self.clone() } else { after.as_str().into() }
    }

    fn is_same(&self, other: &Self) -> bool {
        self.len() == other.len() && (self.0.as_ptr() == other.0.as_ptr() || self == other)
    }

    fn part(&self, place: Range<usize>) -> Self {
        Self(self.0.get(place).map_or_else(Bytes::new, |part| self.0.slice_ref(part)))
    }
}

fn decode(literal: &[u8]) -> Option<Cow<'_, str>> {
    let inner = literal.strip_prefix(b"\"")?.strip_suffix(b"\"")?;
    if !inner.contains(&b'\\') {
        return Some(String::from_utf8_lossy(inner));
    }
    let repaired = super::repair::text(literal);
    serde_json::from_slice::<String>(repaired.as_deref().unwrap_or(literal)).ok().map(Cow::Owned)
}

/// Each key, as a JSON string, with its value.
pub(crate) struct Members {
    json: Json,
    /// After the brace or a comma. `None` at the end.
    at: Option<usize>,
    is_whole: bool,
}

impl Members {
    /// Whether the members that were taken were all, and the text ended with them.
    pub(crate) fn is_whole(&self) -> bool {
        self.is_whole
    }

    fn next_places(&mut self) -> Option<(Range<usize>, Range<usize>)> {
        let (text, at) = (&*self.json.0, self.at.take()?);
        let ends_at = |place: usize| text.get(place..) == Some(b"}");
        let start = skip_space(text, at);
        if text.get(start) != Some(&b'"') {
            self.is_whole = at == 1 && ends_at(start);
            return None;
        }
        let key = start..string_end(text, start)?;
        let colon = Some(skip_space(text, key.end)).filter(|it| text.get(*it) == Some(&b':'))?;
        let start = skip_space(text, colon + 1);
        let value = start..value_end(text, start)?;
        let after = skip_space(text, value.end);
        // A number that the text ends in may have been cut short.
        self.at = (*text.get(after)? == b',').then_some(after + 1);
        self.is_whole = ends_at(after);
        Some((key, value))
    }
}

impl Iterator for Members {
    type Item = (Json, Json);

    fn next(&mut self) -> Option<Self::Item> {
        let (key, value) = self.next_places()?;
        Some((self.json.part(key), self.json.part(value)))
    }
}

impl From<&Value> for Json {
    fn from(value: &Value) -> Self {
        Self(serde_json::to_vec(value).unwrap_or_default().into())
    }
}

impl From<Value> for Json {
    fn from(value: Value) -> Self {
        Self::from(&value)
    }
}

impl From<&str> for Json {
    fn from(text: &str) -> Self {
        Self(serde_json::to_vec(text).unwrap_or_default().into())
    }
}

impl From<u64> for Json {
    fn from(number: u64) -> Self {
        Self(number.to_string().into())
    }
}

/// Shows no text, so that values stay out of logs.
impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Json").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_leaves_the_other_members_as_they_were() {
        let json = Json::literal(r#"{"z": [1.10, "]\""], "\u0061":1, "n":NaN, "a":2}"#);
        assert_eq!(json.get("a").bytes(), "2");
        assert_eq!(json.with("a", 3).bytes(), r#"{"z":[1.10, "]\""],"\u0061":3,"n":NaN}"#);
        assert_eq!(
            json.without("a").with("b", "é").bytes(),
            r#"{"z":[1.10, "]\""],"n":NaN,"b":"é"}"#
        );
        assert_eq!(json.get("z").retain_items(Json::is_number).bytes(), "[1.10]");
        assert_eq!(json.update("z", |z| z.retain_items(|_| true)), json);
    }

    #[test]
    fn only_an_object_that_ends_where_its_text_does_is_whole() {
        let is_whole = |text: &str| {
            let mut members = Json::new(text.to_owned()).members();
            members.by_ref().for_each(drop);
            members.is_whole()
        };
        let text = r#"{ "a" : {"b":["}"]} , "c":12}"#;
        assert!(is_whole(text) && is_whole("{ }"));
        assert!((0..text.len()).all(|end| !is_whole(text.get(..end).unwrap())));
        assert!(!["{}{}", r#"{"a":1,}"#, r#"{"a" 1}"#, r#"{"a":1}x"#].into_iter().any(is_whole));
    }
}
