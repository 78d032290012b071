//! Exact reasoning about patterns in which only `*` is special.
//!
//! The strings that two patterns share are those of a finite set of patterns. And a pattern lies
//! within a union of others only if it lies within one, which then matches its very text: a `*`
//! in that text stands for a character that no other pattern spells.

use crate::analysis::budget::Budget;
use crate::pattern_matches;

/// Longer pairs of wildcard patterns are not intersected, which bounds the recursion.
const LONGEST_PAIR: usize = 512;

/// Patterns for the strings that match one pattern of each list. `None` if that is too hard.
pub(super) fn intersect<'p>(
    lists: impl Iterator<Item = Vec<&'p str>>,
    budget: &Budget,
) -> Option<Vec<String>> {
    let mut shared = vec!["*".to_owned()];
    for list in lists {
        let mut next = Vec::new();
        for (left, right) in shared.iter().flat_map(|left| list.iter().map(move |it| (left, it))) {
            budget.spend(1).then_some(())?;
            if pattern_matches(left, right) {
                next.push((*right).to_owned());
            } else if pattern_matches(right, left) {
                next.push(left.clone());
            } else if left.contains('*') && right.contains('*') {
                (left.len() + right.len() <= LONGEST_PAIR).then_some(())?;
                merge(left, right, &mut String::new(), &mut next, budget)?;
            }
        }
        next.sort_unstable_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        next.dedup();
        shared = next;
    }
    Some(shared)
}

fn merge(
    left: &str,
    right: &str,
    start: &mut String,
    found: &mut Vec<String>,
    budget: &Budget,
) -> Option<()> {
    budget.spend(1).then_some(())?;
    let (mut lefts, mut rights) = (left.chars(), right.chars());
    let (first, second) = (lefts.next(), rights.next());
    let mut go_on = |taken: Option<char>, left: &str, right: &str| {
        let length = start.len();
        start.extend(taken.filter(|&taken| taken != '*' || !start.ends_with('*')));
        let result = merge(left, right, start, found, budget);
        start.truncate(length);
        result
    };
    match (first, second) {
        (None, None) => found.push(start.clone()),
        (Some('*'), Some('*')) => {
            go_on(first, lefts.as_str(), right)?;
            go_on(first, left, rights.as_str())?;
        }
        (Some('*'), _) => {
            go_on(None, lefts.as_str(), right)?;
            if second.is_some() {
                go_on(second, left, rights.as_str())?;
            }
        }
        (_, Some('*')) => merge(right, left, start, found, budget)?,
        _ if first == second => go_on(first, lefts.as_str(), rights.as_str())?,
        _ => {}
    }
    Some(())
}

/// Whether every string that matches one pattern of each list also matches one of `unmatched`.
pub(in crate::analysis) fn is_impossible<'p>(
    matched: impl Iterator<Item = Vec<&'p str>>,
    unmatched: &[&str],
    budget: &Budget,
) -> bool {
    intersect(matched, budget).is_some_and(|shared| {
        let is_covered = |pattern: &String| unmatched.iter().any(|it| pattern_matches(it, pattern));
        shared.iter().all(|pattern| budget.spend(unmatched.len()) && is_covered(pattern))
    })
}

/// What a `*` is replaced with: words that read well, then characters that no pattern will have.
pub(super) fn fillers() -> impl Iterator<Item = String> {
    let words = ["example", "x", "", "0", "~"].into_iter().map(str::to_owned);
    words.chain(('\u{e000}'..='\u{e007}').map(String::from))
}

/// An action that matches all of `matched` and none of `unmatched`, if one is found.
pub(in crate::analysis) fn example(
    matched: &[&str],
    unmatched: &[&str],
    budget: &Budget,
) -> String {
    let shared =
        intersect(matched.iter().map(|pattern| vec![*pattern]), budget).unwrap_or_default();
    let instances =
        fillers().flat_map(|filler| shared.iter().map(move |it| it.replace('*', &filler)));
    instances
        .take_while(|_| budget.spend(unmatched.len()))
        .find(|action| !unmatched.iter().any(|pattern| pattern_matches(pattern, action)))
        .unwrap_or_default()
}
