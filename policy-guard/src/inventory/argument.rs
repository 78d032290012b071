//! The tree of what was seen at each place in an action's arguments.

use std::collections::BTreeMap;

use policy_eval::kinds::Kinds;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use siphasher::sip::SipHasher13;

use super::{ArgumentSummary, Tally, add, bounds::PathRoom, histogram::Histogram, sketch::Sketch};

/// In the order of their bits in `Argument::types`.
const TYPES: [&str; 6] = ["null", "boolean", "number", "string", "array", "object"];
/// An exact length would tell "true" from "false", and "yes" from "no".
const SIZE_STEP: usize = 8;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Argument {
    types: u8,
    present: u64,
    /// So that a call counts once, however many items of a list have this argument.
    #[serde(skip)]
    last_call: u64,
    sizes: Histogram<32>,
    numbers: Histogram<128>,
    distinct: Sketch,
    #[serde(default, skip_serializing_if = "Tally::is_empty")]
    kinds: Tally,
    pub(super) inner: Inner,
}

/// The arguments within an object or list.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Inner {
    pub(super) keys: BTreeMap<String, Box<Argument>>,
    /// All the keys that may be data.
    pub(super) other_keys: Option<Box<Argument>>,
    pub(super) items: Option<Box<Argument>>,
}

/// How the values of one call are noted.
pub(super) struct Sighting {
    /// Counted from 1.
    pub(super) call: u64,
    pub(super) hasher: SipHasher13,
    pub(super) keeps_numbers: bool,
}

impl Argument {
    /// All that is ever kept of a value passes through here.
    pub(super) fn note(&mut self, value: &Value, kinds: Kinds, sighting: &Sighting) {
        self.present += u64::from(self.last_call != sighting.call);
        self.last_call = sighting.call;
        let (type_index, size) = match value {
            Value::Null => (0, None),
            Value::Bool(_) => (1, None),
            Value::Number(number) => {
                self.distinct.add_number(sighting.hasher, number);
                if let Some(number) = number.as_f64().filter(|_| sighting.keeps_numbers) {
                    self.numbers.add(number);
                }
                (2, None)
            }
            Value::String(text) => {
                self.distinct.add_text(sighting.hasher, text);
                self.kinds.add(kinds, 1);
                (3, Some(text.len().next_multiple_of(SIZE_STEP)))
            }
            Value::Array(items) => (4, Some(items.len())),
            Value::Object(fields) => (5, Some(fields.len())),
        };
        self.types |= 1 << type_index;
        if let Some(size) = size {
            self.sizes.add(size as f64);
        }
    }

    fn merge(&mut self, other: &Self, room: &mut PathRoom<'_>) {
        self.types |= other.types;
        add(&mut self.present, other.present);
        self.sizes.merge(&other.sizes);
        self.numbers.merge(&other.numbers);
        self.distinct.merge(&other.distinct);
        self.kinds.merge(&other.kinds);
        self.inner.merge(&other.inner, room);
    }

    fn summary(&self, path: String) -> ArgumentSummary {
        let seen = TYPES.into_iter().zip(0..).filter(|(_, index)| self.types & (1 << index) != 0);
        ArgumentSummary {
            path,
            types: seen.map(|(name, _)| name).collect(),
            present: self.present,
            size: self.sizes.spread(),
            distinct: Some(self.distinct.estimate()).filter(|&count| count > 0),
            numbers: self.numbers.spread(),
            kinds: self.kinds.clone(),
        }
    }
}

/// The argument in `slot`, which is made if there is room.
pub(super) fn occupy<'a>(
    slot: &'a mut Option<Box<Argument>>,
    room: &mut PathRoom<'_>,
) -> Option<&'a mut Argument> {
    if slot.is_none() && room.take() {
        *slot = Some(Box::default());
    }
    slot.as_deref_mut()
}

impl Inner {
    /// The argument under `key`, which is made if there is room.
    pub(super) fn key(&mut self, key: &str, room: &mut PathRoom<'_>) -> Option<&mut Argument> {
        if !self.keys.contains_key(key) && room.take() {
            self.keys.insert(key.to_owned(), Box::default());
        }
        self.keys.get_mut(key).map(AsMut::as_mut)
    }

    pub(super) fn merge(&mut self, other: &Self, room: &mut PathRoom<'_>) {
        for (key, theirs) in &other.keys {
            if let Some(ours) = self.key(key, room) {
                ours.merge(theirs, room);
            }
        }
        let slots = [(&mut self.other_keys, &other.other_keys), (&mut self.items, &other.items)];
        for (ours, theirs) in slots {
            if let Some(theirs) = theirs
                && let Some(ours) = occupy(ours, room)
            {
                ours.merge(theirs, room);
            }
        }
    }

    pub(super) fn summarize(&self, path: &str, summaries: &mut Vec<ArgumentSummary>) {
        let keys = self.keys.iter().map(|(key, argument)| match is_word(key) {
            true => (format!("{path}.{key}"), argument),
            false => (format!("{path}.{}", Value::from(key.as_str())), argument),
        });
        let other_keys = self.other_keys.iter().map(|argument| (format!("{path}.*"), argument));
        let items = self.items.iter().map(|argument| (format!("{path}[]"), argument));
        for (path, argument) in keys.chain(other_keys).chain(items) {
            summaries.push(argument.summary(path.clone()));
            argument.inner.summarize(&path, summaries);
        }
    }
}

pub(super) fn is_word(key: &str) -> bool {
    key.starts_with(|first: char| !first.is_ascii_digit())
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
