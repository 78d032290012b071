//! Finding an attribute in a request.

use policy_lang::tree::{Attribute, Root};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Leaf<'a> {
    /// Never null or a list.
    Present(&'a Value),
    Absent,
    Unknown,
    Broken,
}

/// One or more leaves.
pub(super) fn leaves<'a>(attribute: &Attribute, request: &'a Value) -> Vec<Leaf<'a>> {
    let missing = match attribute.root {
        Root::Args => Leaf::Absent,
        _ => Leaf::Unknown,
    };
    walk(request.get(attribute.root.name()), &attribute.keys, missing)
}

fn walk<'a>(
    value: Option<&'a Value>,
    keys: &[impl AsRef<str>],
    missing: Leaf<'a>,
) -> Vec<Leaf<'a>> {
    match (value, keys.split_first()) {
        (None | Some(Value::Null), _) => vec![missing],
        (Some(Value::Array(items)), _) if items.is_empty() => vec![Leaf::Absent],
        (Some(Value::Array(items)), _) => {
            items.iter().flat_map(|item| walk(Some(item), keys, missing)).collect()
        }
        (Some(value), None) => vec![Leaf::Present(value)],
        (Some(Value::Object(fields)), Some((key, rest))) => {
            walk(fields.get(key.as_ref()), rest, missing)
        }
        (Some(_), Some(_)) => vec![Leaf::Broken],
    }
}

/// The value of `$attribute`, whose path does not pass through lists.
pub(super) fn operand<'a>(attribute: &Attribute, request: &'a Value) -> Option<&'a Value> {
    let root = request.get(attribute.root.name())?;
    attribute.keys.iter().try_fold(root, |value, key| value.get(key.as_str()))
}
