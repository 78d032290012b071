//! Builds the nodes below one action, choosing what to branch on.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use super::key::{Column, Key, Kind};
use super::switch::{Switch, Table};
use super::{EMPTY, NodeId, Rank, Step, Tree, Work};
use crate::condition::{Compiler, ConditionId, Parts};
use crate::matching::Shelves;

/// Fewer clauses than this are scanned faster than they are looked up.
const FEWEST_INDEXED: usize = 4;
/// The most switches on the way to one clause.
const DEEPEST: usize = 6;
/// Only this many of a clause's parts are considered, so that each copy of it is small.
pub(super) const MOST_PARTS: usize = 8;

/// One copy of a clause, on its way down the tree.
#[derive(Clone)]
pub(super) struct Entry {
    pub(super) rank: Rank,
    pub(super) only_true: bool,
    pub(super) whole: ConditionId,
    /// The parts that no look-up on the way shows to be true.
    pub(super) unproven: Parts,
    /// The parts not yet branched on.
    pub(super) unused: Parts,
    /// How many copies of it may still be made. This is what rules out exponential growth.
    pub(super) allowance: usize,
}

pub(super) struct Builder<'c, 'd> {
    pub(super) compiler: &'c mut Compiler<'d>,
    pub(super) tree: Tree,
    rests: HashMap<Parts, ConditionId>,
}

/// An entry and its parts in the column that it is filed by: one, or each bound of a range.
type Keyed<'d> = (Entry, SmallVec<[Key<'d>; 2]>);

impl<'c, 'd> Builder<'c, 'd> {
    pub(super) fn new(compiler: &'c mut Compiler<'d>) -> Self {
        Self { compiler, tree: Tree::default(), rests: HashMap::default() }
    }

    pub(super) fn node(&mut self, mut steps: Vec<Step>) -> NodeId {
        steps.sort_by_key(|step| step.rank);
        let Some(last) = steps.last_mut() else { return EMPTY };
        last.ends_node = true;
        let start = self.tree.steps.len();
        self.tree.steps.extend(steps);
        start as NodeId
    }

    pub(super) fn steps(&mut self, entries: Vec<Entry>, depth: usize) -> Vec<Step> {
        if entries.len() < FEWEST_INDEXED || depth >= DEEPEST {
            return entries.into_iter().map(|entry| self.clause(entry)).collect();
        }
        let worth = self.worth_of_columns(&entries);
        let mut steps = Vec::new();
        let mut columns: BTreeMap<Column, Vec<Keyed<'d>>> = BTreeMap::new();
        for entry in entries {
            let keys = self.keys(&entry);
            match keys.clone().max_by_key(|key| (worth.get(&key.column), key.column)) {
                Some(best) => {
                    let most = if best.column.kind == Kind::Range { MOST_PARTS } else { 1 };
                    let keys = keys.filter(|key| key.column == best.column).take(most).collect();
                    columns.entry(best.column).or_default().push((entry, keys));
                }
                None => {
                    drop(keys);
                    steps.push(self.clause(entry));
                }
            }
        }
        for (column, keyed) in columns {
            if keyed.len() >= FEWEST_INDEXED {
                steps.extend(self.switch(column, &keyed, depth));
            } else {
                steps.extend(keyed.into_iter().map(|(entry, _)| self.clause(entry)));
            }
        }
        steps
    }

    fn clause(&mut self, entry: Entry) -> Step {
        let rest = match *entry.unproven {
            [] | [_] => self.compiler.all(entry.unproven),
            _ => *self
                .rests
                .entry(entry.unproven)
                .or_insert_with_key(|parts| self.compiler.all(parts.clone())),
        };
        Step::new(entry.rank, Work::Clause { whole: entry.whole, rest, only_true: entry.only_true })
    }

