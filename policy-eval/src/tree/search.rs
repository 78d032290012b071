//! Finds the statement of lowest rank that fires.

use std::ops::ControlFlow;

use policy_lang::tree::Target;

use super::switch::{Switch, Table};
use super::{Named, NodeId, Rank, Tree, Work};
use crate::condition::{Conditions, Leaf, Subject, each_leaf_of};
use crate::matching::Hits;
use crate::request::Call;
use crate::{Truth, Verdict};

/// The best statement so far.
#[derive(Clone, Copy)]
pub(crate) struct Found {
    pub(crate) rank: Rank,
    /// Whether the clause that fired was true. If not, another clause of its rule still may be.
    pub(crate) sure: bool,
}

struct Search<'s> {
    tree: &'s Tree,
    conditions: &'s Conditions,
    subject: Subject<'s>,
    /// A clause that is unsure fires if its rank is below this.
    doubt_fires_below: Rank,
    best: Found,
    /// If given, a statement that fires counts only if this accepts it.
    accept: Option<&'s mut dyn FnMut(Rank) -> bool>,
}

impl Tree {
    /// The statement of lowest rank that fires, or else `fallback`.
    #[inline]
    pub(crate) fn search(
        &self,
        conditions: &Conditions,
        action: &str,
        call: &dyn Call,
        doubt_fires_below: Rank,
        fallback: Rank,
    ) -> Found {
        let named = self.named.get(action);
        if let Some(&Named { outright: Some(rank), .. }) = named {
            return Found { rank, sure: true };
        }
        let (subject, best) = (Subject::new(call), Found { rank: fallback, sure: true });
        let mut search =
            Search { tree: self, conditions, subject, doubt_fires_below, best, accept: None };
        search.start(action, named);
        search.best
    }

    /// The lowest rank below `bound` that fires and that `accept` takes, or else `bound`.
    pub(crate) fn search_among(
        &self,
        conditions: &Conditions,
        call: &dyn Call,
        doubt_fires_below: Rank,
        bound: Rank,
        accept: &mut dyn FnMut(Rank) -> bool,
    ) -> Rank {
        let (best, accept) = (Found { rank: bound, sure: true }, Some(accept as _));
        let subject = Subject::new(call);
        let mut search =
            Search { tree: self, conditions, subject, doubt_fires_below, best, accept };
        search.start(call.action(), self.named.get(call.action()));
        search.best.rank
    }

    /// Every rule that fires, in order of rank.
    pub(crate) fn fired(&self, conditions: &Conditions, call: &dyn Call) -> Vec<Rank> {
        let (mut ranks, bound) = (Vec::new(), Rank::after_rules(Verdict::Allow));
        self.search_among(conditions, call, Rank::FIRST_ALLOW, bound, &mut |rank| {
            ranks.push(rank);
            false
        });
        ranks.sort_unstable();
        ranks.dedup();
        ranks
    }
}

impl<'s> Search<'s> {
    #[inline]
    fn start(&mut self, action: &str, named: Option<&Named>) {
        match named {
            Some(named) => self.scan(named.node, true),
            None => self.wildcards(action),
        }
    }

    /// `proven` says that each switch on the way here had one leaf, and placed it.
    fn scan(&mut self, node: NodeId, proven: bool) {
        for step in self.tree.steps.get(node as usize..).unwrap_or_default() {
            if step.rank >= self.best.rank {
                return;
            }
            match step.work {
                Work::Clause { whole, rest, only_true } => {
                    let truth = self
                        .conditions
                        .evaluate_for(if proven { rest } else { whole }, &mut self.subject);
                    let sure = truth == Truth::True;
                    let doubt_fires = || step.rank < self.doubt_fires_below && !only_true;
                    if (sure || (truth == Truth::Unsure && doubt_fires()))
                        && self.accept.as_mut().is_none_or(|accept| accept(step.rank))
                    {
                        self.best = Found { rank: step.rank, sure };
                        return;
                    }
                }
                Work::Switch(at) => {
                    if let Some(switch) = self.tree.switches.get(at as usize) {
                        self.switch(switch, proven);
                    }
                }
                Work::Enter { when, node } => {
                    if self.conditions.evaluate_for(when, &mut self.subject) == Truth::True {
                        self.scan(node, proven);
                    }
                }
                Work::Wildcards => self.wildcards(self.subject.call.action()),
            }
            if step.ends_node {
                return;
            }
        }
    }

    #[inline(never)]
    fn wildcards(&mut self, action: &str) {
        let mut hits = Hits::default();
        self.tree.wildcards.find(action, &mut |node| hits.add(node));
        hits.distinct().iter().for_each(|&node| self.scan(node, true));
    }

    #[inline]
    fn switch(&mut self, switch: &Switch, proven: bool) {
        let leaf = self.subject.only_leaf(switch.target_id, &switch.target);
        match (&switch.table, leaf) {
            (Table::Strings(map), Some(Leaf::String(text))) => {
                if let Some(&node) = map.get(text) {
                    self.scan(node, proven);
                }
            }
            _ => self.scan_hits(switch, leaf, proven),
        }
    }

    /// Kept out of line, so that a plain look-up needs no large stack frame.
    #[inline(never)]
    fn scan_hits(&mut self, switch: &Switch, leaf: Option<Leaf<'s>>, proven: bool) {
        let mut hits = Hits::default();
        let call = self.subject.call;
        let sure = match (&switch.table, leaf) {
            (Table::Directories(index), Some(Leaf::String(text))) => {
                let place = self.subject.place(switch.target_id, text);
                place.is_some_and(|place| index.find(place, call, &mut hits))
            }
            (table, Some(leaf)) => table.find(leaf, call, &mut hits),
            (_, None) => self.find_many(switch, &mut hits),
        };
        for &node in hits.distinct() {
            self.scan(node, proven && leaf.is_some());
        }
        if !sure && self.doubt_fires_below > Rank::FIRST {
            self.scan(switch.in_doubt, false);
        }
    }

    /// A test is false if it is false for every leaf, so the leaves' hits are all the candidates.
    ///
    /// A range is two tests, and leaves on both sides of it make each unsure. So many leaves are
    /// a doubt; and a range that is true holds them all, the first included.
    fn find_many(&self, switch: &Switch, hits: &mut Hits) -> bool {
        let is_range = matches!(switch.table, Table::Ranges(_));
        let mut sure = !is_range || matches!(switch.target, Target::Count(_));
        each_leaf_of(&switch.target, self.subject.call, &mut |leaf| {
            sure &= switch.table.find(leaf, self.subject.call, hits);
            if is_range { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        sure
    }
}
