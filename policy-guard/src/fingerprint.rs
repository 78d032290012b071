//! A digest that tells one call from every other.

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{Invocation, Object};

/// Covers the action, the resource, the exact arguments and who is calling.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Fingerprint([u8; 32]);

impl Fingerprint {
    pub(crate) fn of(call: &Invocation) -> Self {
        let mut hasher = Hasher(Sha256::new());
        hasher.text(&call.action);
        hasher.optional(call.resource.as_deref());
        call.caller.principal().parts().into_iter().for_each(|part| hasher.optional(part));
        // These say what a relative path in the arguments means.
        hasher.optional(call.caller.cwd.as_deref());
        hasher.optional(call.caller.home.as_deref());
        hasher.object(&call.args);
        Self(hasher.0.finalize().into())
    }

    /// The same call, at the point where its handler left `state`.
    pub(crate) fn at(self, state: Option<&str>) -> Self {
        let mut hasher = Hasher(Sha256::new_with_prefix(self.0));
        hasher.optional(state);
        Self(hasher.0.finalize().into())
    }
}

/// Each part has a tag and a length, so no two calls give the same bytes. Canonical JSON would
/// not do: it rounds integers above 2^53.
struct Hasher(Sha256);

impl Hasher {
    fn head(&mut self, tag: u8, length: usize) {
        self.0.update([tag]);
        self.0.update((length as u64).to_le_bytes());
    }

    fn text(&mut self, text: &str) {
        self.head(b's', text.len());
        self.0.update(text);
    }

    fn optional(&mut self, text: Option<&str>) {
        match text {
            Some(text) => self.text(text),
            None => self.head(b'0', 0),
        }
    }

    /// In the order of the keys, whichever map `serde_json` was built with.
    fn object(&mut self, object: &Object) {
        let mut fields: Vec<_> = object.iter().collect();
        fields.sort_unstable_by_key(|(key, _)| *key);
        self.head(b'{', fields.len());
        for (key, value) in fields {
            self.text(key);
            self.value(value);
        }
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::Null => self.optional(None),
            Value::Bool(value) => self.head(b'b', usize::from(*value)),
            Value::Number(number) => {
                self.head(b'n', 0);
                self.text(&number.to_string());
            }
            Value::String(text) => self.text(text),
            Value::Array(items) => {
                self.head(b'[', items.len());
                items.iter().for_each(|item| self.value(item));
            }
            Value::Object(object) => self.object(object),
        }
    }
}
