//! A digest that tells one call from every other.

use hmac::{Hmac, Mac};
use policy_eval::JsonRequest;
use serde_json::Value;
use sha2::Sha256;

use crate::{
    Invocation, Object, Store,
    call::digits::{self, Digits},
    ids::hex,
};

type Digest = [u8; 16];

/// Keyed with the store's secret, so that an exported digest is no test for a guess.
#[derive(Clone)]
pub(crate) struct Fingerprint {
    caller: Digest,
    /// The action, tool, scope and resource, and the exact arguments.
    call: Digest,
    /// The same with its numbers as they print once parsed, if that changes only their spelling.
    reprinted: Option<Digest>,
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
        let digest = |digits: Option<&Digits>| {
            Hasher::digest(&mac, "call", |hasher| {
                hasher.text(&call.action);
                hasher.optional(call.tool.as_deref());
                hasher.optional(call.effective_scope());
                hasher.optional(call.resource.as_deref());
                // An approval must not follow a link that has since been pointed elsewhere.
                for (path, targets) in call.shell.effects.iter().flat_map(|it| &it.links) {
                    hasher.text(path);
                    hasher.head(b'[', targets.len());
                    targets.iter().for_each(|target| hasher.optional(target.as_deref()));
                }
                match &call.flat {
                    Some(flat) => hasher.flat(&flat.0, 0),
                    None => hasher.object(&call.args, &mut digits::each(digits)),
                }
            })
        };
        let digits = call.digits.as_ref();
        let reprinted = digits.is_some_and(Digits::survive_parsing).then(|| digest(None));
        Self { caller, call: digest(digits), reprinted, directories, mac }
    }

    /// Stands for the arguments in the audit log.
    pub(crate) fn digest(&self) -> String {
        hex(&self.call)
    }

    pub(crate) fn digest_of(&self, args: &Object) -> String {
        hex(&Hasher::digest(&self.mac, "part", |hasher| {
            hasher.object(args, &mut digits::each(None))
        }))
    }

    /// How the key of each of this caller's calls starts.
    pub(crate) fn caller_prefix(&self) -> String {
        hex(&self.caller) + "/"
    }

    /// This call by this caller.
    pub(crate) fn key(&self) -> String {
        self.at(None)
    }

    /// The key that it had before digits counted, if an approver then saw the right values.
    pub(crate) fn former_key(&self) -> Option<String> {
        self.reprinted.map(|call| self.key_of(&call, None))
    }

    /// This call by this caller, at the point where its handler left `state`.
    pub(crate) fn at(&self, state: Option<&str>) -> String {
        self.key_of(&self.call, state)
    }

    /// Where the grant is that covers this caller's calls which have `parts` in common.
    pub(crate) fn grant_key<'p>(&self, parts: impl Iterator<Item = Option<&'p str>>) -> String {
        let digest = Hasher::digest(&self.mac, "grant", |hasher| {
            self.directories.iter().for_each(|directory| hasher.optional(directory.as_deref()));
            parts.for_each(|part| hasher.optional(part));
        });
        self.caller_prefix() + &hex(&digest)
    }

    fn key_of(&self, call: &Digest, state: Option<&str>) -> String {
        let digest = Hasher::digest(&self.mac, "key", |hasher| {
            hasher.0.update(call);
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
    fn object<'d>(&mut self, object: &Object, digits: &mut impl Iterator<Item = &'d str>) {
        let mut fields: Vec<_> = object.iter().collect();
        fields.sort_unstable_by_key(|(key, _)| *key);
        self.head(b'{', fields.len());
        for (key, value) in fields {
            self.text(key);
            self.value(value, digits);
        }
    }

    fn value<'d>(&mut self, value: &Value, digits: &mut impl Iterator<Item = &'d str>) {
        match value {
            Value::Null => self.optional(None),
            Value::Bool(value) => self.head(b'b', usize::from(*value)),
            Value::Number(number) => match digits.next() {
                Some(written) => self.number(written),
                None => self.number(&number.to_string()),
            },
            Value::String(text) => self.text(text),
            Value::Array(items) => {
                self.head(b'[', items.len());
                items.iter().for_each(|item| self.value(item, digits));
            }
            Value::Object(object) => self.object(object, digits),
        }
    }

    fn number(&mut self, written: &str) {
        self.head(b'n', 0);
        self.text(written);
    }

    /// Writes what [`value`](Self::value) would for the same arguments as a tree.
    fn flat(&mut self, args: &JsonRequest, at: u32) {
        if let Some(written) = args.digits_at(at) {
            self.number(written);
        } else if args.is_object_at(at) {
            let fields = args.sorted_members(at);
            self.head(b'{', fields.len());
            for (key, at) in fields {
                self.text(key);
                self.flat(args, at);
            }
        } else if args.is_list_at(at) {
            self.head(b'[', args.members(at).count());
            args.members(at).for_each(|(_, at)| self.flat(args, at));
        } else {
            self.value(&args.json_at(at), &mut digits::each(None));
        }
    }
}
