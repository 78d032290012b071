//! Tests that ignore case. Each says the same of a string as of that string with its ASCII lowered.

use policy_lang::tree::{self, Literal};

use super::{globs, may_agree, may_pass};
use crate::Truth;
use crate::analysis::budget::Budget;
use crate::analysis::demand::Demand;
use crate::analysis::goal::Bound;
use crate::condition::{Check, Leaf};

/// The strings after `=`, `in` or `like`.
fn items<'a>(demand: &Demand<'a>) -> Vec<&'a str> {
    match demand.written {
        tree::Check::Like(patterns) => patterns.iter().map(|it| it.as_str()).collect(),
        other => other.literals().iter().filter_map(Literal::as_str).collect(),
    }
}

fn is_like(demand: &Demand<'_>) -> bool {
    matches!(demand.written, tree::Check::Like(_))
}

fn own<'a>(demands: &[Demand<'a>]) -> Vec<Demand<'a>> {
    demands.iter().filter(|it| matches!(it.test.check, Check::Caseless(_))).copied().collect()
}

pub(super) fn is_impossible(demands: &[Demand<'_>], budget: &Budget) -> bool {
    let own = own(demands);
    let results = [Truth::False, Truth::Unsure, Truth::True];
    let contradicts = |it: &Demand<'_>| {
        budget.spend(own.len()) && !may_agree(it, &own, Leaf::String(""), &results)
    };
    // A string that is unsure against an item folds as it does, and so is not false where it is not.
    let fold_alike: Vec<_> = own
        .iter()
        .filter(|it| !is_like(it) && it.unsigned() == Bound::AtMost(Truth::False))
        .copied()
        .collect();
    let has_no_item = |demand: &Demand<'_>| {
        let others = match demand.unsigned() {
            Bound::AtLeast(Truth::True) => &own,
            Bound::AtLeast(_) => &fold_alike,
            Bound::AtMost(_) => return false,
        };
        let fails =
            |item: &&str| budget.spend(others.len()) && !may_pass(Leaf::String(item), others);
        !is_like(demand) && items(demand).iter().all(fails)
    };
    !own.is_empty()
        && (own.iter().any(|it| contradicts(it) || has_no_item(it))
            || lowered_is_impossible(demands, budget))
}

fn lowered_is_impossible(demands: &[Demand<'_>], budget: &Budget) -> bool {
    let (mut matched, mut unmatched) = (Vec::new(), Vec::new());
    for demand in demands.iter().filter(|demand| is_like(demand)) {
        let patterns: Vec<_> = items(demand).iter().map(|it| it.to_ascii_lowercase()).collect();
        budget.spend(patterns.len());
        match (demand.unsigned(), demand.test.ignores_case) {
            (Bound::AtLeast(Truth::True), _) | (Bound::AtLeast(_), false) => matched.push(patterns),
            (Bound::AtMost(_), true) => unmatched.extend(patterns),
            _ => {}
        }
    }
    let unmatched: Vec<_> = unmatched.iter().map(String::as_str).collect();
    globs::is_impossible(
        matched.iter().map(|list| list.iter().map(|it| &**it).collect()),
        &unmatched,
        budget,
    )
}

pub(super) fn candidates(demands: &[Demand<'_>]) -> Vec<String> {
    let wanted = own(demands).into_iter().filter(|demand| demand.unsigned().is_from_below());
    let texts = wanted.flat_map(|demand| {
        let filler = if is_like(&demand) { "example" } else { "*" };
        items(&demand).into_iter().map(move |item| item.replace('*', filler))
    });
    // The last two letters fold to `s` and `k`, which leaves a test unsure.
    let unsure = |text: &str| text.to_lowercase().replace('s', "\u{17F}").replace('k', "\u{212A}");
    let spellings = |text: String| {
        [
            text.clone(),
            text.to_ascii_uppercase(),
            text.to_ascii_lowercase(),
            text.to_uppercase(),
            unsure(&text),
        ]
    };
    texts.flat_map(spellings).collect()
}
