//! Finds the `under` patterns that a path may match: a trie of folded components.
//!
//! A node is known by a hash of the way to it, so no text is stored or compared. A collision only
//! adds a candidate, and every candidate is then tested.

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

#[derive(Default)]
pub(crate) struct DirectoryIndex {
    nodes: HashMap<u64, Node>,
    anchors: Vec<(Anchor, Node)>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    slot: Option<Slot>,
    /// The kinds of [`Edge`] that leave it.
    edges: u8,
}

#[derive(Clone, Copy)]
enum Edge {
    Name = 1,
    /// A wildcard name that ends in a dot and plain text, as `*.pem` does.
    Extension = 2,
    AnyName = 4,
    AnyDepth = 8,
}

impl Node {
    #[inline]
    fn has(self, edge: Edge) -> bool {
        self.edges & edge as u8 != 0
    }
}

#[inline]
fn follow(from: u64, edge: Edge, text: &str) -> u64 {
    let mut hasher = FixedState::with_seed(from).build_hasher();
    hasher.write(text.as_bytes());
    hasher.write_u8(edge as u8);
    hasher.finish()
}

fn edge_for(component: &Component) -> (Edge, String) {
    match component {
        Component::AnyDepth => (Edge::AnyDepth, String::new()),
        Component::Name(name) if !name.contains('*') => (Edge::Name, fold(name)),
        Component::Name(name) => match name.rsplit_once('.') {
            Some((_, extension)) if !extension.contains('*') => (Edge::Extension, fold(extension)),
            _ => (Edge::AnyName, String::new()),
        },
    }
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
        let mut key = pattern.anchor as u64;
        for (edge, text) in indexed.take(DEEPEST).map(edge_for) {
            self.nodes.entry(key).or_default().edges |= edge as u8;
            key = follow(key, edge, &text);
        }
        if self.anchors.iter().all(|(anchor, _)| *anchor != pattern.anchor) {
            self.anchors.push((pattern.anchor, Node::default()));
        }
        *self.nodes.entry(key).or_default().slot.get_or_insert(fresh)
    }

    /// Relabels the slots. Call it after the last insertion.
    pub(crate) fn finish(&mut self, relabel: impl Fn(Slot) -> Slot) {
        for node in self.nodes.values_mut() {
            node.slot = node.slot.map(&relabel);
        }
        for (anchor, start) in &mut self.anchors {
            *start = self.nodes.get(&(*anchor as u64)).copied().unwrap_or_default();
        }
    }

    /// Adds the slot of each pattern that `place` may match. False if some pattern cannot be
    /// tested, for want of `cwd` or `home`.
    #[inline]
    pub(crate) fn find(&self, place: &Place<'_>, call: &dyn Call, hits: &mut Hits) -> bool {
        let path = place.path.folded();
        let mut sure = true;
        for &(anchor, start) in &self.anchors {
            let rest = match start_of(anchor) {
                _ if !place.absolute && anchor != Anchor::Anywhere => None,
                None => Some(Some(path)),
                Some(root) => Path::of_host(call, root).map(|start| below(path, start.folded())),
            };
            sure &= rest.is_some();
            if let Some(rest) = rest.flatten() {
                self.walk(anchor as u64, start, rest, hits);
            }
        }
        sure
    }

    fn walk(&self, mut key: u64, mut node: Node, mut path: &str, hits: &mut Hits) {
        loop {
            if let Some(slot) = node.slot {
                hits.add(slot);
            }
            if node.edges > Edge::Name as u8 {
                self.walk_wildcards(key, node, path, hits);
            }
            let Some((name, rest)) = node.has(Edge::Name).then(|| first_component(path)).flatten()
            else {
                return;
            };
            key = follow(key, Edge::Name, name);
            let Some(&next) = self.nodes.get(&key) else { return };
            (node, path) = (next, rest);
        }
    }

    fn walk_wildcards(&self, key: u64, node: Node, path: &str, hits: &mut Hits) {
        let child = |edge, text| {
            let key = node.has(edge).then(|| follow(key, edge, text))?;
            Some((key, *self.nodes.get(&key)?))
        };
        if let Some((key, node)) = child(Edge::AnyDepth, "") {
            let starts = std::iter::successors(Some(path), |path| Some(first_component(path)?.1));
            starts.for_each(|start| self.walk(key, node, start, hits));
        }
        if node.has(Edge::AnyName) | node.has(Edge::Extension)
            && let Some((name, rest)) = first_component(path)
        {
            let extension = name.bytes().rposition(|byte| byte == b'.');
            let extension = extension.and_then(|dot| child(Edge::Extension, name.get(dot + 1..)?));
            for (key, node) in child(Edge::AnyName, "").into_iter().chain(extension) {
                self.walk(key, node, rest, hits);
            }
        }
    }
}
