//! What the language promises of any policy.

use std::cell::Cell;

use policy_eval::Verdict;
use proptest::prelude::*;

use super::{all_cases, check, texts};
use crate::support::{compile, request, verdict};

#[test]
fn shuffling_statements_changes_no_verdict() {
    let cases = all_cases().prop_flat_map(|(layers, requests)| {
        let shuffle = |statements: &Vec<String>| Just(statements.clone()).prop_shuffle();
        let shuffled: Vec<_> = layers.iter().map(shuffle).collect();
        (Just(layers), shuffled.prop_shuffle(), Just(requests))
    });
    check(30, cases, |(layers, shuffled, requests)| {
        let (layers, shuffled) = (texts(&layers), texts(&shuffled));
        let (before, after) = (compile(&layers), compile(&shuffled));
        for call in &requests {
            let (before, after) = (verdict(&before, call), verdict(&after, call));
            prop_assert_eq!(before, after, "{:#?}\n{:#?}\n{}", layers, shuffled, call);
        }
        Ok(())
    });
}

#[test]
fn a_layer_only_narrows() {
    let extra = prop_oneof![crate::generate::varied(), crate::generate::crowded()];
    check(20, (all_cases(), extra), |((mut layers, requests), extra)| {
        let below = compile(&texts(&layers));
        let alone = compile(&[extra.join("\n")]);
        layers.push(extra);
        let together = compile(&texts(&layers));
        for call in &requests {
            let strictest = verdict(&below, call).max(verdict(&alone, call));
            prop_assert_eq!(verdict(&together, call), strictest, "{:#?}\n{}", layers, call);
        }
        Ok(())
    });
}

#[test]
fn could_run_hides_no_call_that_would_run() {
    let (running, hidden) = (Cell::new(0), Cell::new(0));
    check(60, all_cases(), |(layers, requests)| {
        let policy = compile(&texts(&layers));
        for call in &requests {
            let runs = verdict(&policy, call) != Verdict::Deny;
            running.set(running.get() + usize::from(runs));
            let mut listing = call.clone();
            for left_open in ["args", "resource"] {
                listing.as_object_mut().unwrap().remove(left_open);
                let shown = policy.could_run(&request(&listing));
                prop_assert!(shown || !runs, "no {}: {:#?}\n{}", left_open, layers, call);
                hidden.set(hidden.get() + usize::from(!shown));
            }
        }
        Ok(())
    });
    assert!(running.get() > 100 && hidden.get() > 100, "{running:?} ran, {hidden:?} hidden");
}
