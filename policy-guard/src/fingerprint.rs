//! A digest that tells one call from every other.

use hmac::{Hmac, Mac};
use serde_json::Value;
use sha2::Sha256;

use crate::{Invocation, Object, Store, ids::hex};

type Digest = [u8; 16];

/// Keyed with the store's secret, so that an exported digest is no test for a guess.
#[derive(Clone)]
pub(crate) struct Fingerprint {
    caller: Digest,
    /// The action, tool, scope and resource, and the exact arguments.
    call: Digest,
    /// These say what a relative path in the arguments means.
    directories: [Option<String>; 2],
    mac: Hmac<Sha256>,
}

impl Fingerprint {
    pub(crate) fn of(call: &Invocation, store: &Store) -> Self {
        let mac = store.mac();
        let caller = Hasher::digest(&mac, "caller", |hasher| {
            call.caller.principal().parts().into_iter().for_each(|part| hasher.optional(part));
        });
        let directories = [call.caller.cwd.clone(), call.caller.home.clone()];
        let call = Hasher::digest(&mac, "call", |hasher| {
            hasher.text(&call.action);
            hasher.optional(call.tool.as_deref());
            hasher.optional(call.effective_scope());
            hasher.optional(call.resource.as_deref());
            hasher.object(&call.args);
        });
        Self { caller, call, directories, mac }
    }

    /// Stands for the arguments in the audit log.
    pub(crate) fn digest(&self) -> String {
        hex(&self.call)
    }

    /// How the key of each of this caller's calls starts.
    pub(crate) fn caller_prefix(&self) -> String {
        hex(&self.caller) + "/"
    }

    /// This call by this caller.
    pub(crate) fn key(&self) -> String {
        self.at(None)
    }

    /// The same, at the point where its handler left `state`.
    pub(crate) fn at(&self, state: Option<&str>) -> String {
        let digest = Hasher::digest(&self.mac, "key", |hasher| {
            hasher.0.update(&self.call);
            self.directories.iter().for_each(|directory| hasher.optional(directory.as_deref()));
            hasher.optional(state);
        });
        self.caller_prefix() + &hex(&digest)
    }
}

/// Each part has a tag and a length, so no two calls give the same bytes. Canonical JSON would
/// not do: it rounds integers above 2^53.
struct Hasher(Hmac<Sha256>);

impl Hasher {
    fn digest(mac: &Hmac<Sha256>, purpose: &str, write: impl FnOnce(&mut Self)) -> Digest {
        let mut hasher = Self(mac.clone());
        hasher.text(purpose);
        write(&mut hasher);
        let whole: [u8; 32] = hasher.0.finalize().into_bytes().into();
        whole.first_chunk().copied().unwrap_or_default()
    }

    fn head(&mut self, tag: u8, length: usize) {
        self.0.update(&[tag]);
        self.0.update(&(length as u64).to_le_bytes());
    }

    fn text(&mut self, text: &str) {
        self.head(b's', text.len());
        self.0.update(text.as_bytes());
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
