//! Strings, with each family of operators reasoned about alone.

use policy_lang::tree::{self, Literal};

use super::{caseless, commands, globs, hosts, literals, may_pass, paths, regexes, required_list};
use crate::Call;
use crate::analysis::budget::Budget;
use crate::analysis::demand::Demand;
use crate::condition::{Check, Leaf, placeholder_value};

/// How many strings from one family are combined with those of another.
const MOST_COMBINED: usize = 8;

fn required_strings<'a>(demands: &[Demand<'a>]) -> Option<impl Iterator<Item = &'a str> + use<'a>> {
    required_list(demands, |item| matches!(item, Literal::String(_))).map(strings_in)
}

fn strings_in(items: &[Literal]) -> impl Iterator<Item = &str> {
    items.iter().filter_map(|item| if let Literal::String(it) = item { Some(&**it) } else { None })
}

/// The lists after `like` that a string must match, or must not.
fn likes<'a>(demands: &[Demand<'a>], matched: bool) -> impl Iterator<Item = Vec<&'a str>> {
    let wanted = demands.iter().filter(move |it| it.unsigned().is_from_below() == matched);
    wanted.filter_map(move |demand| match demand.written {
        // Whatever matches as it is written also matches ignoring case, but not the reverse.
        tree::Check::Like(_) if matched && demand.test.ignores_case => None,
        tree::Check::Like(patterns) => Some(patterns.iter().map(|it| it.as_str()).collect()),
        _ => None,
    })
}

pub(super) fn is_impossible(demands: &[Demand<'_>], budget: &Budget) -> bool {
    if let Some(mut required) = required_strings(demands) {
        return required.all(|it| {
            budget.spend(demands.len())
                && (!may_pass(Leaf::String(it), demands) || paths::is_caught(it, demands, budget))
        });
    }
    // These say the same of every string.
    let indifferent = demands.iter().filter(|demand| match demand.written {
        tree::Check::Has
        | tree::Check::Compare(..)
        | tree::Check::Relates(..)
        | tree::Check::Templated(_) => true,
        _ => {
            !matches!(literals(demand).first(), None | Some(Literal::String(_))) || is_empty(demand)
        }
    });
    if !may_pass(Leaf::String(""), &indifferent.copied().collect::<Vec<_>>()) {
        return true;
    }
    let excluded = demands.iter().filter(|demand| !demand.unsigned().is_from_below());
    // A string with a `*` in it is no pattern, and leaving it out only rules out less.
    let unequal = excluded.flat_map(|it| strings_in(literals(it))).filter(|it| !it.contains('*'));
    let unmatched: Vec<_> = likes(demands, false).flatten().chain(unequal).collect();
    budget.spend(unmatched.len());
    // What follows a pattern's last wildcard and next slash is how every match ends.
    let ends_caught = |pattern: &&str| {
        let ending = pattern
            .rsplit_once('*')
            .map_or(Some(*pattern), |(_, end)| Some(end.split_once('/')?.1));
        ending.is_some_and(|ending| paths::is_caught(ending, demands, budget))
    };
    globs::is_impossible(likes(demands, true), &unmatched, budget)
        || likes(demands, true).any(|patterns| patterns.iter().all(ends_caught))
        || paths::is_impossible(demands, budget)
        || hosts::is_impossible(demands, budget)
        || regexes::is_impossible(demands, budget)
        || caseless::is_impossible(demands, budget)
}

fn is_empty(demand: &Demand<'_>) -> bool {
    matches!(demand.test.check, Check::Never | Check::NoItem)
}

fn filled_templates(demands: &[Demand<'_>], call: &dyn Call) -> Vec<String> {
    let mut texts = Vec::new();
    for demand in demands.iter().filter(|demand| demand.unsigned().is_from_below()) {
        let tree::Check::Templated(operand) = demand.written else { continue };
        for template in &operand.templates {
            let text = template.filled(|it| placeholder_value(it, call).unwrap_or_default().into());
            let instance = text.replace("**", "/x").replace('*', "example");
            texts.extend([instance.clone(), format!("{instance}/example"), text]);
        }
        texts.extend(strings_in(operand.plain.literals()).map(str::to_owned));
    }
    texts
}

/// Strings that are likely to meet the demands.
pub(super) fn candidates<'c>(
    demands: &'c [Demand<'c>],
    given: &[Leaf<'_>],
    call: &dyn Call,
    budget: &Budget,
) -> Box<dyn Iterator<Item = String> + 'c> {
    if let Some(required) = required_strings(demands) {
        return Box::new(required.map(str::to_owned));
    }
    let given =
        given.iter().filter_map(|it| if let Leaf::String(it) = it { Some(*it) } else { None });
    let mut seeds: Vec<_> = given.flat_map(|it| [it.to_owned(), format!("{it}/example")]).collect();
    seeds.extend(filled_templates(demands, call));
    seeds.extend(commands::candidates(demands));
    seeds.extend(caseless::candidates(demands));
    seeds.extend(paths::candidates(demands, call));
    seeds.extend(hosts::candidates(demands));
    seeds.extend(regexes::candidates(demands));
    let mut shapes = globs::intersect(likes(demands, true), budget).unwrap_or_default();
    budget.spend(seeds.len());

    let filled = |shapes: Vec<String>| {
        let fill = move |filler: String| -> Vec<_> {
            shapes.iter().map(|shape| shape.replace('*', &filler)).collect()
        };
        globs::fillers().flat_map(fill)
    };
    let plain = filled(shapes.clone());
    shapes.truncate(MOST_COMBINED);
    let few: Vec<_> = seeds.iter().take(MOST_COMBINED).cloned().collect();
    let combined = few.clone().into_iter().flat_map(move |seed| {
        let with_shapes = shapes.iter().flat_map(|shape| {
            let instance = shape.replace('*', "x");
            [shape.replace('*', &seed), format!("{seed}/{instance}"), format!("{instance}{seed}")]
        });
        with_shapes.chain(few.iter().map(|other| format!("{seed}{other}"))).collect::<Vec<_>>()
    });
    Box::new(seeds.into_iter().chain(plain).chain(combined))
}
