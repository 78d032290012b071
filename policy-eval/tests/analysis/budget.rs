//! A question that is too hard is called undecided.

use policy_eval::tooling;

use super::report;
use crate::support::compile;

/// Allows a call that puts each pigeon in a hole of its own, which takes a search exponential
/// time to rule out when there are too few holes.
fn pigeonholes(pigeons: usize, holes: usize) -> String {
    let sits = |pigeon, hole| format!("args.p{pigeon}h{hole} = true");
    let mut needs = Vec::new();
    for pigeon in 0..pigeons {
        needs.push((0..holes).map(|hole| sits(pigeon, hole)).collect::<Vec<_>>().join(" or "));
        for (other, hole) in (0..pigeon).flat_map(|it| (0..holes).map(move |hole| (it, hole))) {
            needs.push(format!("not {} or not {}", sits(pigeon, hole), sits(other, hole)));
        }
    }
    format!("allow a where ({})", needs.join(") and ("))
}

#[test]
fn a_small_puzzle_is_solved_either_way() {
    assert_eq!(report(&pigeonholes(3, 2)).dead, [1].into());
    assert_eq!(report(&pigeonholes(3, 3)), super::Report::default());
}

#[test]
fn a_hard_rule_is_undecided_and_hides_no_other_finding() {
    let found = report(&format!("{}\nallow b\ndeny b", pigeonholes(10, 9)));
    assert_eq!((found.undecided, found.dead), ([1].into(), [2].into()));
}

#[test]
fn a_hard_change_is_not_called_safe() {
    let (old, new) = (compile(&[""]), compile(&[pigeonholes(10, 9)]));
    let diff = tooling::diff(&old, &new);
    assert_eq!((diff.widens, diff.undecided.len(), diff.changes.len()), (None, 1, 0));
}
