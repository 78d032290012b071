//! Finds what a reference points to, within its own document.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::Object;

pub(super) const KEYWORDS: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];

/// Follows a JSON Pointer that leads below `root`, such as `#/$defs/a`.
pub(super) fn follow<'s>(root: &'s Object, reference: &str) -> Option<&'s Value> {
    let pointer = percent_decode_str(reference.strip_prefix("#/")?).decode_utf8().ok()?;
    let (first, rest) = pointer.split_at(pointer.find('/').unwrap_or(pointer.len()));
    root.get(first)?.pointer(rest)
}

/// The schemas in a document that have an id or an anchor.
pub(super) struct Names<'s> {
    root: &'s Value,
    named: HashMap<String, &'s Value>,
}

impl<'s> Names<'s> {
    pub(super) fn of(root: &'s Value, id_keyword: &str) -> Self {
        let (mut named, mut pending) = (HashMap::new(), vec![root]);
        while let Some(value) = pending.pop() {
            for (keyword, prefix) in [(id_keyword, ""), ("$anchor", "#"), ("$dynamicAnchor", "#")] {
                if let Some(name) = value.get(keyword).and_then(Value::as_str) {
                    named.entry([prefix, name.trim_end_matches('#')].concat()).or_insert(value);
                }
            }
            pending.extend(value.as_array().into_iter().flatten());
            pending.extend(value.as_object().into_iter().flat_map(Object::values));
        }
        Self { root, named }
    }

    pub(super) fn resolve(&self, reference: &str) -> Option<&'s Value> {
        let (id, fragment) = reference.split_at(reference.find('#').unwrap_or(reference.len()));
        let base = if id.is_empty() { self.root } else { self.named.get(id)? };
        match fragment {
            "" | "#" => Some(base),
            _ => follow(base.as_object()?, fragment).or_else(|| self.named.get(fragment).copied()),
        }
    }
}
