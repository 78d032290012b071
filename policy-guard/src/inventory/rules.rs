//! Which statements each policy file has, and which of them have fired.

use std::{
    collections::BTreeMap,
    hash::Hasher,
    sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed},
};

use policy_eval::{Policy, Rule, RuleKind};
use serde::{Deserialize, Serialize};
use siphasher::sip::SipHasher13;

use super::bounds;
use crate::store::{StoreError, Table, Transaction};

/// A hash of a statement's file and text, so that moving it loses nothing.
pub(super) type RuleId = u64;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct PolicyFile {
    pub(super) statements: BTreeMap<RuleId, Statement>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Statement {
    pub(super) line: u32,
    pub(super) text: String,
    pub(super) is_rule: bool,
    /// Once a statement has left its file, it is only kept if it fired.
    pub(super) fired: bool,
}

/// The statements of one recorder's policy, by layer.
pub(super) struct Watched {
    layers: Vec<Layer>,
    unfired: AtomicUsize,
    /// How many statements did not fit.
    cut: u64,
    /// The store's count of resets at the last save.
    resets: AtomicU64,
}

#[derive(Default)]
struct Layer {
    file: String,
    entries: Vec<Entry>,
}

struct Entry {
    id: RuleId,
    statement: Statement,
    fired: AtomicBool,
}

impl Watched {
    pub(super) fn of(policy: &Policy, hasher: SipHasher13) -> Self {
        let mut layers = Vec::new();
        layers.resize_with(policy.layer_count(), Layer::default);
        let mut unfired = 0;
        let mut rules = policy.rules();
        for rule in rules.by_ref().take(bounds::RULES_PER_POLICY) {
            let Some(layer) = layers.get_mut(rule.layer()) else { continue };
            if layer.entries.is_empty() {
                layer.file = bounds::kept_text(rule.file());
            }
            let mut id = hasher;
            id.write(rule.file().as_bytes());
            id.write_u8(0xff);
            id.write(rule.text().as_bytes());
            let (text, is_rule) = (bounds::kept_text(rule.text()), rule.kind() == RuleKind::Rule);
            let statement = Statement { line: rule.line(), text, is_rule, fired: false };
            layer.entries.push(Entry { id: id.finish(), statement, fired: false.into() });
            unfired += usize::from(is_rule);
        }
        Self { layers, unfired: unfired.into(), cut: rules.count() as u64, resets: 0.into() }
    }

    /// Forgets what has fired if the inventory was reset since the last save, and says so.
    pub(super) fn restart_after(&self, resets: u64) -> bool {
        let was_reset = !self.layers.is_empty() && self.resets.load(Relaxed) != resets;
        for entry in self.layers.iter().filter(|_| was_reset).flat_map(|layer| &layer.entries) {
            if entry.fired.swap(false, Relaxed) && entry.statement.is_rule {
                self.unfired.fetch_add(1, Relaxed);
            }
        }
        was_reset
    }

    pub(super) fn saved_after(&self, resets: u64) {
        self.resets.store(resets, Relaxed);
    }

    pub(super) fn any_unfired(&self) -> bool {
        self.unfired.load(Relaxed) > 0
    }

    /// Marks `rule` as fired. Gives its id and whether this was news, unless it did not fit.
    pub(super) fn fire(&self, rule: &Rule) -> Option<(RuleId, bool)> {
        let entry = self.layers.get(rule.layer())?.entries.get(rule.index())?;
        let is_news = !entry.fired.load(Relaxed) && !entry.fired.swap(true, Relaxed);
        if is_news && entry.statement.is_rule {
            self.unfired.fetch_sub(1, Relaxed);
        }
        Some((entry.id, is_news))
    }

    /// Stores what has fired, and says how many statements did not fit. If `is_load`, this
    /// policy's statements also take the place of those that its files had.
    pub(super) fn save(
        &self,
        records: &mut dyn Transaction,
        is_load: bool,
        used: &mut usize,
    ) -> Result<u64, StoreError> {
        let mut files: BTreeMap<&str, Vec<&Entry>> = BTreeMap::new();
        for layer in self.layers.iter().filter(|layer| !layer.entries.is_empty()) {
            files.entry(&layer.file).or_default().extend(&layer.entries);
        }
        let mut cut = self.cut;
        for (file, entries) in files {
            let mut record: PolicyFile = records.get(Table::Rules, file)?.unwrap_or_default();
            let stored = &mut record.statements;
            if is_load {
                *used = used.saturating_sub(stored.len());
                stored.retain(|_, statement| statement.fired);
                *used += stored.len();
            }
            for entry in entries {
                let fired = entry.fired.load(Relaxed);
                match stored.get_mut(&entry.id) {
                    Some(known) if is_load => {
                        known.line = entry.statement.line;
                        known.fired |= fired;
                    }
                    Some(known) => known.fired |= fired,
                    None if !is_load && !fired => {}
                    None if bounds::take(used, bounds::RULES) => {
                        stored.insert(entry.id, Statement { fired, ..entry.statement.clone() });
                    }
                    None => cut += 1,
                }
            }
            if !stored.is_empty() {
                records.put(Table::Rules, file, &record)?;
            }
        }
        Ok(cut)
    }
}
