//! Builds a JSON request from `ATTRIBUTE = VALUE` pairs.

use serde_json::map::Entry;
use serde_json::{Map, Value};

use super::literal;
use crate::bounds::{self, MAX_REQUEST_DEPTH};
use crate::problem::{Checked, Problem};
use crate::syntax::{Node, Syntax};
use crate::text::excerpt;
use crate::tree::{Attribute, Literal, Spanned};

pub(crate) struct RequestBuilder(Map<String, Value>);

impl RequestBuilder {
    pub(crate) fn new(action: &str) -> Self {
        Self(Map::from_iter([("action".to_owned(), action.into())]))
    }

    pub(crate) fn set(&mut self, attribute: &Spanned<Attribute>, value: &Node<'_>) -> Checked<()> {
        let depth = 1 + attribute.value.keys.len();
        self.insert(attribute, json(value, depth, false)?)
    }

    pub(crate) fn insert(&mut self, attribute: &Spanned<Attribute>, value: Value) -> Checked<()> {
        let conflict = |what: &str| {
            let message = format!("`{}` {what}", excerpt(&attribute.value.to_string()));
            Problem::new("duplicate-value", attribute.span, message)
                .help("give each attribute once; for several values, write a list")
        };
        let mut object = &mut self.0;
        let mut key = attribute.value.root.name();
        for next in &attribute.value.keys {
            let inner = object.entry(key).or_insert_with(|| Map::new().into());
            object = inner
                .as_object_mut()
                .ok_or_else(|| conflict("lies below a value that is already set"))?;
            key = next;
        }
        let Entry::Vacant(place) = object.entry(key) else {
            return Err(conflict("is already set"));
        };
        place.insert(value);
        Ok(())
    }

    pub(crate) fn finish(self) -> Value {
        self.0.into()
    }
}

/// A value that lies inside `depth` lists and objects.
fn json(node: &Node<'_>, depth: usize, in_object: bool) -> Checked<Value> {
    let refuse = |message: &str| {
        let text = excerpt(node.text());
        Err(Problem::new("bad-value", node.span(), message)
            .help(format!("write the value out; for the text itself, write \"{text}\"")))
    };
    match node.syntax() {
        Syntax::list | Syntax::object if depth >= MAX_REQUEST_DEPTH => {
            Err(bounds::request_too_deep(node.span()))
        }
        Syntax::list => {
            node.children().values().map(|item| json(&item, depth + 1, in_object)).collect()
        }
        Syntax::object => object(node, depth + 1),
        Syntax::reference => refuse("`expect` takes values, not names"),
        Syntax::word if node.text() == "null" => Ok(Value::Null),
        Syntax::word if in_object => refuse("an object is JSON, which has no bare words"),
        _ => Ok(match literal::scalar(node)? {
            Literal::String(text) => text.as_str().into(),
            Literal::Number(number) => number.to_json(),
            Literal::Bool(value) => value.into(),
        }),
    }
}

fn object(node: &Node<'_>, depth: usize) -> Checked<Value> {
    let mut object = Map::new();
    let mut parts = node.children().values();
    while let (Some(key), Some(value)) = (parts.next(), parts.next()) {
        if object.insert(literal::text(&key)?.into(), json(&value, depth, true)?).is_some() {
            let message = format!("the key {} is repeated", excerpt(key.text()));
            return Err(
                Problem::new("duplicate-value", key.span(), message).help("give each key once")
            );
        }
    }
    Ok(object.into())
}
