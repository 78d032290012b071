//! Limits that the other policy does not keep.

use policy_lang::Verdict;
use policy_lang::tree::{Limit, StatementKind};

use super::{ChangeKind, Search};
use crate::analysis::goal::Goal;
use crate::analysis::solver::Answer;
use crate::{Request, Rule, Truth};

/// The most limits that are each tried as the one that keeps another.
const MOST_HEIRS: usize = 32;

fn limit_of(rule: &Rule) -> Option<&Limit> {
    if let StatementKind::Limit(limit) = &rule.written()?.kind { Some(limit) } else { None }
}

pub(super) fn find(search: &mut Search<'_, '_>) {
    let mut done = foldhash::HashSet::default();
    for &line in &search.strict.own {
        if let Some(limit) = limit_of(line.rule)
            && done.insert(line.rule.index())
        {
            let answer = escape(search, line.rule, limit);
            search.record(line, ChangeKind::Limit(line.rule), answer);
        }
    }
}

/// A call under `limit` that the lenient policy lets run, unless one of its limits is as tight and
/// counts every such call. Two limits with a total each do not keep one total.
fn escape<'s, 'p>(search: &Search<'s, 'p>, rule: &'p Rule, limit: &Limit) -> Answer<'s> {
    let (strict, lenient) = (&search.strict.index, &search.lenient.index);
    let counted = vec![
        Goal::reaches(strict, rule, Truth::Unsure),
        Goal::verdict_at_most(lenient, Verdict::Ask),
    ];
    let mut answer = search.ask(rule, &counted);
    let first = match &answer {
        Answer::No(_) => return answer,
        Answer::Yes(request) => Request::from_value(request).ok(),
        Answer::Undecided => None,
    };
    if search.world.budget.is_exhausted() {
        return Answer::Undecided;
    }
    let mut heirs: Vec<&Rule> = match first {
        Some(call) => search.lenient.policy.limits(&call),
        None => lenient.layer.rules.iter().collect(),
    };
    search.world.budget.spend(heirs.len());
    heirs.retain(|heir| limit_of(heir).is_some_and(|other| is_as_tight(other, limit)));
    let mut undecided = heirs.len() > MOST_HEIRS;
    for heir in heirs.into_iter().take(MOST_HEIRS) {
        let mut goals = counted.clone();
        goals.insert(1, Goal::Any(Goal::ways_to_miss(lenient, heir, Truth::Unsure)));
        match search.ask(rule, &goals) {
            kept @ Answer::No(_) => return kept,
            Answer::Undecided => undecided = true,
            escaped @ Answer::Yes(_) => answer = escaped,
        }
    }
    if undecided { Answer::Undecided } else { answer }
}

/// Whether calls that stay within `new` stay within `old`, if both count the same calls.
fn is_as_tight(new: &Limit, old: &Limit) -> bool {
    let windows = match (old.per, new.per) {
        (_, None) => 1,
        (None, Some(_)) if new.to == 0_i64.into() => 1,
        (None, Some(_)) => return false,
        (Some(old), Some(new)) => old.as_secs().div_ceil(new.as_secs().max(1)),
    };
    let fits = match (windows, new.to.to_integer(), old.to.to_integer()) {
        (1, ..) => new.to <= old.to,
        (_, Some(new), Some(old)) => new.saturating_mul(windows.into()) <= old,
        _ => (new.to.to_f64() * windows as f64).next_up() <= old.to.to_f64(),
    };
    // With fewer groupings, more calls share each total.
    let shares = new.by.iter().all(|grouping| old.by.iter().any(|it| it.value == grouping.value));
    let sums_alike = new.of.as_ref().map(|it| &it.value) == old.of.as_ref().map(|it| &it.value);
    fits && shares && sums_alike && new.otherwise >= old.otherwise
}