    /// The parts that the entry can afford to be filed by, with one copy kept for doubt.
    fn keys<'e>(&'e self, entry: &'e Entry) -> impl Iterator<Item = Key<'d>> + Clone + 'e {
        let keys = entry.unused.iter().filter_map(|&id| Key::of(id, self.compiler));
        keys.filter(|key| key.width < entry.allowance)
    }

    /// A column is worth more the more different tests it has. A range is looked up in
    /// logarithmic time and copies its clauses most, so it waits for any hash that is of use.
    fn worth_of_columns(&self, entries: &[Entry]) -> HashMap<Column, (bool, usize)> {
        let mut seen = HashSet::default();
        let mut worth: HashMap<Column, (bool, usize)> = HashMap::default();
        for key in entries.iter().flat_map(|entry| self.keys(entry)) {
            if seen.insert(key.id) {
                let (goes_first, tests) = worth.entry(key.column).or_default();
                *tests += 1;
                *goes_first = *tests >= FEWEST_INDEXED && key.column.kind != Kind::Range;
            }
        }
        worth
    }

    fn switch(&mut self, column: Column, keyed: &[Keyed<'d>], depth: usize) -> Option<Step> {
        let rank = keyed.iter().map(|(entry, _)| entry.rank).min()?;
        let target = keyed.first()?.1.first()?.test.target.value.clone();
        let bounds = keyed.iter().flat_map(|(_, keys)| keys).filter_map(|key| Some(key.bound?.1));
        let mut table = Table::new(column.kind, bounds.collect());
        let (shelves, copies) = self.shelve(&mut table, keyed);
        let below: Vec<Entry> =
            keyed.iter().zip(copies).map(|((entry, keys), n)| entry.below(keys, n + 1)).collect();

        let mut child = |entries: Vec<Entry>| {
            let steps = self.steps(entries, depth + 1);
            self.node(steps)
        };
        let nodes = shelves.into_iter().map(|mut shelf| {
            shelf.dedup();
            child(shelf.into_iter().filter_map(|at| below.get(at).cloned()).collect())
        });
        table.finish(&nodes.collect::<Vec<_>>());
        let fires_in_doubt = |it: &Entry| it.rank < Rank::FIRST_ALLOW && !it.only_true;
        let in_doubt = child(below.into_iter().filter(fires_in_doubt).collect());

        self.tree.switches.push(Switch { target, target_id: column.target, table, in_doubt });
        Some(Step::new(rank, Work::Switch(self.tree.switches.len() as u32 - 1)))
    }

    /// The entries under each of the table's slots, and how many slots each entry is under.
    fn shelve(&self, table: &mut Table, keyed: &[Keyed<'d>]) -> (Vec<Vec<usize>>, Vec<usize>) {
        let mut copies = Vec::with_capacity(keyed.len());
        if let Table::Ranges(ranges) = table {
            let mut shelves = vec![Vec::new(); ranges.places()];
            for (at, (_, keys)) in keyed.iter().enumerate() {
                let tiles = ranges.tiles(keys.iter().filter_map(|key| key.bound));
                copies.push(tiles.len());
                for tile in tiles {
                    shelves.get_mut(tile).into_iter().for_each(|shelf| shelf.push(at));
                }
            }
            return (shelves, copies);
        }
        let mut shelves = Shelves::new();
        for (at, (_, keys)) in keyed.iter().enumerate() {
            keys.iter().for_each(|key| table.file(key, at, &mut shelves, self.compiler));
            copies.push(keys.iter().map(|key| key.width).sum());
        }
        (shelves.into_vec(), copies)
    }
}

impl Entry {
    /// What each of `copies` copies is, below a switch on `keys`.
    fn below(&self, keys: &[Key<'_>], copies: usize) -> Self {
        let mut entry = self.clone();
        for key in keys {
            entry.unused.retain(|part| *part != key.id);
            if key.column.kind.is_exact() {
                entry.unproven.retain(|part| *part != key.id);
            }
        }
        entry.allowance /= copies;
        entry
    }
}
