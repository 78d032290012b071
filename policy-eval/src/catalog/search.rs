//! What a schema says of one argument. It may admit too much, but never too little.

use smol_str::SmolStr;

use super::schema::{Node, NodeId, OtherKeys, Schema};
use super::{Kinds, Values};

/// Bounds on one search, since a schema may refer to itself.
const MOST_STEPS: usize = 2_000;
const DEEPEST: usize = 48;

#[derive(Clone, Debug)]
pub(crate) enum Found {
    /// The schema does not say.
    Unsaid,
    Missing,
    Taken(Values),
}

impl Found {
    fn anything() -> Self {
        Self::Taken(Values::any(Kinds::ALL))
    }

    /// Of a value that fits either schema.
    pub(crate) fn or(self, other: Self) -> Self {
        match (self, other) {
            (Self::Missing, found) | (found, Self::Missing) => found,
            (Self::Taken(one), Self::Taken(other)) => Self::Taken(one.or(other)),
            (Self::Unsaid, Self::Unsaid) => Self::Unsaid,
            _ => Self::anything(),
        }
    }

    /// Of a value that fits both. It has the keys that either lists.
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Taken(one), Self::Taken(other)) => Self::Taken(one.and(&other)),
            (Self::Unsaid, found) | (found, Self::Unsaid) => found,
            (Self::Missing, found) | (found, Self::Missing) => found,
        }
    }
}

impl Schema {
    pub(crate) fn find(&self, keys: &[SmolStr]) -> Found {
        Search { schema: self, steps: 0 }.node(0, keys, 0)
    }
}

struct Search<'s> {
    schema: &'s Schema,
    steps: usize,
}

impl Search<'_> {
    fn node(&mut self, id: NodeId, keys: &[SmolStr], depth: usize) -> Found {
        self.steps += 1;
        let in_bounds = self.steps <= MOST_STEPS && depth <= DEEPEST;
        let Some(node) = self.schema.nodes.get(id).filter(|node| in_bounds && !node.opaque) else {
            return Found::anything();
        };
        let mut found = self.own(node, keys, depth).or(self.any(&node.items, keys, depth));
        if let (Some(choices), []) = (&node.choices, keys) {
            found = found.and(Found::Taken(choices.clone()));
        }
        node.groups.iter().fold(found, |found, group| found.and(self.any(group, keys, depth)))
    }

    fn any(&mut self, nodes: &[NodeId], keys: &[SmolStr], depth: usize) -> Found {
        nodes.iter().map(|&id| self.node(id, keys, depth + 1)).fold(Found::Missing, Found::or)
    }

    /// What a node says of a value that is not an array.
    fn own(&mut self, node: &Node, keys: &[SmolStr], depth: usize) -> Found {
        let Some((key, below)) = keys.split_first() else {
            return Found::Taken(Values::any(node.kinds.unwrap_or(Kinds::ALL)));
        };
        if node.kinds.is_some_and(|kinds| !kinds.meets(Kinds::OBJECT)) {
            return Found::Missing;
        }
        match (node.properties.get(key).copied(), node.other_keys) {
            (Some(id), _) | (None, OtherKeys::Invited(id)) => match self.node(id, below, depth + 1)
            {
                // This key is listed, which outweighs another part's not listing it.
                Found::Unsaid => Found::anything(),
                found => found,
            },
            (None, OtherKeys::Unread) => Found::Missing,
            (None, OtherKeys::Unsaid) => Found::Unsaid,
        }
    }
}
