//! Turns a store's records into an [`Inventory`].

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
};

use super::{
    ActionSummary, Cut, Inventory, RuleSummary, Selection,
    action::Action,
    add, bounds,
    delta::{Listed, TOTALS, Totals},
    history::{self, Span},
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
        self.inventory_of(&Selection::default())
    }

    /// The same for a part of it. What was cut, never called or never fired is of all time.
    ///
    /// # Errors
    /// When the store cannot be read.
    pub fn inventory_of(&self, selection: &Selection) -> Result<Inventory, StoreError> {
        let mut inventory = Inventory::default();
        self.transact(Access::Read, |records| {
            inventory = read(records, selection)?;
            Ok(())
        })?;
        Ok(inventory)
    }
}

fn read(records: &mut dyn Transaction, selection: &Selection) -> Result<Inventory, StoreError> {
    let totals: Totals = records.get(Table::Meta, TOTALS)?.unwrap_or_default();
    let mut cut = Cut {
        calls: totals.cut_calls,
        listings: totals.cut_listings,
        decisions: totals.cut_decisions,
        rules: totals.cut_rules,
        ..Cut::default()
    };

    let (mut rules, mut never_fired) = (HashMap::new(), HashMap::new());
    records.scan(Table::Rules, |file, PolicyFile { statements }| {
        for (id, statement) in statements {
            let (line, text) = (statement.line, statement.text);
            let rule = RuleSummary { file: file.to_owned(), line, text, calls: 0 };
            if statement.is_rule && !statement.fired {
                never_fired.insert(id, rule.clone());
            }
            rules.insert(id, rule);
        }
    })?;

    let mut listed = BTreeMap::new();
    records.scan(Table::Listed, |name, Listed { may_write }| {
        listed.extend(selection.covers(name).then(|| (name.to_owned(), may_write)));
    })?;
    let (mut stored, mut whole) = (Vec::new(), Span::default());
    records.scan(Table::Actions, |name, mut action: Action| {
        // Of a tool that was never listed or decided, nothing is known.
        action.may_write |= listed.remove(name).unwrap_or(action.undecided == action.calls);
        // A rule that decides a call just as the inventory is reset is not marked as fired.
        for id in action.deciders.keys() {
            never_fired.remove(id);
        }
        action.complete_history();
        whole.merge(&action.history.since(0));
        stored.extend(selection.covers(name).then(|| (name.to_owned(), action)));
    })?;
    let mut never_fired: Vec<_> = never_fired.into_values().collect();
    never_fired.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));

    let spans = stored.iter().flat_map(|(_, action)| action.history.spans());
    let since = selection.since.map(|wanted| history::exact_start(spans, wanted));
    let (mut actions, mut shown) = (Vec::new(), Span::default());
    for (name, action) in stored {
        let counts = action.history.since(since.unwrap_or_default());
        if counts.calls > 0 {
            shown.merge(&counts);
            actions.push(summarize(&name, action, &counts, &rules, &mut cut));
        }
    }
    // Only the totals know how the calls without kinds were made, so a part gets all that it may.
    let part = |total: u64, count: fn(&Span) -> u64| match selection.is_whole() {
        true => total,
        false => {
            let untold = total.saturating_sub(count(&whole)).min(shown.without_kinds);
            count(&shown).saturating_add(untold)
        }
    };
    let read_only = listed.iter().filter(|(_, may_write)| !**may_write);

    Ok(Inventory {
        calls: if selection.is_whole() { totals.calls } else { shown.calls },
        observed_calls: part(totals.observed_calls, |span| span.observed),
        policy_given: totals.policy_given,
        calls_without_policy: part(totals.calls_without_policy, |span| span.without_policy),
        actions,
        never_called_read_only: read_only.map(|(name, _)| name.clone()).collect(),
        never_called: listed.into_keys().collect(),
        never_fired,
        cut,
        since,
        server: selection.server.clone(),
        shadows: super::shadow::read(records, selection, since)?,
    })
}

fn summarize(
    name: &str,
    action: Action,
    counts: &Span,
    known_rules: &HashMap<RuleId, RuleSummary>,
    cut: &mut Cut,
) -> ActionSummary {
    let (has_earlier_calls, may_write) = (counts.calls < action.calls, action.may_write);
    let action = if has_earlier_calls { Action::default() } else { action };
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
    add(&mut cut.names, if name_shortened { counts.calls } else { 0 });
    cut.arguments += u64::from(action.arguments_cut);
    ActionSummary {
        action: name.to_owned(),
        name_shortened,
        calls: counts.calls,
        first_seen: counts.first,
        last_seen: counts.last,
        verdicts: Verdicts { allow: counts.allowed, ask: counts.asked, deny: counts.denied },
        undecided: counts.undecided,
        rules,
        failures: counts.failures,
        users: action.users.estimate(),
        read_only: !may_write,
        arguments,
        arguments_cut: action.arguments_cut,
        findings: counts.findings,
        calls_without_kinds: counts.without_kinds,
        steps: action.steps.map(|steps| *steps).unwrap_or_default(),
        closed_world: action.closed_world >= counts.calls.saturating_sub(counts.undecided).max(1),
        has_earlier_calls,
    }
}
