//! Finds the numeric ranges that hold a number: a segment tree, flattened into chains.
//!
//! The bounds cut the number line into segments, each bound being one and each gap another. A
//! range is filed under the few tree nodes that tile it, so overlapping ranges cost n log n.

use std::iter;
use std::ops::Range;

use policy_lang::tree::{Number, Order};

use super::{EMPTY, NodeId};

pub(super) struct Ranges {
    /// Sorted and distinct.
    bounds: Vec<Number>,
    /// A binary heap with the segments as its leaves. Each place holds the nearest node at or
    /// above it that is not empty, and the place to go on from.
    links: Vec<(NodeId, u32)>,
}

impl Ranges {
    pub(super) fn new(mut bounds: Vec<Number>) -> Self {
        bounds.sort_unstable();
        bounds.dedup();
        Self { bounds, links: Vec::new() }
    }

    fn segments(&self) -> usize {
        2 * self.bounds.len() + 1
    }

    pub(super) fn places(&self) -> usize {
        2 * self.segments()
    }

    #[inline]
    fn segment_of(&self, number: Number) -> usize {
        self.bounds.binary_search(&number).map_or_else(|gap| 2 * gap, |bound| 2 * bound + 1)
    }

    /// The places that tile the numbers which pass every one of `tests`.
    pub(super) fn tiles(&self, tests: impl Iterator<Item = (Order, Number)>) -> Vec<usize> {
        let Range { start, end } = tests.fold(0..self.segments(), |range, (order, bound)| {
            let at = self.segment_of(bound);
            match order {
                Order::Less => range.start..range.end.min(at),
                Order::AtMost => range.start..range.end.min(at + 1),
                Order::Greater => range.start.max(at + 1)..range.end,
                Order::AtLeast => range.start.max(at)..range.end,
            }
        });
        let (mut left, mut right) = (start + self.segments(), end + self.segments());
        let mut tiles = Vec::new();
        while left < right {
            tiles.extend((left % 2 == 1).then_some(left));
            tiles.extend((right % 2 == 1).then_some(right - 1));
            (left, right) = (left.div_ceil(2), right / 2);
        }
        tiles
    }

    /// Takes the node built for each place.
    pub(super) fn finish(&mut self, nodes: &[NodeId]) {
        for (place, &node) in nodes.iter().enumerate() {
            let above = self.links.get(place / 2).copied().unwrap_or((EMPTY, 0));
            self.links.push(if node == EMPTY { above } else { (node, place as u32 / 2) });
        }
    }

    #[inline]
    pub(super) fn find(&self, number: Number) -> impl Iterator<Item = NodeId> {
        let link = |place: usize| self.links.get(place).filter(|(node, _)| *node != EMPTY);
        let first = link(self.segments() + self.segment_of(number));
        iter::successors(first, move |(_, next)| link(*next as usize)).map(|&(node, _)| node)
    }
}
