//! The leaves of `args.*`.

use std::ops::ControlFlow;

use policy_lang::Root;

use super::leaf::{Leaf, Visit};
use crate::request::{Call, MAX_REQUEST_DEPTH, Shape, Value};

pub(super) fn each_leaf(call: &dyn Call, visit: Visit<'_>) -> ControlFlow<()> {
    let mut is_empty = true;
    walk(call.attribute(Root::Args), 0, &mut |leaf| {
        is_empty = false;
        visit(leaf)
    })?;
    if is_empty { visit(Leaf::Absent) } else { ControlFlow::Continue(()) }
}

fn walk(value: Value<'_>, depth: usize, visit: Visit<'_>) -> ControlFlow<()> {
    let mut inner = |value| walk(value, depth + 1, visit);
    match value.0 {
        Shape::Null | Shape::Bool(_) => ControlFlow::Continue(()),
        Shape::String(text) => visit(Leaf::String(text)),
        // A long integer, such as an account's number, is not to be hidden behind an exponent.
        Shape::Number(number)
            if (1e18..1e40).contains(&number.to_f64().abs()) && number.to_integer().is_none() =>
        {
            visit(Leaf::String(&format!("{:.0}", number.to_f64())))
        }
        Shape::Number(number) => visit(Leaf::String(&number.to_string())),
        Shape::NotFinite | Shape::Command(_) | Shape::Effects(_) | Shape::Split(_) => {
            visit(Leaf::Broken)
        }
        Shape::Gaps(path) => visit(Leaf::Gaps(path)),
        // Values that the host built were never checked for depth.
        _ if depth >= MAX_REQUEST_DEPTH => visit(Leaf::Broken),
        Shape::JsonList(_) | Shape::HostList(_) => value.each_item(inner),
        Shape::JsonObject(fields) => fields.values().map(Value::from).try_for_each(inner),
        Shape::HostObject(fields) => match fields.field_names() {
            Some(keys) => keys.into_iter().try_for_each(|key| inner(fields.field(key))),
            None => visit(Leaf::Broken),
        },
        Shape::ParsedList(request, at) | Shape::ParsedObject(request, at) => {
            request.members(at).try_for_each(|(_, at)| match request.digits_at(at) {
                // As a double, a long integer would lose the digits that the server gets.
                Some(digits) if digits.len() > 19 && !digits.contains(['.', 'e', 'E']) => {
                    visit(Leaf::String(digits))
                }
                _ => walk(request.value_at(at), depth + 1, visit),
            })
        }
    }
}
