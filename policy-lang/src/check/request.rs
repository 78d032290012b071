//! Builds a JSON request from `ATTRIBUTE = VALUE` pairs.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::constant::{Constant, Item};
use super::names::Names;
use super::{attribute, literal};
use crate::bounds::{self, MAX_REQUEST_DEPTH};
use crate::problem::{Checked, Problem};
use crate::syntax::{Node, Syntax};
use crate::text::excerpt;
use crate::tree::{Attribute, Spanned};

pub(crate) struct RequestBuilder(Value);

impl RequestBuilder {
    pub(crate) fn new(action: &str) -> Self {
        Self(Value::from_iter([("action", action)]))
    }

    pub(crate) fn set(&mut self, attribute: &Spanned<Attribute>, node: &Node<'_>) -> Checked<()> {
        self.insert(attribute, value(&attribute.value, node, None)?)
    }

    pub(crate) fn insert(&mut self, attribute: &Spanned<Attribute>, value: Value) -> Checked<()> {
        self.require_vacant(attribute)?;
        self.replace(&attribute.value, value);
        Ok(())
    }

    pub(super) fn require_vacant(&self, attribute: &Spanned<Attribute>) -> Checked<()> {
        let (mut place, mut what) = (&self.0, "is already set");
        for key in path(&attribute.value) {
            match place.as_object().map(|fields| fields.get(key)) {
                Some(Some(inner)) => place = inner,
                Some(None) => return Ok(()),
                None => what = "lies below a value that is already set",
            }
        }
        let message = format!("`{}` {what}", excerpt(&attribute.value.to_string()));
        Err(Problem::new("duplicate-value", attribute.span, message)
            .help("give each attribute once; for several values, write a list"))
    }

    /// Sets the attribute, over whatever stands at it or in its way.
    pub(super) fn replace(&mut self, attribute: &Attribute, value: Value) {
        *path(attribute).fold(&mut self.0, |place, key| {
            if !place.is_object() {
                *place = Map::new().into();
            }
            match place {
                Value::Object(fields) => fields.entry(key).or_insert(Value::Null),
                other => other,
            }
        }) = value;
    }

    pub(crate) fn finish(self) -> Value {
        self.0
    }
}

fn path(attribute: &Attribute) -> impl Iterator<Item = &str> {
    std::iter::once(attribute.root.name()).chain(attribute.keys.iter().map(|key| key.as_str()))
}

/// The value for an attribute. It may use a `let` only if there are `names`.
pub(super) fn value(
    attribute: &Attribute,
    node: &Node<'_>,
    names: Option<&mut Names<'_>>,
) -> Checked<Value> {
    Reader { names, in_object: false }.json(node, 1 + attribute.keys.len())
}

/// A `let`'s object, whose keys are attributes.
pub(super) fn part(object: &Node<'_>) -> Checked<Arc<[(Attribute, Value)]>> {
    let (mut part, mut seen) = (Vec::new(), RequestBuilder::new(""));
    let mut members = object.children().values();
    while let (Some(key), Some(value)) = (members.next(), members.next()) {
        let attribute = key.spanned(attribute::parse(&literal::text(&key)?, key.span())?);
        seen.insert(&attribute, Value::Null)?;
        let depth = 1 + attribute.value.keys.len();
        part.push((attribute.value, Reader { names: None, in_object: true }.json(&value, depth)?));
    }
    Ok(part.into())
}

struct Reader<'r, 'a> {
    names: Option<&'r mut Names<'a>>,
    in_object: bool,
}

impl Reader<'_, '_> {
    /// A value that lies inside `depth` lists and objects.
    fn json(&mut self, node: &Node<'_>, depth: usize) -> Checked<Value> {
        match node.syntax() {
            Syntax::list | Syntax::object | Syntax::reference if depth >= MAX_REQUEST_DEPTH => {
                Err(bounds::request_too_deep(node.span()))
            }
            Syntax::list => {
                let mut items = Vec::new();
                for item in node.children().values() {
                    match (item.syntax(), self.json(&item, depth + 1)?) {
                        (Syntax::reference, Value::Array(more)) => items.extend(more),
                        (_, value) => items.push(value),
                    }
                }
                Ok(items.into())
            }
            Syntax::object => Reader { names: None, in_object: true }.object(node, depth + 1),
            Syntax::reference => self.named(node),
            Syntax::template | Syntax::argument => Err(refusal(node, "this is no JSON value")),
            Syntax::word if node.text() == "null" => Ok(Value::Null),
            Syntax::word if self.in_object => {
                Err(refusal(node, "an object is JSON, which has no bare words"))
            }
            _ => Ok(literal::scalar(node)?.to_json()),
        }
    }

    fn named(&mut self, node: &Node<'_>) -> Checked<Value> {
        let is_attribute = attribute::is_attribute(node.text().trim_start_matches('$'));
        let Some(names) = self.names.as_mut().filter(|_| !is_attribute) else {
            return Err(refusal(node, "a value is due here, not a name"));
        };
        let json = |item: &Spanned<Item>| match &item.value {
            Item::Literal(value) => Ok(value.to_json()),
            Item::Template(_) => {
                Err(refusal(node, "this holds a template, which is no JSON value"))
            }
        };
        match &*names.splice(node)? {
            Constant::One(item) => json(item),
            Constant::List(items) => items.iter().map(json).collect(),
        }
    }

    fn object(&mut self, node: &Node<'_>, depth: usize) -> Checked<Value> {
        let mut object = Map::new();
        let mut parts = node.children().values();
        while let (Some(key), Some(value)) = (parts.next(), parts.next()) {
            if object.insert(literal::text(&key)?.into(), self.json(&value, depth)?).is_some() {
                let message = format!("the key {} is repeated", excerpt(key.text()));
                return Err(
                    Problem::new("duplicate-value", key.span(), message).help("give each key once")
                );
            }
        }
        Ok(object.into())
    }
}

fn refusal(node: &Node<'_>, message: &str) -> Problem {
    let text = crate::quote(&excerpt(node.text()));
    Problem::new("bad-value", node.span(), message)
        .help(format!("write the value out; for the text itself, write {text}"))
}
