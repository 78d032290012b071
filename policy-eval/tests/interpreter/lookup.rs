//! Finding an attribute in a request.

use policy_lang::tree::{Attribute, Root, Target};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Leaf<'a> {
    /// Never null or a list.
    Present(&'a Value),
    Absent,
    Unknown,
    Broken,
}

/// One or more leaves. `made` keeps those that the request does not hold.
pub(super) fn of_target<'a>(
    target: &Target,
    request: &'a Value,
    made: &'a mut Vec<Value>,
) -> Vec<Leaf<'a>> {
    let members = target.attributes().iter().map(|member| leaves(member, request));
    let given = members.filter(|leaves| leaves.iter().any(|leaf| *leaf != Leaf::Absent));
    let mut leaves: Vec<_> = given.flatten().collect();
    match target {
        Target::One(_) | Target::Set(_) => {}
        Target::Count(_) if leaves.iter().any(|it| matches!(it, Leaf::Unknown | Leaf::Broken)) => {
            return vec![Leaf::Broken];
        }
        Target::Count(_) => {
            made.push(leaves.drain(..).filter(|it| *it != Leaf::Absent).count().into())
        }
        Target::Everything => texts(request.get("args").unwrap_or(&Value::Null), made),
    }
    leaves.extend(made.iter().map(Leaf::Present));
    if leaves.is_empty() { vec![Leaf::Absent] } else { leaves }
}

fn texts(value: &Value, found: &mut Vec<Value>) {
    match value {
        Value::Null | Value::Bool(_) => {}
        Value::String(_) => found.push(value.clone()),
        Value::Number(number) => found.push(match number.as_f64().filter(|_| number.is_f64()) {
            Some(whole) if whole.fract() == 0.0 && whole.abs() < 1e38 => {
                (whole as i128).to_string().into()
            }
            _ => number.to_string().into(),
        }),
        Value::Array(items) => items.iter().for_each(|item| texts(item, found)),
        Value::Object(fields) => fields.values().for_each(|field| texts(field, found)),
    }
}

fn leaves<'a>(attribute: &Attribute, request: &'a Value) -> Vec<Leaf<'a>> {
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
