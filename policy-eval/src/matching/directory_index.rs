//! Finds the `under` patterns that a path may match: a trie of folded components.
//!
//! A node is known by a hash of the way to it, so no text is stored or compared. A collision only
//! adds a candidate, and every candidate is then tested. The plain names that a pattern starts
//! with are its stem, and one edge, so that most look-ups take one hash.

use std::hash::{BuildHasher, Hasher};

use foldhash::HashMap;
use foldhash::fast::FixedState;
use policy_lang::tree::{Anchor, Component, PathPattern};

use super::directory::start_of;
use super::path::{below, first_component, fold};
use super::{Hits, Path, Place, Slot};
use crate::request::Call;

/// Components past this are not indexed, which bounds the recursion of a look-up.
const DEEPEST: usize = 16;

/// Stems are no longer than this, which bounds the bytes that a look-up hashes.
const LONGEST_STEM: usize = 128;

#[derive(Default)]
pub(crate) struct DirectoryIndex {
    nodes: HashMap<u64, Node>,
    /// Each anchor in use, with the lengths of its stems, ascending.
    anchors: Vec<(Anchor, Vec<usize>)>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    slot: Option<Slot>,
    /// The kinds of [`Edge`] that leave it.
    edges: u8,
    /// A bit for the first byte of each name that leaves it, and of each wildcard name but those
    /// with an extension. It spares most look-ups that would find nothing.
    initials: u32,
    /// The same for the last byte of each extension.
    finals: u32,
}

#[derive(Clone, Copy)]
enum Edge {
    Name = 1,
    /// A wildcard name that ends in a dot and plain text, as `*.pem` does.
    Extension = 2,
    AnyName = 4,
    AnyDepth = 8,
}

#[inline]
fn bit(byte: Option<&u8>) -> u32 {
    byte.map_or(u32::MAX, |byte| 1 << (byte % 32))
}

impl Node {
    #[inline]
    fn has(self, edge: Edge) -> bool {
        self.edges & edge as u8 != 0
    }

    /// Adds the edge for `component`, and returns the key of the node that it leads to.
    fn extend(&mut self, key: u64, component: &Component) -> u64 {
        let (edge, text) = match component {
            Component::AnyDepth => (Edge::AnyDepth, String::new()),
            Component::Name(name) if !name.contains('*') => {
                let name = fold(name);
                self.initials |= bit(name.as_bytes().first());
                (Edge::Name, name)
            }
            Component::Name(name) => match name.rsplit_once('.') {
                Some((_, extension)) if !extension.is_empty() && !extension.contains('*') => {
                    let extension = fold(extension);
                    self.finals |= bit(extension.as_bytes().last());
                    (Edge::Extension, extension)
                }
                _ => {
                    // A letter may join with an accent that the wildcard matches; a dot never does.
                    self.initials |= bit(name.starts_with('.').then_some(&b'.'));
                    (Edge::AnyName, String::new())
                }
            },
        };
        self.edges |= edge as u8;
        follow(key, edge, &text)
    }
}

#[inline]
fn follow(from: u64, edge: Edge, text: &str) -> u64 {
    let mut hasher = FixedState::with_seed(from).build_hasher();
    hasher.write(text.as_bytes());
    hasher.write_u8(edge as u8);
    hasher.finish()
}

impl DirectoryIndex {
    pub(crate) fn insert(&mut self, pattern: &PathPattern, fresh: Slot) -> Slot {
        let leading = (pattern.anchor == Anchor::Anywhere).then_some(&Component::AnyDepth);
        // Stopping at a second `**` keeps a look-up linear in the path.
        let mut any_depths = 0;
        let indexed = leading.into_iter().chain(&pattern.components).take_while(|component| {
            any_depths += usize::from(**component == Component::AnyDepth);
            any_depths < 2
        });
        let mut indexed = indexed.take(DEEPEST).peekable();
        let mut stem = String::new();
        while let Some(Component::Name(name)) = indexed.peek()
            && !name.contains('*')
        {
            let longer =
                if stem.is_empty() { fold(name) } else { format!("{stem}/{}", fold(name)) };
            if longer.len() > LONGEST_STEM {
                break;
            }
            stem = longer;
            indexed.next();
        }
        let mut key = follow(pattern.anchor as u64, Edge::Name, &stem);
        for component in indexed {
            key = self.nodes.entry(key).or_default().extend(key, component);
        }
        match self.anchors.iter_mut().find(|(anchor, _)| *anchor == pattern.anchor) {
            Some((_, lengths)) => {
                if let Err(at) = lengths.binary_search(&stem.len()) {
                    lengths.insert(at, stem.len());
                }
            }
            None => self.anchors.push((pattern.anchor, vec![stem.len()])),
        }
        *self.nodes.entry(key).or_default().slot.get_or_insert(fresh)
    }

