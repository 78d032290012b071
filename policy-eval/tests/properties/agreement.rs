//! The tree gives the interpreter's answers.

use std::cell::RefCell;
use std::collections::BTreeMap;

use policy_eval::Verdict::{Allow, Ask, Deny};
use proptest::prelude::*;
use serde_json::Value;

use super::{Layers, cases_with_additions, check, crowded_cases, texts, varied_cases};
use crate::support::Pair;

#[test]
fn the_tree_agrees_with_the_interpreter_on_varied_policies() {
    agree_on(80, varied_cases());
}

#[test]
fn the_tree_agrees_with_the_interpreter_on_crowded_policies() {
    agree_on(70, crowded_cases());
}

#[test]
fn the_tree_agrees_with_the_interpreter_on_names_templates_and_provisos() {
    agree_on(150, cases_with_additions());
}

fn agree_on(count: u32, cases: impl Strategy<Value = (Layers, Vec<Value>)>) {
    let tally = RefCell::new(BTreeMap::new());
    check(count, cases, |(layers, requests)| {
        let pair = Pair::new(&texts(&layers));
        for request in &requests {
            let ruling = pair.compare(request)?;
            *tally.borrow_mut().entry((ruling.verdict, ruling.unsure)).or_insert(0) += 1;
        }
        Ok(())
    });

    // Agreement means little if nearly everything is denied.
    let tally = tally.into_inner();
    let total: usize = tally.values().sum();
    for kind in [(Allow, false), (Ask, false), (Ask, true), (Deny, false), (Deny, true)] {
        let count = tally.get(&kind).copied().unwrap_or(0);
        assert!(count * 50 > total, "too few of {kind:?} in {tally:?}");
    }
}
