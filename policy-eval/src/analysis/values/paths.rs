//! The common cases of `under`: one pattern inside another, and two that lie apart.

use policy_lang::Root;
use policy_lang::tree::{self, Anchor, Component, PathPattern};

use crate::analysis::budget::Budget;
use crate::analysis::demand::Demand;
use crate::analysis::goal::Bound;
use crate::matching::fold;
use crate::{Call, Truth, pattern_matches};

const MOST_SAMPLED: usize = 64;

fn lists<'a>(demands: &[Demand<'a>]) -> impl Iterator<Item = (&'a [PathPattern], Bound)> + Clone {
    demands.iter().filter_map(|demand| match demand.written {
        tree::Check::Under(patterns) => Some((&**patterns, demand.unsigned())),
        _ => None,
    })
}

/// Whether some list must be matched, and each of its patterns is ruled out by another demand.
pub(super) fn is_impossible(demands: &[Demand<'_>], budget: &Budget) -> bool {
    let rules_out =
        |inner: &PathPattern, least: Truth, (others, bound): (&[PathPattern], Bound)| {
            budget.spend(others.len() * (1 + inner.components.len()))
                && match (least, bound) {
                    (Truth::True, Bound::AtLeast(Truth::True)) => {
                        others.iter().all(|it| apart(inner, it))
                    }
                    (Truth::True, Bound::AtMost(most)) => others.iter().any(|outer| {
                        // Folding a name is not folding its pieces, so a wildcard settles nothing.
                        let folded = || !has_wild_name(inner) && within(inner, outer, fold);
                        within(inner, outer, str::to_owned) || (most == Truth::False && folded())
                    }),
                    (_, Bound::AtLeast(Truth::True)) => {
                        others.iter().all(|it| surely_outside(it, inner))
                    }
                    // With one anchor, whatever leaves the inner test unsure does so to the outer.
                    (_, Bound::AtMost(Truth::False)) => others.iter().any(|outer| {
                        inner.anchor == outer.anchor
                            && within(inner, outer, str::to_owned)
                            && within(inner, outer, fold)
                    }),
                    _ => false,
                }
        };
    let excluded = excluded(demands);
    budget.spend(excluded.len());
    lists(demands).any(|(patterns, bound)| {
        let Bound::AtLeast(least) = bound else {
            // No string is surely outside `/`.
            return bound == Bound::AtMost(Truth::False) && patterns.iter().any(is_everything);
        };
        patterns.iter().all(|inner| {
            excluded.get(inner).is_some_and(|&most| most < least)
                || lists(demands).any(|other| rules_out(inner, least, other))
        })
    })
}

/// The most that each pattern may come to, where a demand bounds it.
fn excluded<'a>(demands: &[Demand<'a>]) -> foldhash::HashMap<&'a PathPattern, Truth> {
    let bounded = lists(demands).flat_map(|(patterns, bound)| match bound {
        Bound::AtMost(most) => patterns.iter().zip(std::iter::repeat(most)),
        Bound::AtLeast(_) => [].iter().zip(std::iter::repeat(Truth::True)),
    });
    bounded.collect()
}

