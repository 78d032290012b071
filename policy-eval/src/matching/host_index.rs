//! Finds the `at` patterns that a host matches. Unlike the other indexes, it is exact.

use foldhash::HashMap;
use ipnet::IpNet;
use policy_lang::tree::HostPattern;
use smol_str::SmolStr;

use super::{Site, Slot};

#[derive(Default)]
pub(crate) struct HostIndex {
    names: HashMap<SmolStr, Slot>,
    parents: HashMap<SmolStr, Slot>,
    longest_parent: usize,
    ranges: HashMap<IpNet, Slot>,
    prefix_lengths: Vec<u8>,
}

impl HostIndex {
    pub(crate) fn insert(&mut self, pattern: &HostPattern, fresh: Slot) -> Slot {
        *match pattern {
            HostPattern::Name(name) => self.names.entry(name.clone()).or_insert(fresh),
            HostPattern::Below(parent) => {
                self.longest_parent = self.longest_parent.max(parent.len());
                self.parents.entry(parent.clone()).or_insert(fresh)
            }
            HostPattern::Range(range) => {
                if !self.prefix_lengths.contains(&range.prefix_len()) {
                    self.prefix_lengths.push(range.prefix_len());
                }
                self.ranges.entry(range.trunc()).or_insert(fresh)
            }
        }
    }

    pub(crate) fn relabel(&mut self, relabel: impl Fn(Slot) -> Slot) {
        let names = self.names.values_mut().chain(self.parents.values_mut());
        for slot in names.chain(self.ranges.values_mut()) {
            *slot = relabel(*slot);
        }
    }

    #[inline]
    pub(crate) fn find(&self, site: &Site<'_>, mut hit: impl FnMut(Slot)) {
        match site {
            Site::Name(name) => {
                self.names.get(&**name).into_iter().copied().for_each(&mut hit);
                if self.parents.is_empty() {
                    return;
                }
                let near_end = name.bytes().enumerate().rev().take(self.longest_parent + 1);
                near_end
                    .filter(|&(_, byte)| byte == b'.')
                    .filter_map(|(dot, _)| self.parents.get(name.get(dot + 1..)?))
                    .copied()
                    .for_each(hit);
            }
            Site::Address(address) => self
                .prefix_lengths
                .iter()
                .filter_map(|&length| self.ranges.get(&IpNet::new(*address, length).ok()?.trunc()))
                .copied()
                .for_each(hit),
        }
    }

    pub(crate) fn holds(&self, site: &Site<'_>) -> bool {
        let mut found = false;
        self.find(site, |_| found = true);
        found
    }
}
