//! What a recorder has seen since it last flushed, and how that joins the store.

use std::time::SystemTime;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{
    action::Action,
    add,
    bounds::{self, Usage},
    rules::Watched,
    shadow::{self, Comparison},
};
use crate::store::{Key, StoreError, Table, Transaction};

pub(super) const TOTALS: &str = "inventory";

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Totals {
    pub(super) calls: u64,
    pub(super) observed_calls: u64,
    pub(super) calls_without_policy: u64,
    pub(super) policy_given: bool,
    pub(super) cut_calls: u64,
    pub(super) cut_listings: u64,
    pub(super) cut_decisions: u64,
    pub(super) cut_rules: u64,
    pub(super) usage: Usage,
}

/// A tool that was on offer.
#[derive(Serialize, Deserialize)]
pub(super) struct Listed {
    pub(super) may_write: bool,
}

#[derive(Default)]
pub(super) struct Delta {
    pub(super) totals: Totals,
    actions: HashMap<String, Box<Action>>,
    /// Whether each may write.
    listed: HashMap<String, bool>,
    /// Set in a recorder's first delta, if it has a policy.
    pub(super) loads_policy: bool,
    pub(super) has_fired_rules: bool,
    pub(super) shadows: Vec<Comparison>,
}

impl Delta {
    pub(super) fn is_empty(&self) -> bool {
        self.actions.is_empty()
            && self.listed.is_empty()
            && self.shadows.is_empty()
            && !self.loads_policy
    }

    /// The counts of the action, if there is room for it.
    pub(super) fn action(&mut self, name: &str) -> (Option<&mut Action>, &mut Totals) {
        let name = bounds::kept_name(name);
        if !self.actions.contains_key(name) && self.actions.len() < bounds::ACTIONS {
            self.actions.insert(name.to_owned(), Box::default());
        }
        (self.actions.get_mut(name).map(AsMut::as_mut), &mut self.totals)
    }

    /// Counts a call, and gives the counts of its action if there is room for it.
    pub(super) fn count(&mut self, name: &str) -> Option<(&mut Action, &mut Totals)> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let (action, totals) = self.action(name);
        totals.calls += 1;
        totals.cut_calls += u64::from(action.is_none());
        let action = action?;
        action.calls += 1;
        action.see(now, now);
        Some((action, totals))
    }

    pub(super) fn list(&mut self, name: &str, may_write: bool) {
        let name = bounds::kept_name(name);
        if self.listed.len() < bounds::LISTED || self.listed.contains_key(name) {
            *self.listed.entry(name.to_owned()).or_default() |= may_write;
        } else {
            self.totals.cut_listings += 1;
        }
    }

    /// The first stands for the whole inventory, and the others are only read ahead.
    pub(super) fn keys(&self) -> Vec<Key> {
        let actions = self.actions.keys().map(|name| (Table::Actions, name.clone()));
        let listed = self.listed.keys().map(|name| (Table::Listed, name.clone()));
        [(Table::Meta, TOTALS.to_owned())].into_iter().chain(actions).chain(listed).collect()
    }

    pub(super) fn save(
        &self,
        records: &mut dyn Transaction,
        rules: &Watched,
    ) -> Result<(), StoreError> {
        let mut totals: Totals = records.get(Table::Meta, TOTALS)?.unwrap_or_default();
        add(&mut totals.calls, self.totals.calls);
        add(&mut totals.observed_calls, self.totals.observed_calls);
        add(&mut totals.calls_without_policy, self.totals.calls_without_policy);
        add(&mut totals.cut_calls, self.totals.cut_calls);
        add(&mut totals.cut_listings, self.totals.cut_listings);
        add(&mut totals.cut_decisions, self.totals.cut_decisions);
        totals.policy_given |= self.loads_policy;
        if self.loads_policy || self.has_fired_rules {
            let cut = rules.save(records, self.loads_policy, &mut totals.usage.rules)?;
            totals.cut_rules = totals.cut_rules.max(cut);
        }
        self.save_actions(records, &mut totals)?;
        self.save_listed(records, &mut totals)?;
        shadow::save(&self.shadows, records)?;
        records.put(Table::Meta, TOTALS, &totals)
    }

    fn save_actions(
        &self,
        records: &mut dyn Transaction,
        totals: &mut Totals,
    ) -> Result<(), StoreError> {
        let Totals { usage, cut_calls, cut_decisions, .. } = totals;
        for (name, action) in &self.actions {
            let mut stored = match records.get(Table::Actions, name)? {
                Some(stored) => stored,
                None if action.calls > 0 && bounds::take(&mut usage.actions, bounds::ACTIONS) => {
                    Action::default()
                }
                None => {
                    add(cut_calls, action.calls);
                    continue;
                }
            };
            stored.merge(action, &mut usage.paths, cut_decisions);
            records.put(Table::Actions, name, &stored)?;
        }
        Ok(())
    }

    fn save_listed(
        &self,
        records: &mut dyn Transaction,
        totals: &mut Totals,
    ) -> Result<(), StoreError> {
        for (name, &may_write) in &self.listed {
            match records.get::<Listed>(Table::Listed, name)? {
                Some(stored) if stored.may_write || !may_write => {}
                None if !bounds::take(&mut totals.usage.listed, bounds::LISTED) => {
                    add(&mut totals.cut_listings, 1);
                }
                _ => records.put(Table::Listed, name, &Listed { may_write })?,
            }
        }
        Ok(())
    }
}