/// Whether each path that ends in these components is under a `**/` pattern, or unsure, though
/// a demand needs that pattern to be false.
pub(super) fn is_caught(ending: &str, demands: &[Demand<'_>], budget: &Budget) -> bool {
    let is_plain = |name: &&str| !matches!(*name, "" | "." | ".." | "~") && !name.contains('*');
    let mut components: Vec<_> =
        ending.rsplit('/').take_while(is_plain).map(|it| Component::Name(it.into())).collect();
    components.reverse();
    let inner = PathPattern { anchor: Anchor::Anywhere, components };
    let outside = lists(demands).filter(|(_, bound)| *bound == Bound::AtMost(Truth::False));
    let mut outer = outside.flat_map(|(patterns, _)| patterns).take_while(|_| budget.spend(1));
    outer.any(|outer| outer.anchor == Anchor::Anywhere && within(&inner, outer, str::to_owned))
}

fn names(pattern: &PathPattern) -> impl Iterator<Item = Option<&str>> {
    pattern.components.iter().map(|component| match component {
        Component::Name(name) => Some(name.as_str()),
        Component::AnyDepth => None,
    })
}

fn is_everything(pattern: &PathPattern) -> bool {
    pattern.anchor == Anchor::Root && pattern.components.is_empty()
}

fn has_wild_name(pattern: &PathPattern) -> bool {
    names(pattern).flatten().any(|name| name.contains('*'))
}

/// Whether the test for `other` is false for every path under `pattern`, even after folding.
fn surely_outside(pattern: &PathPattern, other: &PathPattern) -> bool {
    let mut leading = names(pattern).zip(names(other)).map_while(|(left, right)| left.zip(right));
    let differs = |(name, other): (&str, &str)| {
        !name.contains('*')
            && !pattern_matches(other, name)
            && !pattern_matches(&fold(other), &fold(name))
    };
    pattern.anchor == other.anchor && pattern.anchor != Anchor::Anywhere && leading.any(differs)
}

fn apart(left: &PathPattern, right: &PathPattern) -> bool {
    let mut leading = names(left).zip(names(right)).map_while(|(left, right)| left.zip(right));
    let differ = |plain: &str, other: &str| !plain.contains('*') && !pattern_matches(other, plain);
    left.anchor == right.anchor
        && left.anchor != Anchor::Anywhere
        && leading.any(|(left, right)| differ(left, right) || differ(right, left))
}

/// Whether every path under `inner` is under `outer`, as shown by laying one over the other.
pub(crate) fn within(inner: &PathPattern, outer: &PathPattern, spell: fn(&str) -> String) -> bool {
    let anywhere = outer.anchor == Anchor::Anywhere;
    let everything = is_everything(outer);
    if !(anywhere
        || inner.anchor == outer.anchor
        || (everything && inner.anchor != Anchor::Anywhere))
    {
        return false;
    }
    let spelled = |pattern| names(pattern).map(|name| name.map(spell)).collect::<Vec<_>>();
    let (inner, outer) = (spelled(inner), spelled(outer));
    let fits = |run: &[Option<String>], at: usize| {
        inner.get(at..at + run.len()).is_some_and(|names| {
            let mut pairs = run.iter().flatten().zip(names);
            pairs.all(|(wide, name)| name.as_ref().is_some_and(|name| pattern_matches(wide, name)))
        })
    };
    let mut runs = outer.split(Option::is_none).enumerate();
    runs.try_fold(0, |from, (nth, run)| {
        let last_start = if nth == 0 && !anywhere { 0 } else { inner.len() };
        (from..=last_start).find(|&at| fits(run, at)).map(|at| at + run.len())
    })
    .is_some()
}

pub(super) fn candidates(demands: &[Demand<'_>], call: &dyn Call) -> Vec<String> {
    let wanted = lists(demands).filter(|(_, bound)| bound.is_from_below());
    let (excluded, patterns) = (excluded(demands), wanted.map(|(patterns, _)| patterns));
    // Of a long list, a few patterns that are not excluded outright will do.
    let patterns: Vec<_> = patterns
        .flat_map(|list| {
            list.iter()
                .filter(|it| list.len() <= MOST_SAMPLED || !excluded.contains_key(it))
                .take(MOST_SAMPLED)
        })
        .collect();
    let route = |pattern: &PathPattern, filler: &str, depth: &str| -> String {
        let step = |name: Option<&str>| {
            name.map_or(depth.to_owned(), |name| format!("/{}", name.replace('*', filler)))
        };
        names(pattern).map(step).collect()
    };
    let start = |pattern: &PathPattern| match pattern.anchor {
        Anchor::Cwd => call.attribute(Root::Cwd).as_str().unwrap_or_default(),
        Anchor::Home => call.attribute(Root::Home).as_str().unwrap_or_default(),
        Anchor::Root | Anchor::Anywhere => "",
    };
    let floating: Vec<_> =
        patterns.iter().filter(|it| it.anchor == Anchor::Anywhere).take(8).collect();
    let mut paths = Vec::new();
    for pattern in &patterns {
        let (start, plain) = (start(pattern), route(pattern, "example", ""));
        let path = format!("{start}{plain}");
        paths.extend([format!("{path}/example"), path.clone()]);
        paths.extend(floating.iter().map(|other| format!("{path}{}", route(other, "example", ""))));
        paths.push(format!("{start}{}", route(pattern, "x", "/a/b/c")));
        paths.push(format!("/elsewhere{plain}"));
        // These leave a test unsure.
        paths.extend([format!("{start}{}", plain.to_uppercase()), path.to_lowercase()]);
        paths.push(plain.trim_start_matches('/').to_owned());
    }
    if lists(demands).next().is_some() {
        paths.extend(["/elsewhere/example", "/x", "/"].map(str::to_owned));
    }
    paths
}