    /// Relabels the slots. Call it after the last insertion.
    pub(crate) fn finish(&mut self, relabel: impl Fn(Slot) -> Slot) {
        for node in self.nodes.values_mut() {
            node.slot = node.slot.map(&relabel);
        }
    }

    /// Adds the slot of each pattern that `place` may match. False if some pattern cannot be
    /// tested, for want of `cwd` or `home`.
    #[inline]
    pub(crate) fn find(&self, place: &Place<'_>, call: &dyn Call, hits: &mut Hits) -> bool {
        let path = place.path.folded();
        let mut sure = true;
        for &(anchor, ref lengths) in &self.anchors {
            let rest = match start_of(anchor) {
                _ if !place.absolute && anchor != Anchor::Anywhere => None,
                None => Some(Some(path)),
                Some(root) => Path::of_host(call, root).map(|start| below(path, start.folded())),
            };
            sure &= rest.is_some();
            if let Some(rest) = rest.flatten() {
                self.find_stems(anchor, lengths, rest, hits);
            }
        }
        sure
    }

    #[inline]
    fn find_stems(&self, anchor: Anchor, lengths: &[usize], path: &str, hits: &mut Hits) {
        for &length in lengths {
            let rest = match path.as_bytes().get(length) {
                _ if length == 0 => Some(path),
                Some(b'/') => path.get(length + 1..),
                Some(_) => continue,
                None if length == path.len() => Some(""),
                None => return,
            };
            let key = follow(anchor as u64, Edge::Name, path.get(..length).unwrap_or_default());
            if let (Some(&node), Some(rest)) = (self.nodes.get(&key), rest) {
                self.walk(key, node, rest, hits);
            }
        }
    }

    fn walk(&self, key: u64, node: Node, path: &str, hits: &mut Hits) {
        if let Some(slot) = node.slot {
            hits.add(slot);
        }
        if node.edges == 0 {
            return;
        }
        if let Some((key, deep)) = self.child(key, node, Edge::AnyDepth, "") {
            deep.slot.into_iter().for_each(|slot| hits.add(slot));
            let mut path = path;
            while let Some((name, rest)) = first_component(path) {
                self.step(key, deep, name, rest, hits);
                path = rest;
            }
        }
        if node.initials | node.finals != 0
            && let Some((name, rest)) = first_component(path)
        {
            self.step(key, node, name, rest, hits);
        }
    }

    /// Follows each edge that `name` may take.
    #[inline(always)]
    fn step(&self, key: u64, node: Node, name: &str, rest: &str, hits: &mut Hits) {
        let mut take = |edge, text| {
            if let Some((key, child)) = self.child(key, node, edge, text) {
                self.walk(key, child, rest, hits);
            }
        };
        if node.initials & bit(name.as_bytes().first()) != 0 {
            take(Edge::Name, name);
            take(Edge::AnyName, "");
        }
        if node.finals & bit(name.as_bytes().last()) != 0
            && let Some((_, extension)) = name.rsplit_once('.')
        {
            take(Edge::Extension, extension);
        }
    }

    #[inline(always)]
    fn child(&self, key: u64, node: Node, edge: Edge, text: &str) -> Option<(u64, Node)> {
        let key = node.has(edge).then(|| follow(key, edge, text))?;
        Some((key, *self.nodes.get(&key)?))
    }
}
