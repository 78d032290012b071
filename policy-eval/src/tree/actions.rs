//! Builds the top of the tree, which branches on the action.

use foldhash::HashMap;
use policy_lang::tree::Spanned;
use smallvec::{SmallVec, smallvec};
use smol_str::SmolStr;

use super::build::{Builder, Entry, MOST_PARTS};
use super::key::Key;
use super::{EMPTY, Named, Rank, Step, Tree, Work, clause};
use crate::condition::{ALWAYS, Compiler, ConditionId, Parts};
use crate::matching::{Glob, GlobIndex, Hits, RequiredLiteral, Shelves};

/// The copies that any clause may become, beyond what its own lists pay for.
const BASE_ALLOWANCE: usize = 32;
/// Further copies, shared among a layer's clauses, so that a small policy is indexed in full.
const SHARED_ALLOWANCE: usize = 1 << 19;
/// A rule with more clauses times actions than this, and several of each, is not split.
const MOST_ENTRIES: usize = 64;
/// The most wildcard patterns that are merged into one named action.
const MOST_MERGED: usize = 32;

/// A rule or a `default … for`, ready to be put in the tree.
pub(crate) struct Placement<'d> {
    pub(crate) rank: Rank,
    pub(crate) actions: &'d [Spanned<SmolStr>],
    /// True for the actions that `except` leaves.
    pub(crate) not_excepted: ConditionId,
    pub(crate) condition: ConditionId,
    /// It does not fire when unsure, whatever its rank.
    pub(crate) only_true: bool,
}

/// The rules of one wildcard pattern.
struct Wildcard {
    glob: Glob,
    /// The one step that leads to them, for an action that is known to match.
    step: Step,
}

pub(crate) fn plant<'d>(placements: &[Placement<'d>], compiler: &mut Compiler<'d>) -> Tree {
    let groups = group_by_pattern(placements, compiler);
    let (wild, named): (Vec<_>, Vec<_>) =
        groups.into_iter().partition(|(pattern, _)| pattern.contains('*'));
    let mut builder = Builder::new(compiler);

    let (mut index, mut wildcards, mut guarded) =
        (GlobIndex::default(), Shelves::new(), Shelves::new());
    for (pattern, entries) in wild {
        let Some((wildcard, guard)) = builder.wildcard(pattern, entries) else { continue };
        let glob = wildcard.glob.clone();
        wildcards.file(wildcard, |fresh| index.insert(RequiredLiteral::of(&glob), fresh));
        guarded.file(guard, |fresh| index.insert(RequiredLiteral::of(&glob), fresh));
    }
    index.finish(|slot| slot);

    for (action, entries) in named {
        let mut steps = builder.steps(entries, 0);
        merge_wildcards(action, &index, &wildcards, &mut steps);
        let node = builder.node(steps);
        let first = builder.tree.steps.get(node as usize);
        let outright = first.filter(|step| matches!(step.work, Work::Clause { whole: ALWAYS, .. }));
        let named = Named { node, outright: outright.map(|step| step.rank) };
        builder.tree.named.get_or_insert(action, named);
    }

    let nodes: Vec<_> = guarded.into_vec().into_iter().map(|steps| builder.node(steps)).collect();
    index.finish(|slot| nodes.get(slot as usize).copied().unwrap_or(EMPTY));
    Tree { wildcards: index, ..builder.tree }
}

fn merge_wildcards(
    action: &str,
    index: &GlobIndex,
    wildcards: &Shelves<Wildcard>,
    steps: &mut Vec<Step>,
) {
    let mut hits = Hits::default();
    index.find(action, &mut |slot| hits.add(slot));
    let mut candidates = hits.distinct().iter().flat_map(|&slot| wildcards.get(slot));
    if candidates.clone().nth(MOST_MERGED).is_some() {
        steps.push(Step::new(Rank::FIRST, Work::Wildcards));
    } else {
        steps.extend(candidates.by_ref().filter(|it| it.glob.matches(action)).map(|it| it.step));
    }
}

impl Builder<'_, '_> {
    /// Also gives the step for an action that only has the pattern's required literal.
    fn wildcard(&mut self, pattern: &SmolStr, entries: Vec<Entry>) -> Option<(Wildcard, Step)> {
        let steps = self.steps(entries, 0);
        let rank = steps.iter().map(|step| step.rank).min()?;
        let only = steps.first().copied().filter(|_| steps.len() == 1);
        let node = self.node(steps);
        let step = only.unwrap_or(Step::new(rank, Work::Enter { when: ALWAYS, node }));
        let glob = Glob::new(pattern);
        let guard = if RequiredLiteral::of(&glob).settles(&glob) {
            step
        } else {
            Step::new(rank, Work::Enter { when: self.compiler.action([pattern]), node })
        };
        Some((Wildcard { glob, step }, guard))
    }
}

/// Each distinct action pattern with its clauses, in the order of the file.
fn group_by_pattern<'d>(
    placements: &[Placement<'d>],
    compiler: &mut Compiler<'d>,
) -> Vec<(&'d SmolStr, Vec<Entry>)> {
    let split: Vec<_> = placements.iter().map(|it| entries_of(it, compiler)).collect();
    let total = placements.iter().zip(&split).map(|(it, entries)| it.actions.len() * entries.len());
    let share = SHARED_ALLOWANCE / total.sum::<usize>().max(1);

    let mut places: HashMap<&SmolStr, usize> = HashMap::default();
    places.reserve(placements.len());
    let mut groups: Vec<(&SmolStr, Vec<Entry>)> = Vec::with_capacity(placements.len());
    let mut paid = foldhash::HashSet::default();
    for (placement, entries) in placements.iter().zip(&split) {
        for action in placement.actions {
            let place = *places.entry(&action.value).or_insert_with(|| {
                groups.push((&action.value, Vec::new()));
                groups.len() - 1
            });
            let Some((_, group)) = groups.get_mut(place) else { continue };
            // Most groups stay this small, and would otherwise get room for four.
            if group.is_empty() {
                group.reserve_exact(entries.len());
            }
            group.extend(entries.iter().cloned().map(|mut entry| {
                // A list's text pays for indexing it once, however many rules name it.
                let keys = entry.unused.iter().filter_map(|&part| Key::of(part, compiler));
                let lists = keys
                    .filter(|key| key.width > 1)
                    .filter(|key| paid.insert(key.test.binding.as_deref().ok_or(key.id)));
                entry.allowance += share + lists.map(|key| 4 * key.width).sum::<usize>();
                entry
            }));
        }
    }
    groups
}

fn entries_of(placement: &Placement<'_>, compiler: &mut Compiler<'_>) -> SmallVec<[Entry; 1]> {
    let mut clauses = clause::split(&compiler.conditions, placement.condition);
    let (count, actions) = (clauses.len(), placement.actions.len());
    if count * actions > MOST_ENTRIES && count.min(actions) > 4 {
        clauses = smallvec![smallvec![placement.condition]];
    }
    let entries = clauses.into_iter().map(|mut parts| {
        if placement.not_excepted != ALWAYS {
            parts.insert(0, placement.not_excepted);
        }
        if parts.len() > MOST_PARTS {
            let tail: Parts = parts.drain(MOST_PARTS - 1..).collect();
            parts.push(compiler.all(tail));
        }
        Entry {
            rank: placement.rank,
            only_true: placement.only_true,
            whole: compiler.all(parts.clone()),
            unproven: parts.clone(),
            unused: parts,
            allowance: BASE_ALLOWANCE,
        }
    });
    entries.collect()
}
