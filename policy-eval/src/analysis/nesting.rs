//! Demands on an attribute and on one below it, such as `args.options` and `args.options.force`.
//!
//! Any leaf can stand below an object. Below any other leaf stands just one: the same again if it
//! is missing, and otherwise a broken one.

use policy_lang::Root;
use policy_lang::tree::Attribute;

use super::budget::Budget;
use super::demand::{Demand, by_leaf};
use super::solver::Blame;
use super::values::may_pass;
use crate::condition::{Check, Leaf};

/// The blame for demands on two nested attributes that no call can meet.
pub(super) fn refute(groups: &[(&Attribute, Vec<Demand<'_>>)], budget: &Budget) -> Option<Blame> {
    let by_path: foldhash::HashMap<_, _> =
        groups.iter().map(|(it, demands)| ((it.root, &*it.keys), demands)).collect();
    groups.iter().find_map(|(attribute, inner)| {
        // `args.*` has no keys, yet nothing lies below it.
        let shortest = usize::from(attribute.root == Root::Args);
        let above =
            (shortest..attribute.keys.len()).filter_map(|length| attribute.keys.get(..length));
        let outer =
            above.filter_map(|keys| by_path.get(&(attribute.root, keys))).find(|outer| {
                budget.spend(outer.len() * inner.len()) && conflict(attribute.root, outer, inner)
            })?;
        Some(outer.iter().chain(inner).fold(0, |blame, demand| blame | demand.blame))
    })
}

fn conflict<'a>(root: Root, outer: &[Demand<'a>], inner: &[Demand<'a>]) -> bool {
    let on_every_leaf = |demands: &[Demand<'a>]| -> Vec<_> {
        demands.iter().copied().filter(|it| it.is_on_every_leaf).collect()
    };
    let (every_outer, every_inner) = (on_every_leaf(outer), on_every_leaf(inner));
    !by_leaf(outer).all(|leaf| may_nest(root, &leaf, &every_inner))
        || !by_leaf(inner).all(|leaf| may_nest(root, &every_outer, &leaf))
}

/// Whether a leaf that meets `inner` may stand below one that meets `outer`.
fn may_nest(root: Root, outer: &[Demand<'_>], inner: &[Demand<'_>]) -> bool {
    let both = |leaf| may_pass(leaf, outer) && may_pass(leaf, inner);
    let presence: Vec<_> =
        outer.iter().copied().filter(|it| matches!(it.test.check, Check::Has)).collect();
    let may_be_plain = may_pass(Leaf::Bool(true), &presence) || may_pass(Leaf::Broken, &presence);
    may_pass(Leaf::Object, outer)
        || both(Leaf::Absent)
        || (root != Root::Args && both(Leaf::Unknown))
        || (may_be_plain && may_pass(Leaf::Broken, inner))
}
