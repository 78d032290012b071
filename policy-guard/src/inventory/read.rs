//! Turns a store's records into an [`Inventory`].

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
};

use super::{
    ActionSummary, Cut, Inventory, RuleSummary,
    action::Action,
    add, bounds,
    delta::{Listed, TOTALS, Totals},
    report::Verdicts,
    rules::{PolicyFile, RuleId},
};
use crate::store::{Access, Store, StoreError, Table, Transaction};

impl Store {
    /// Reads all that has been flushed to the store. This blocks.
    ///
    /// # Errors
    /// When the store cannot be read.
    pub fn inventory(&self) -> Result<Inventory, StoreError> {
        let mut inventory = Inventory::default();
        self.transact(Access::Read, |records| {
            inventory = read(records)?;
            Ok(())
        })?;
        Ok(inventory)
    }
}

fn read(records: &mut dyn Transaction) -> Result<Inventory, StoreError> {
    let totals: Totals = records.get(Table::Meta, TOTALS)?.unwrap_or_default();
    let mut cut = Cut {
        calls: totals.cut_calls,
        listings: totals.cut_listings,
        decisions: totals.cut_decisions,
        rules: totals.cut_rules,
        ..Cut::default()
    };

    let (mut rules, mut never_fired) = (HashMap::new(), Vec::new());
    records.scan(Table::Rules, |file, PolicyFile { statements }| {
        for (id, statement) in statements {
            let (line, text) = (statement.line, statement.text);
            let rule = RuleSummary { file: file.to_owned(), line, text, calls: 0 };
            if statement.fired {
                rules.insert(id, rule);
            } else if statement.is_rule {
                never_fired.push(rule);
            }
        }
    })?;
    never_fired.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));

    let mut listed = BTreeMap::new();
    records.scan(Table::Listed, |name, Listed { may_write }| {
        listed.insert(name.to_owned(), may_write);
    })?;
    let mut actions = Vec::new();
    records.scan(Table::Actions, |name, mut action: Action| {
        // Of a tool that was never listed or decided, nothing is known.
        action.may_write |= listed.remove(name).unwrap_or(action.undecided == action.calls);
        actions.push(summarize(name, &action, &rules, &mut cut));
    })?;

    Ok(Inventory {
        calls: totals.calls,
        observed_calls: totals.observed_calls,
        policy_given: totals.policy_given,
        calls_without_policy: totals.calls_without_policy,
        actions,
        never_called: listed.into_keys().collect(),
        never_fired,
        cut,
        shadows: super::shadow::read(records)?,
    })
}

fn summarize(
    name: &str,
    action: &Action,
    known_rules: &HashMap<RuleId, RuleSummary>,
    cut: &mut Cut,
) -> ActionSummary {
    let mut rules = Vec::new();
    for (id, &calls) in &action.deciders {
        match known_rules.get(id) {
            Some(rule) => rules.push(RuleSummary { calls, ..rule.clone() }),
            None => add(&mut cut.decisions, calls),
        }
    }
    rules.sort_by_cached_key(|rule| (Reverse(rule.calls), rule.file.clone(), rule.line));
    let mut arguments = Vec::new();
    action.arguments.summarize("args", &mut arguments);

    let name_shortened = bounds::is_shortened(name);
    add(&mut cut.names, if name_shortened { action.calls } else { 0 });
    cut.arguments += u64::from(action.arguments_cut);
    let (first_seen, last_seen) = action.seen.unwrap_or_default();
    ActionSummary {
        action: name.to_owned(),
        name_shortened,
        calls: action.calls,
        first_seen,
        last_seen,
        verdicts: Verdicts { allow: action.allowed, ask: action.asked, deny: action.denied },
        undecided: action.undecided,
        rules,
        failures: action.failures,
        users: action.users.estimate(),
        read_only: !action.may_write,
        arguments,
        arguments_cut: action.arguments_cut,
    }
}
