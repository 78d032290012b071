//! Which arguments a call must have, which are lists, and what stands in for one that is left out.

use policy_lang::tree::{Literal, Number, Order};
use serde_json::{Value, json};
use smol_str::SmolStr;

use super::schema::{Node, NodeId, OtherKeys, Schema};
use super::{Found, Kinds, Values};

/// Bounds on one walk, since a schema may refer to itself.
const MOST_NODES: usize = 64;
const DEEPEST: usize = 8;
const MOST_FILLED: usize = 256;

#[derive(Default)]
pub(crate) struct Shape<'s> {
    /// Whether each key on its path is required, and may not be null.
    pub(crate) is_required: bool,
    /// Whether the schema describes it, or anything on its path, as a list.
    pub(crate) is_list: bool,
    /// Whether the schema rules out a list there, and so gives it one leaf.
    pub(crate) is_single: bool,
    /// What every number there must pass.
    pub(crate) bounds: Vec<(Order, Number)>,
    pub(crate) default: Option<&'s Value>,
}

/// The nodes that describe one value, each with whether every such value must fit it.
type Nodes<'s> = Vec<(&'s Node, bool)>;

impl Schema {
    pub(crate) fn shape(&self, keys: &[SmolStr]) -> Shape<'_> {
        let mut shape = Shape { is_required: true, is_single: true, ..Shape::default() };
        let mut nodes = self.expand([0]);
        for (depth, key) in (1..).zip(keys) {
            shape.is_required &= nodes.iter().any(|(it, must)| *must && it.required.contains(key));
            nodes = self.below(&nodes, key);
            shape.is_required &= !nodes.iter().any(|(node, _)| node.is_nullable);
            shape.default = nodes.iter().find_map(|(node, _)| node.default.as_ref());
            if nodes.iter().any(|(node, _)| !node.items.is_empty()) {
                shape.is_list = true;
                nodes = self.items(&nodes);
            }
            shape.is_single &= !shape.is_list
                && match self.find(keys.get(..depth).unwrap_or(keys)) {
                    Found::Unsaid => false,
                    Found::Missing => true,
                    Found::Taken(values) => values.free != Kinds::ALL,
                };
        }
        let binding = nodes.iter().filter(|(_, must)| *must);
        shape.bounds = binding.flat_map(|(node, _)| &node.bounds).copied().collect();
        shape
    }

    /// Puts values in lists where the schema wants lists, and adds what else it requires.
    pub(crate) fn conform(&self, arguments: &mut Value) {
        self.conform_to(arguments, &self.expand([0]), 0, &mut 0);
    }

    fn conform_to(&self, value: &mut Value, nodes: &Nodes<'_>, depth: usize, filled: &mut usize) {
        if depth > DEEPEST {
            return;
        }
        let takes_one =
            nodes.iter().any(|(node, _)| node.kinds.is_some_and(|it| it != Kinds::NONE));
        let items = self.items(nodes);
        if value.is_null() {
            *value = if takes_one || items.is_empty() { sample(nodes) } else { json!([null]) };
        } else if !value.is_array() && !takes_one && !items.is_empty() {
            *value = json!([value.take()]);
        }
        match value {
            Value::Array(values) => {
                values.iter_mut().for_each(|it| self.conform_to(it, &items, depth + 1, filled));
            }
            Value::Object(fields) => {
                let required = nodes.iter().filter(|(_, must)| *must).flat_map(|it| &it.0.required);
                for key in required.take(MOST_FILLED.saturating_sub(*filled)) {
                    *filled += 1;
                    fields.entry(key.as_str()).or_insert(Value::Null);
                }
                for (key, value) in fields {
                    let below = self.below(nodes, key);
                    if !value.is_null() || !below.iter().any(|(node, _)| node.is_nullable) {
                        self.conform_to(value, &below, depth + 1, filled);
                    }
                }
            }
            _ => {}
        }
    }

    fn below<'s>(&'s self, nodes: &Nodes<'s>, key: &str) -> Nodes<'s> {
        self.expand(nodes.iter().filter_map(|(node, _)| match node.other_keys {
            _ if let Some(&id) = node.properties.get(key) => Some(id),
            OtherKeys::Invited(id) => Some(id),
            OtherKeys::Unsaid | OtherKeys::Unread => None,
        }))
    }

    fn items<'s>(&'s self, nodes: &Nodes<'s>) -> Nodes<'s> {
        self.expand(nodes.iter().flat_map(|(node, _)| node.items.iter().copied()))
    }

    /// The nodes with those that their `$ref`, `allOf`, `anyOf` and `oneOf` lead to.
    fn expand(&self, ids: impl IntoIterator<Item = NodeId>) -> Nodes<'_> {
        let ids = ids.into_iter().take(MOST_NODES);
        let mut nodes: Nodes<'_> = ids.filter_map(|id| Some((self.nodes.get(id)?, true))).collect();
        let mut next = 0;
        while let Some(&(node, must)) = nodes.get(next) {
            next += 1;
            let parts = node.groups.iter().flat_map(|group| {
                let must = must && group.len() == 1;
                group.iter().filter_map(move |&id| Some((self.nodes.get(id)?, must)))
            });
            let room = MOST_NODES.saturating_sub(nodes.len());
            nodes.extend(parts.take(room));
        }
        nodes
    }
}

fn sample(nodes: &Nodes<'_>) -> Value {
    let choices = nodes.iter().find_map(|(node, _)| node.choices.as_ref());
    let kinds = nodes.iter().find_map(|(node, _)| node.kinds.filter(|it| *it != Kinds::NONE));
    let has_keys = nodes.iter().any(|(node, _)| !node.properties.is_empty());
    match kinds.unwrap_or(if has_keys { Kinds::OBJECT } else { Kinds::STRING }) {
        _ if let Some(first) = choices.map(Values::sorted).as_deref().and_then(<[_]>::first) => {
            Literal::to_json(first)
        }
        kinds if kinds.meets(Kinds::STRING) => json!("example"),
        kinds if kinds.meets(Kinds::NUMBER) => {
            let mut bounds = nodes.iter().flat_map(|(node, _)| &node.bounds);
            let least = bounds.find(|(order, _)| *order == Order::AtLeast);
            least.map_or(1_u64.into(), |&(_, least)| least).to_json()
        }
        kinds if kinds.meets(Kinds::BOOLEAN) => json!(false),
        _ => json!({}),
    }
}
