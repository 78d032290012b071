//! Commands, for `runs`.

use crate::Truth;
use crate::analysis::budget::Budget;
use crate::analysis::demand::Demand;
use crate::analysis::goal::Bound;
use crate::condition::Check;
use crate::shell::Patterns;
use crate::shell::bash::Pattern;

/// The most patterns of one list that are tried as examples.
const MOST_TRIED: usize = 256;

fn lists<'a>(demands: &[Demand<'a>]) -> impl Iterator<Item = (&'a Patterns, Bound)> + Clone {
    demands.iter().filter_map(|demand| match &demand.test.check {
        Check::Runs(patterns) => Some((&**patterns, demand.unsigned())),
        _ => None,
    })
}

/// Whether a command that comes to `truth` for the pattern must break one of the demands.
fn is_ruled_out(pattern: &Pattern, truth: Truth, demands: &[Demand<'_>]) -> bool {
    lists(demands).any(|(others, bound)| {
        let mut near = others.near(pattern.program().unwrap_or_default());
        match bound {
            Bound::AtMost(most) => most < truth && near.any(|other| other.includes(pattern)),
            Bound::AtLeast(least) if least == Truth::False || pattern.program().is_none() => false,
            Bound::AtLeast(least) => {
                least.max(truth) == Truth::True && near.all(|other| other.excludes(pattern))
            }
        }
    })
}

pub(super) fn is_impossible(demands: &[Demand<'_>], budget: &Budget) -> bool {
    // An unknown command leaves every pattern unsure.
    !lists(demands).all(|(_, bound)| bound.admits(Truth::Unsure))
        && lists(demands).any(|(patterns, bound)| match bound {
            Bound::AtLeast(least) if least != Truth::False => patterns
                .all()
                .all(|it| budget.spend(demands.len()) && is_ruled_out(it, least, demands)),
            _ => false,
        })
}

pub(super) fn candidates(demands: &[Demand<'_>]) -> Vec<String> {
    let mut commands = Vec::new();
    for (patterns, bound) in lists(demands) {
        let Bound::AtLeast(least) = bound else { continue };
        let open = patterns.all().filter(|it| !is_ruled_out(it, least, demands));
        commands.extend(open.take(MOST_TRIED).map(Pattern::example));
    }
    let few: Vec<_> = commands.iter().take(8).cloned().collect();
    let few = few.iter();
    let words = few.clone().filter_map(|it| Some(it.split_once(' ')?.1)).chain(["x"]);
    let longer = few.clone().flat_map(|it| words.clone().map(move |words| format!("{it} {words}")));
    let respelt = few.map(|it| format!("/usr/bin/{it}"));
    let more: Vec<_> = longer.chain(respelt).collect();
    commands.extend(more);
    commands.extend(
        lists(demands).next().into_iter().flat_map(|_| ["example".into(), "$PROGRAM".into()]),
    );
    commands
}
