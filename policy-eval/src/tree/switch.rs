//! A branch on one attribute.

use foldhash::HashMap;
use policy_lang::tree::{Literal, Number, Target};

use super::key::{Key, Kind};
use super::ranges::Ranges;
use super::{EMPTY, NodeId};
use crate::condition::{Check, Compiler, Condition, Leaf};
use crate::matching::{
    DirectoryIndex, GlobIndex, Hits, HostIndex, Place, Shelves, Site, Slot, StringMap, gaps,
    spellings,
};
use crate::request::Call;
use crate::shell::with_command;

pub(super) struct Switch {
    pub(super) target: Target,
    pub(super) target_id: u32,
    pub(super) table: Table,
    /// The deny and ask clauses again, for a value that the table cannot place.
    pub(super) in_doubt: NodeId,
}

pub(super) enum Table {
    Strings(StringMap<NodeId>),
    Numbers(HashMap<Number, NodeId>),
    Bools(HashMap<bool, NodeId>),
    Ranges(Ranges),
    Globs(Box<GlobIndex>),
    Caseless(Box<GlobIndex>),
    Programs(StringMap<NodeId>),
    Directories(DirectoryIndex),
    Hosts(Box<HostIndex>),
}

impl Table {
    /// An empty table; ranges need their `bounds` beforehand.
    pub(super) fn new(kind: Kind, bounds: Vec<Number>) -> Self {
        match kind {
            Kind::String => Self::Strings(StringMap::default()),
            Kind::Number => Self::Numbers(HashMap::default()),
            Kind::Bool => Self::Bools(HashMap::default()),
            Kind::Range => Self::Ranges(Ranges::new(bounds)),
            Kind::Text => Self::Globs(Box::default()),
            Kind::Caseless => Self::Caseless(Box::default()),
            Kind::Program => Self::Programs(StringMap::default()),
            Kind::Directory => Self::Directories(DirectoryIndex::default()),
            Kind::Host => Self::Hosts(Box::default()),
        }
    }

    /// Files `item` under each of the key's values. Ranges are filed by their tiles instead.
    pub(super) fn file<T: Copy>(
        &mut self,
        key: &Key<'_>,
        item: T,
        shelves: &mut Shelves<T>,
        compiler: &Compiler<'_>,
    ) {
        use policy_lang::tree::Check as Written;
        match (self, &key.test.check) {
            (Self::Directories(index), Written::Under(patterns)) => {
                patterns.iter().for_each(|it| shelves.file(item, |fresh| index.insert(it, fresh)));
            }
            (Self::Hosts(index), Written::At(patterns)) => {
                patterns.iter().for_each(|it| shelves.file(item, |fresh| index.insert(it, fresh)));
            }
            (Self::Globs(index) | Self::Caseless(index), _) => {
                let Some(Condition::Test(test)) = compiler.conditions.get(key.id) else { return };
                let file = |literal| shelves.file(item, |fresh| index.insert(literal, fresh));
                match &test.check {
                    Check::Like(patterns) => patterns.required_literals().for_each(file),
                    Check::Caseless(patterns) => patterns.required_literals().for_each(file),
                    Check::Matches(patterns) => patterns.required_literals().for_each(file),
                    _ => {}
                }
            }
            (Self::Programs(map), _) => {
                let Some(Condition::Test(test)) = compiler.conditions.get(key.id) else { return };
                let Check::Runs(patterns) = &test.check else { return };
                for program in patterns.programs().unwrap_or_default() {
                    shelves.file(item, |fresh| *map.get_or_insert(program, fresh));
                }
            }
            (table, _) => {
                for literal in key.test.check.literals() {
                    shelves.file(item, |fresh| table.insert_literal(literal, fresh));
                }
            }
        }
    }

    fn insert_literal(&mut self, literal: &Literal, fresh: Slot) -> Slot {
        match (self, literal) {
            (Self::Strings(map), Literal::String(it)) => *map.get_or_insert(it, fresh),
            (Self::Numbers(map), Literal::Number(it)) => *map.entry(*it).or_insert(fresh),
            (Self::Bools(map), Literal::Bool(it)) => *map.entry(*it).or_insert(fresh),
            _ => fresh,
        }
    }

    /// Takes the node built for each slot.
    pub(super) fn finish(&mut self, nodes: &[NodeId]) {
        let node_for = |slot: Slot| nodes.get(slot as usize).copied().unwrap_or(EMPTY);
        let relabel = |slot: &mut Slot| *slot = node_for(*slot);
        match self {
            Self::Strings(map) | Self::Programs(map) => map.values_mut().for_each(relabel),
            Self::Numbers(map) => map.values_mut().for_each(relabel),
            Self::Bools(map) => map.values_mut().for_each(relabel),
            Self::Ranges(ranges) => ranges.finish(nodes),
            Self::Globs(index) | Self::Caseless(index) => index.finish(node_for),
            Self::Directories(index) => index.finish(node_for),
            Self::Hosts(index) => index.relabel(node_for),
        }
    }

    /// Adds the nodes whose tests the leaf may pass. False if it leaves some test unsure.
    pub(super) fn find(&self, leaf: Leaf<'_>, call: &dyn Call, hits: &mut Hits) -> bool {
        let mut add = |node: NodeId| hits.add(node);
        match (self, leaf) {
            (Self::Strings(map), Leaf::String(it)) => {
                map.get(it).into_iter().copied().for_each(add)
            }
            (Self::Numbers(map), Leaf::Number(it)) => {
                map.get(&it).into_iter().copied().for_each(add)
            }
            (Self::Bools(map), Leaf::Bool(it)) => map.get(&it).into_iter().copied().for_each(add),
            (Self::Ranges(ranges), Leaf::Number(it)) => ranges.find(it).for_each(add),
            (Self::Globs(index), Leaf::String(it)) => index.find(it, &mut add),
            (Self::Caseless(index), Leaf::String(it)) => spellings(it, |lowered, folded| {
                std::iter::once(lowered).chain(folded).for_each(|it| index.find(it, &mut add));
            }),
            (Self::Hosts(index), Leaf::String(it)) => {
                return Site::of(it).map(|site| index.find(&site, add)).is_some();
            }
            (Self::Directories(index), Leaf::String(it)) => {
                return Place::of(it, call).is_ok_and(|place| index.find(&place, call, hits));
            }
            (Self::Programs(map), _) => {
                let found = with_command(call, |it| Some(map.get(it.program()?).copied()));
                return found.map(|node| node.map(add)).is_some();
            }
            // A pattern that holds for every name holds for the sample.
            (Self::Directories(_), Leaf::Gaps(path)) => {
                gaps::sample(path).map(|it| self.find(Leaf::String(it), call, hits));
                return false;
            }
            (_, Leaf::Gaps(_)) => return self.find(leaf.without_gaps(), call, hits),
            (Self::Ranges(_), _) => return false,
            (_, other) => return other == Leaf::Absent,
        }
        true
    }
}
