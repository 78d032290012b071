//! Regular expressions are compared only by their text, and sampled for examples.

use policy_lang::tree::{self, Regex};

use regex_syntax::hir::{Class, Hir, HirKind};

use crate::analysis::budget::Budget;
use crate::analysis::demand::Demand;

/// Each variant takes another branch, class member and count.
const VARIANTS: usize = 4;
const LONGEST_SAMPLE: usize = 1_000;
const MOST_SAMPLED: usize = 16;

fn lists<'a>(demands: &[Demand<'a>], matched: bool) -> impl Iterator<Item = &'a [Regex]> {
    let wanted = demands.iter().filter(move |it| it.unsigned().is_from_below() == matched);
    wanted.filter_map(|demand| match demand.written {
        tree::Check::Matches(patterns) => Some(&**patterns),
        _ => None,
    })
}

pub(super) fn is_impossible(demands: &[Demand<'_>], budget: &Budget) -> bool {
    let unmatched: foldhash::HashSet<_> =
        lists(demands, false).flatten().map(Regex::as_str).collect();
    budget.spend(unmatched.len());
    lists(demands, true).any(|list| list.iter().all(|regex| unmatched.contains(regex.as_str())))
}

pub(super) fn candidates(demands: &[Demand<'_>]) -> Vec<String> {
    let variants = |regex: &Regex| {
        let syntax = regex_syntax::parse(regex.as_str()).ok()?;
        Some((0..VARIANTS).map(move |variant| {
            let mut text = String::new();
            sample(&syntax, variant, &mut text);
            text
        }))
    };
    let wanted = lists(demands, true).flatten().take(MOST_SAMPLED);
    let alone = wanted.filter_map(variants).flatten();
    let mut samples: Vec<_> =
        alone.flat_map(|text| [text.clone(), format!("{text} x"), format!("x {text}")]).collect();

    // For several tests at once, a match of each stands side by side, in each rotation.
    let firsts = lists(demands, true).filter_map(<[_]>::first).take(MOST_SAMPLED);
    let mut parts: Vec<_> = firsts.filter_map(|regex| variants(regex)?.next()).collect();
    for _ in 0..parts.len() {
        samples.extend([parts.join(" "), parts.concat()]);
        parts.reverse();
        samples.extend([parts.join(" "), parts.concat()]);
        parts.reverse();
        parts.rotate_left(1);
    }
    samples
}

/// The `regex` crate bounds the nesting of an expression, and so this recursion.
fn sample(syntax: &Hir, variant: usize, text: &mut String) {
    match syntax.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(class) => text.extend(member(class, variant)),
        HirKind::Capture(group) => sample(&group.sub, variant, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| sample(part, variant, text)),
        HirKind::Alternation(parts) => {
            parts.iter().cycle().nth(variant).into_iter().for_each(|it| sample(it, variant, text));
        }
        HirKind::Repetition(repeated) => {
            let mut once = String::new();
            sample(&repeated.sub, variant, &mut once);
            let count = (repeated.min + variant as u32 % 2).min(repeated.max.unwrap_or(u32::MAX));
            text.push_str(&once.repeat((count as usize).min(LONGEST_SAMPLE / once.len().max(1))));
        }
    }
}

fn member(class: &Class, variant: usize) -> Option<char> {
    let class = match class {
        Class::Unicode(class) => class.clone(),
        Class::Bytes(class) => class.to_unicode_class()?,
    };
    let holds = |it: &char| class.iter().any(|range| (range.start()..=range.end()).contains(it));
    let readable = "a0bA1 ".chars().filter(holds).cycle().nth(variant);
    readable.or(class.iter().next().map(|range| range.start()))
}
