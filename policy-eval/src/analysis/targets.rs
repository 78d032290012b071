//! A bound on a test, as demands on single attributes.

use policy_lang::tree::{self, Attribute, Target};

use super::counts::Count;
use super::demand::{Demand, EVERYTHING};
use super::goal::{Bound, Goal};
use crate::condition::Test;

pub(super) fn spell<'a>(
    target: &'a Target,
    test: &'a Test,
    written: &'a tree::Check,
    bound: Bound,
) -> Goal<'a> {
    let on = |attribute| Demand::new(attribute, test, written, bound);
    match target {
        Target::One(attribute) => Goal::Demand(on(attribute)),
        Target::Everything => Goal::Demand(on(&EVERYTHING)),
        Target::Count(members) => Count { members, demand: on(&EVERYTHING) }.spell(),
        Target::Set(members) => set(members, on(&EVERYTHING)),
    }
}

/// That some of the arguments is given, or that none is.
pub(super) fn presence(arguments: &[Attribute], is_given: bool) -> Goal<'_> {
    let each = arguments.iter().map(|it| Goal::Demand(Demand::presence(it, is_given))).collect();
    if is_given { Goal::Any(each) } else { Goal::All(each) }
}

/// A set has the leaves of its given members, or else one absent leaf, as each member then has.
fn set<'a>(members: &'a [Attribute], demand: Demand<'a>) -> Goal<'a> {
    let on = |attribute| Goal::Demand(Demand { attribute, ..demand });
    let is = |member, given| Goal::Demand(Demand::presence(member, given));
    let by_given = if demand.is_on_every_leaf {
        let each = members.iter().map(|it| Goal::Any(vec![on(it), is(it, false)]));
        Goal::All(std::iter::once(presence(members, true)).chain(each).collect())
    } else {
        Goal::Any(members.iter().map(|it| Goal::All(vec![on(it), is(it, true)])).collect())
    };
    let by_none = members.iter().take(1).map(on).chain([presence(members, false)]);
    Goal::Any(vec![by_given, Goal::All(by_none.collect())])
}
