//! For action patterns, equality, lists, ranges and `has`, the answers are brute force's.

use std::cell::RefCell;

use policy_eval::tooling;
use proptest::prelude::*;

use super::brute_force::{Table, verdict_changes};
use super::report;
use super::universe::complete_for;
use crate::generate::{self, mutated, with_provisos};
use crate::properties::check;
use crate::support::compile;

fn exact() -> impl Strategy<Value = Vec<String>> {
    prop_oneof![generate::exact(), generate::exact().prop_flat_map(with_provisos)]
}

#[test]
fn exactly_the_dead_and_redundant_rules_are_reported() {
    let tally = RefCell::new([0; 3]);
    check(150, exact(), |statements| {
        let text = statements.join("\n");
        let table = Table::new(&text, &complete_for(std::slice::from_ref(&text)));
        let expected = table.report();
        prop_assert_eq!(&report(&text), &expected, "\n{}", text);
        let [rules, dead, redundant] = &mut *tally.borrow_mut();
        *rules += table.rule_count();
        *dead += expected.dead.len();
        *redundant += expected.redundant.len();
        Ok(())
    });
    let [rules, dead, redundant] = tally.into_inner();
    println!("{rules} rules, {dead} dead, {redundant} redundant");
    assert!(dead * 10 > rules && dead * 2 < rules && redundant * 100 > rules);
}

#[test]
fn exactly_the_changes_of_verdict_and_the_widenings_are_reported() {
    let answers = RefCell::new(Vec::new());
    check(150, exact().prop_flat_map(mutated), |texts| {
        let requests = complete_for(&texts);
        let [old, new] = texts.each_ref().map(|text| Table::new(text, &requests));
        let policies = texts.each_ref().map(|text| compile(&[text]));
        let (diff, shown) = (tooling::diff(&policies[0], &policies[1]), texts.join("\n---\n"));
        old.confirm(&new, &diff)?;
        prop_assert!(diff.undecided.is_empty(), "undecided:\n{}", shown);
        prop_assert_eq!(diff.widens, Some(old.is_widened_by(&new)), "\n{}", shown);
        prop_assert_eq!(verdict_changes(&diff), old.changes(&new), "\n{}", shown);
        answers.borrow_mut().push(diff.widens);
        Ok(())
    });
    let answers = answers.into_inner();
    let widening = answers.iter().filter(|it| **it == Some(true)).count();
    println!("{} diffs, {widening} widen", answers.len());
    assert!(widening * 5 > answers.len() && widening * 5 < answers.len() * 4);
}
