//! How many values had each set of kinds.

use std::collections::BTreeMap;

use policy_eval::kinds::Kinds;
use serde::{Deserialize, Serialize, Serializer};

use super::add;

/// Few sets of kinds can occur, so this needs no bound.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Tally(Vec<(Kinds, u64)>);

impl Tally {
    /// How many values passed `test`.
    pub fn count(&self, test: impl Fn(Kinds) -> bool) -> u64 {
        let passed = self.0.iter().filter(|(kinds, _)| test(*kinds));
        passed.map(|(_, values)| *values).fold(0, u64::saturating_add)
    }

    /// How many values there were.
    pub fn total(&self) -> u64 {
        self.count(|_| true)
    }

    /// How many values had each kind. One value can have several.
    pub fn by_name(&self) -> BTreeMap<&'static str, u64> {
        let mut counts = BTreeMap::new();
        for (kinds, values) in &self.0 {
            kinds.names().for_each(|name| add(counts.entry(name).or_default(), *values));
        }
        counts
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn add(&mut self, kinds: Kinds, more: u64) {
        match self.0.iter_mut().find(|(known, _)| *known == kinds) {
            Some((_, values)) => add(values, more),
            None => self.0.push((kinds, more)),
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|&(kinds, values)| self.add(kinds, values));
    }

    /// For reports, which give names where a store gives bits.
    pub(super) fn named<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.by_name().serialize(serializer)
    }
}
