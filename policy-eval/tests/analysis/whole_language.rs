//! For any policy, no sample of requests contradicts an answer, and few answers are undecided.

use std::cell::RefCell;
use std::sync::LazyLock;

use policy_eval::tooling;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::Value;

use super::brute_force::{Table, verdict_changes};
use super::report;
use crate::generate::{
    crowded_request, crowded_with_additions, mutated, overlapping, request, varied,
    varied_with_additions,
};
use crate::properties::check;
use crate::support::compile;

static REQUESTS: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let requests = prop_oneof![request(), crowded_request()];
    let mut runner = TestRunner::deterministic();
    (0..200).map(|_| requests.new_tree(&mut runner).unwrap().current()).collect()
});

#[test]
fn answers_hold_for_rules_that_overlap() {
    answers_hold(60, 5, overlapping());
}

#[test]
fn answers_hold_for_varied_policies() {
    answers_hold(30, 5, varied());
}

#[test]
fn answers_hold_for_names_templates_and_provisos() {
    // Templates and `args.*` are compared only by their text.
    answers_hold(50, 12, prop_oneof![varied_with_additions(), crowded_with_additions(2..5)]);
}

fn answers_hold(
    count: u32,
    most_undecided_percent: usize,
    policies: impl Strategy<Value = Vec<String>>,
) {
    let tally = RefCell::new([0; 4]);
    check(count, policies.prop_flat_map(mutated), |texts| {
        let policies = texts.each_ref().map(|text| compile(&[text]));
        let (diff, shown) = (tooling::diff(&policies[0], &policies[1]), texts.join("\n---\n"));
        // The examples reach corners that random requests do not.
        let examples = diff.changes.iter().map(|change| &change.request);
        let requests: Vec<_> = REQUESTS.iter().chain(examples).cloned().collect();
        let [old, new] = texts.each_ref().map(|text| Table::new(text, &requests));

        old.confirm(&new, &diff)?;
        let called_safe = diff.widens == Some(false);
        prop_assert!(!(called_safe && old.is_widened_by(&new)), "called safe:\n{}", shown);
        let is_complete = verdict_changes(&diff).is_superset(&old.changes(&new));
        prop_assert!(is_complete || !diff.undecided.is_empty(), "missed a change:\n{}", shown);

        let [rules, undecided_rules, diffs, undecided_diffs] = &mut *tally.borrow_mut();
        for (text, table) in texts.iter().zip([old, new]) {
            let found = report(text);
            prop_assert!(found.dead.is_subset(&table.report().dead), "{:?}\n{}", found, text);
            prop_assert!(found.redundant.is_subset(&table.covered()), "{:?}\n{}", found, text);
            *rules += table.rule_count();
            *undecided_rules += found.undecided.len();
        }
        *diffs += 1;
        *undecided_diffs += usize::from(diff.widens.is_none());
        Ok(())
    });
    let [rules, undecided_rules, diffs, undecided_diffs] = tally.into_inner();
    println!("undecided: {undecided_rules} of {rules} rules, {undecided_diffs} of {diffs} diffs");
    assert!(undecided_rules * 100 <= rules * most_undecided_percent);
    assert!(undecided_diffs * 100 <= diffs * most_undecided_percent);
}
