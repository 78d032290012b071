//! Reads a tool's JSON Schema into a graph. What it does not understand rules nothing out.

use std::collections::BTreeMap;

use foldhash::HashMap;
use policy_lang::tree::{Literal, Number, Order};
use serde_json::Value;
use smol_str::SmolStr;

use super::{Kinds, Values};

/// A place in [`Schema::nodes`]. The root is at 0.
pub(super) type NodeId = usize;

#[derive(Clone, Debug)]
pub(crate) struct Schema {
    pub(super) nodes: Vec<Node>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Node {
    pub(super) description: Option<String>,
    /// It refers to something that is not here, so it may describe anything.
    pub(super) opaque: bool,
    /// Its types other than array; `None` if it does not say.
    pub(super) kinds: Option<Kinds>,
    /// From `enum` or `const`.
    pub(super) choices: Option<Values>,
    pub(super) properties: BTreeMap<SmolStr, NodeId>,
    pub(super) required: Vec<SmolStr>,
    pub(super) default: Option<Value>,
    pub(super) is_nullable: bool,
    pub(super) bounds: Vec<(Order, Number)>,
    pub(super) other_keys: OtherKeys,
    /// What its items can be; empty if it is no array.
    pub(super) items: Vec<NodeId>,
    /// A value fits one node of each of these.
    pub(super) groups: Vec<Vec<NodeId>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) enum OtherKeys {
    #[default]
    Unsaid,
    /// Servers seldom forbid other keys, but they read only those that they list.
    Unread,
    Invited(NodeId),
}

const BOUNDS: [(&str, Order); 4] = [
    ("minimum", Order::AtLeast),
    ("exclusiveMinimum", Order::Greater),
    ("maximum", Order::AtMost),
    ("exclusiveMaximum", Order::Less),
];

/// The schema that any value fits.
static ANYTHING: Value = Value::Bool(true);

impl Schema {
    pub(super) fn read(root: &Value) -> Self {
        let mut reader = Reader { root, places: HashMap::default(), queue: Vec::new() };
        reader.place(root);
        let mut nodes = Vec::new();
        while let Some(&json) = reader.queue.get(nodes.len()) {
            nodes.push(reader.node(json));
        }
        Self { nodes }
    }
}

/// Reads each part once and without recursion, however the parts refer to each other.
struct Reader<'j> {
    root: &'j Value,
    places: HashMap<*const Value, NodeId>,
    queue: Vec<&'j Value>,
}

impl<'j> Reader<'j> {
    fn place(&mut self, json: &'j Value) -> NodeId {
        *self.places.entry(json).or_insert_with(|| {
            self.queue.push(json);
            self.queue.len() - 1
        })
    }

    fn places(&mut self, json: impl IntoIterator<Item = &'j Value>) -> Vec<NodeId> {
        json.into_iter().map(|json| self.place(json)).collect()
    }

    fn node(&mut self, json: &'j Value) -> Node {
        let reference =
            json.get("$ref").map(|it| self.root.pointer(it.as_str()?.strip_prefix('#')?));
        let types: Vec<_> = each(json, "type").filter_map(Value::as_str).collect();
        let mut items = self.places(each(json, "prefixItems").chain(each(json, "items")));
        let is_array = types.contains(&"array") || (types.is_empty() && !items.is_empty());
        if !is_array {
            items.clear();
        } else if !json.get("items").is_some_and(Value::is_object) {
            items.push(self.place(&ANYTHING));
        }
        let properties = json.get("properties").and_then(Value::as_object).into_iter().flatten();
        let mut properties: BTreeMap<_, _> =
            properties.map(|(key, value)| (key.into(), self.place(value))).collect();
        let other_keys = self.other_keys(json, !properties.is_empty());
        let required = each(json, "required").filter_map(Value::as_str);
        let required: Vec<_> = required.map(SmolStr::new).collect();
        for key in &required {
            properties.entry(key.clone()).or_insert_with(|| self.place(&ANYTHING));
        }
        let is_typed = is_array || !types.is_empty();
        Node {
            required,
            bounds: BOUNDS
                .iter()
                .filter_map(|&(key, order)| {
                    Some((order, Number::from_json(json.get(key)?.as_number()?)?))
                })
                .collect(),
            default: json.get("default").filter(|it| !it.is_null()).cloned(),
            is_nullable: types.contains(&"null")
                || json.get("nullable") == Some(&Value::Bool(true)),
            description: json.get("description").and_then(Value::as_str).map(str::to_owned),
            opaque: reference == Some(None) || json.get("$dynamicRef").is_some(),
            kinds: is_typed.then(|| types.into_iter().map(kinds).fold(Kinds::NONE, Kinds::with)),
            choices: choices(json),
            properties,
            other_keys,
            items,
            groups: self.groups(json, reference.flatten()),
        }
    }

    fn other_keys(&mut self, json: &'j Value, lists_keys: bool) -> OtherKeys {
        // An empty list at the top is how a tool says that it takes no arguments.
        let takes_none = std::ptr::eq(json, self.root) && json.get("properties").is_some();
        match json.get("additionalProperties").or(json.get("unevaluatedProperties")) {
            _ if json.get("patternProperties").is_some() => {
                OtherKeys::Invited(self.place(&ANYTHING))
            }
            Some(Value::Bool(false)) => OtherKeys::Unread,
            Some(schema) => OtherKeys::Invited(self.place(schema)),
            None if lists_keys || takes_none => OtherKeys::Unread,
            None => OtherKeys::Unsaid,
        }
    }

    fn groups(&mut self, json: &'j Value, reference: Option<&'j Value>) -> Vec<Vec<NodeId>> {
        let required = reference.into_iter().chain(each(json, "allOf"));
        let mut groups: Vec<_> = required.map(|part| vec![self.place(part)]).collect();
        groups.extend(["anyOf", "oneOf"].map(|keyword| self.places(each(json, keyword))));
        // These may add keys, but hold for only some values.
        let dependent = json.get("dependentSchemas").and_then(Value::as_object);
        let dependent = dependent.into_iter().flat_map(serde_json::Map::values);
        let conditional = each(json, "then").chain(each(json, "else")).chain(dependent);
        groups.extend(conditional.map(|part| self.places([part, &ANYTHING])));
        groups.retain(|group| !group.is_empty());
        groups
    }
}

/// A keyword's value, or its items if it is an array.
fn each<'j>(json: &'j Value, keyword: &str) -> std::slice::Iter<'j, Value> {
    match json.get(keyword) {
        Some(Value::Array(items)) => items.iter(),
        Some(one) => std::slice::from_ref(one).iter(),
        None => [].iter(),
    }
}

fn kinds(name: &str) -> Kinds {
    match name {
        "string" => Kinds::STRING,
        "integer" => Kinds::INTEGER,
        "number" => Kinds::NUMBER,
        "boolean" => Kinds::BOOLEAN,
        "object" => Kinds::OBJECT,
        "array" | "null" => Kinds::NONE,
        _ => Kinds::ALL,
    }
}

fn choices(json: &Value) -> Option<Values> {
    let listed = match json.get("const") {
        Some(only) => std::slice::from_ref(only),
        None => json.get("enum")?.as_array()?,
    };
    let mut values = Values::none();
    for value in listed {
        values.listed.insert(match value {
            Value::Null => continue,
            Value::String(text) => Literal::String(text.into()),
            Value::Bool(value) => Literal::Bool(*value),
            Value::Number(number) => Literal::Number(Number::from_json(number)?),
            Value::Array(_) | Value::Object(_) => return None,
        });
    }
    Some(values)
}
