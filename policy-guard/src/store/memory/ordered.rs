//! One table in memory: a sorted map that is a plain queue while it is used as a log.

use std::{
    collections::{BTreeMap, VecDeque},
    mem,
    ops::Bound::{Included, Unbounded},
};

#[derive(Default)]
pub(super) struct Ordered {
    tree: BTreeMap<String, String>,
    /// In order, and after every key of the tree.
    tail: VecDeque<(String, String)>,
}

impl Ordered {
    pub(super) fn get(&self, key: &str) -> Option<&String> {
        match self.find(key) {
            Ok(at) => self.tail.get(at).map(|(_, text)| text),
            Err(_) => self.tree.get(key),
        }
    }

    /// Returns what it replaced.
    pub(super) fn insert(&mut self, key: &str, text: String) -> Option<String> {
        let last = self.tail.back().map(|(key, _)| key).or_else(|| self.tree.keys().next_back());
        if last.is_none_or(|last| last.as_str() < key) {
            self.tail.push_back((key.to_owned(), text));
            return None;
        }
        let existing = match self.find(key) {
            Ok(at) => self.tail.get_mut(at).map(|(_, text)| text),
            Err(_) => self.tree.get_mut(key),
        };
        if let Some(record) = existing {
            return Some(mem::replace(record, text));
        }
        self.tree.extend(self.tail.drain(..));
        self.tree.insert(key.to_owned(), text)
    }

    pub(super) fn remove(&mut self, key: &str) -> Option<String> {
        if let Some((_, text)) = self.tail.pop_front_if(|(first, _)| first == key) {
            return Some(text);
        }
        if self.find(key).is_ok() {
            self.tree.extend(self.tail.drain(..));
        }
        self.tree.remove(key)
    }

    pub(super) fn starting_at(&self, start: &str) -> impl Iterator<Item = (&String, &String)> {
        let (Ok(at) | Err(at)) = self.find(start);
        let tail = self.tail.range(at..).map(|(key, text)| (key, text));
        self.tree.range::<str, _>((Included(start), Unbounded)).chain(tail)
    }

    fn find(&self, key: &str) -> Result<usize, usize> {
        self.tail.binary_search_by(|(other, _)| other.as_str().cmp(key))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_short_run_of_changes_agrees_with_a_sorted_map() {
        const KEYS: [&str; 4] = ["a", "b", "c", "d"];
        for run in 0..8_usize.pow(5) {
            let (mut ordered, mut map) = (Ordered::default(), BTreeMap::new());
            for step in 0..5 {
                let change = run >> (3 * step);
                let (key, text) = (KEYS[change & 3], step.to_string());
                match change & 4 {
                    0 => {
                        assert_eq!(ordered.insert(key, text.clone()), map.insert(key.into(), text))
                    }
                    _ => assert_eq!(ordered.remove(key), map.remove(key)),
                }
            }
            for key in KEYS {
                assert_eq!(ordered.get(key), map.get(key));
                assert!(ordered.starting_at(key).eq(map.range(key.to_owned()..)));
            }
        }
    }
}
