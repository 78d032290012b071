//! Walks one call's arguments into their tree, and decides which keys are kept.

use std::collections::BTreeMap;

use policy_eval::{
    Call, Policy,
    kinds::{Kinds, Meaning},
};
use serde_json::Value;

use super::{
    argument::{Argument, Inner, Sighting, is_word, occupy},
    bounds::{self, PathRoom},
};
use crate::{
    Object,
    safeguards::schema::{Place, Step},
};

/// The keys that a policy names, as a tree.
#[derive(Default)]
pub(super) struct PolicyKeys(BTreeMap<String, PolicyKeys>);

impl PolicyKeys {
    pub(super) fn of(policy: &Policy) -> Self {
        let mut top = Self::default();
        for path in policy.argument_paths() {
            let mut keys = &mut top;
            for key in path.into_iter().take(bounds::DEPTH) {
                keys = keys.0.entry(key.to_owned()).or_default();
            }
        }
        top
    }
}

pub(super) struct Walk<'a> {
    call: &'a dyn Call,
    /// The kinds of all the strings so far.
    pub(super) kinds: Kinds,
    sighting: Sighting,
    room: PathRoom<'a>,
    values: usize,
    depth: usize,
}

impl<'a> Walk<'a> {
    pub(super) fn new(call: &'a dyn Call, sighting: Sighting, room: PathRoom<'a>) -> Self {
        Self { call, kinds: Kinds::NONE, sighting, room, values: 0, depth: 1 }
    }

    pub(super) fn object(
        &mut self,
        tree: &mut Inner,
        fields: &Object,
        place: &Place<'_, '_>,
        named: Option<&PolicyKeys>,
    ) {
        for (index, (key, value)) in fields.iter().enumerate() {
            if !self.may_visit(index) {
                return;
            }
            let named = named.and_then(|keys| keys.0.get(key));
            let is_kept = key.len() <= bounds::KEY_BYTES
                && (named.is_some()
                    || (self.depth == 1 && is_identifier(key))
                    || tree.keys.contains_key(key)
                    || place.names(key));
            let argument = match is_kept {
                true => tree.key(key, &mut self.room),
                false => occupy(&mut tree.other_keys, &mut self.room),
            };
            if let Some(argument) = argument {
                self.value(argument, (key, value), &place.below(Step::Key(key), value), named);
            }
        }
    }

    fn value(
        &mut self,
        argument: &mut Argument,
        (key, value): (&str, &Value),
        place: &Place<'_, '_>,
        named: Option<&PolicyKeys>,
    ) {
        let kinds = value.as_str().map(|text| Kinds::of(text, Meaning::of(key), self.call));
        self.kinds |= kinds.unwrap_or_default();
        argument.note(value, kinds.unwrap_or_default(), &self.sighting);
        self.depth += 1;
        if let Value::Object(fields) = value {
            self.object(&mut argument.inner, fields, place, named);
        }
        for (index, value) in value.as_array().into_iter().flatten().enumerate() {
            if !self.may_visit(index) {
                break;
            }
            if let Some(item) = occupy(&mut argument.inner.items, &mut self.room) {
                self.value(item, (key, value), &place.below(Step::Item(index), value), named);
            }
        }
        self.depth -= 1;
    }

    /// Top-level arguments are spared the call's bound, so that a large one hides none after it.
    fn may_visit(&mut self, index: usize) -> bool {
        let fits = self.depth <= bounds::DEPTH
            && index < bounds::ENTRIES_PER_VALUE
            && (self.depth == 1 || bounds::take(&mut self.values, bounds::VALUES_PER_CALL));
        *self.room.cut |= !fits;
        fits
    }
}

/// A word such as a programmer would choose. Ids and tokens are longer or have more digits.
fn is_identifier(key: &str) -> bool {
    key.len() <= 64 && is_word(key) && key.bytes().filter(u8::is_ascii_digit).count() <= 4
}
