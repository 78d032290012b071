//! The arguments that a schema names, for completion and for suggesting a name.

use std::collections::{BTreeMap, VecDeque};

use policy_lang::Root;
use policy_lang::tree::Attribute;

use super::schema::{NodeId, Schema};
use super::{Found, Kinds};

/// Shared definitions can spell exponentially many paths. The shallowest are kept.
const MOST_STEPS: usize = 4_000;
const DEEPEST: usize = 32;

impl Schema {
    /// Each argument as a policy spells it, with its type and description.
    pub(super) fn listing(&self) -> Vec<(String, Option<String>)> {
        let mut listing = BTreeMap::new();
        let mut queue = VecDeque::from([(0, Vec::new(), Vec::<NodeId>::new())]);
        let mut steps = 0;
        while let Some((id, keys, mut trail)) = queue.pop_front() {
            let is_new = trail.len() < DEEPEST && !trail.contains(&id);
            let Some(node) = self.nodes.get(id).filter(|_| is_new) else { continue };
            trail.push(id);
            let parts = node.items.iter().chain(node.groups.iter().flatten()).map(|it| (None, it));
            let properties = node.properties.iter().map(|(key, child)| (Some(key), child));
            for (key, &child) in properties.chain(parts).take(MOST_STEPS - steps) {
                steps += 1;
                let keys = keys.iter().chain(key).cloned().collect();
                let attribute = Attribute { root: Root::Args, keys };
                if key.is_some() {
                    let detail = || self.detail(&attribute, child);
                    listing.entry(attribute.to_string()).or_insert_with(detail);
                }
                queue.push_back((child, attribute.keys, trail.clone()));
            }
        }
        listing.into_iter().collect()
    }

    fn detail(&self, attribute: &Attribute, id: NodeId) -> Option<String> {
        let node = self.nodes.get(id)?;
        let kind = match self.find(&attribute.keys) {
            Found::Taken(values) if values.free == Kinds::NONE => Some(values.choices()),
            Found::Taken(values) if values.free != Kinds::ALL => Some(values.kinds().to_string()),
            _ => None,
        };
        let list = if node.items.is_empty() { "" } else { "a list, each " };
        let kind = kind.filter(|it| !it.is_empty()).map(|kind| format!("{list}{kind}"));
        kind.into_iter().chain(node.description.clone()).reduce(|a, b| format!("{a}: {b}"))
    }
}
