//! Ranks tools for a request in plain words, offline and deterministically, unless a
//! [`Model`] is asked too.
//!
//! The ranking is BM25F. A tool's weights depend on that tool alone, and whatever depends on the
//! others (how rare a word is, whether it is a typo) is worked out for each query from the tools
//! that the caller may run. So one index serves every caller, and tells none of a hidden tool.

mod document;
mod english;
mod model;
mod query;
mod ranking;
mod spelling;
#[cfg(test)]
mod tests;
mod words;

use std::{collections::HashMap, sync::Arc};

pub use self::model::{Model, Ranked};
use self::{document::Document, spelling::Spellings};
use crate::protocol::tool::{Tool, ToolList};

/// How many characters of a query are read. Callers refuse a longer one.
pub const MAX_QUERY_CHARS: usize = 1_000;

const MAX_SUMMARY_CHARS: usize = 300;

/// Tools, ready to be searched.
pub struct Index {
    entries: Vec<Entry>,
    /// For each stem, the tools that have it and how often, weighted by field.
    postings: HashMap<String, Vec<(usize, f64)>>,
    spellings: Spellings,
}

/// One tool of an [`Index`].
pub struct Entry {
    /// What a policy calls it.
    pub action: String,
    /// What a client calls it.
    pub name: String,
    /// Its definition.
    pub tool: Arc<Tool>,
    name_words: Vec<document::NameWord>,
}

/// A tool that fits a query.
#[derive(Debug, Clone, PartialEq)]
pub struct Hit {
    /// Its place among the tools that the index was made of; see [`Index::entry`].
    pub position: usize,
    /// How well it fits, from 0 to 1.
    pub score: f64,
    /// The words of the query that it matched, in lower case.
    pub matched: Vec<String>,
}

impl Index {
    /// Indexes tools, each with its action and the name that a client calls it by.
    pub fn new(tools: impl IntoIterator<Item = (String, String, Arc<Tool>)>) -> Self {
        let (mut entries, mut postings) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        let mut spelt = HashMap::<_, Vec<_>>::new();
        for (position, (action, name, tool)) in tools.into_iter().enumerate() {
            let Document { frequencies, words, name_words } = Document::new(&action, &name, &tool);
            for (stem, frequency) in frequencies {
                postings.entry(stem).or_default().push((position, frequency));
            }
            words.into_iter().for_each(|word| spelt.entry(word).or_default().push(position));
            entries.push(Entry { action, name, tool, name_words });
        }
        Self { entries, postings, spellings: Spellings::new(spelt) }
    }

    /// The tool at a [`Hit`]'s position.
    pub fn entry(&self, position: usize) -> Option<&Entry> {
        self.entries.get(position)
    }

    /// At most `limit` tools, best first, and none if none fits. The result is that of an index
    /// of only the positions that `may_run` accepts.
    pub fn search(&self, query: &str, limit: usize, may_run: impl Fn(usize) -> bool) -> Vec<Hit> {
        let view = View { index: self, visible: (0..self.entries.len()).map(may_run).collect() };
        ranking::rank(&view, &query::terms(&view, query), limit)
    }
}

/// The tools of what `gavel tools` printed, named as the gateway would, for [`Index::new`].
pub fn tools_of(server: &str, list: &ToolList) -> Vec<(String, String, Arc<Tool>)> {
    let named = |tool: &Arc<Tool>| {
        (format!("{server}.{}", tool.name), format!("{server}__{}", tool.name), Arc::clone(tool))
    };
    list.tools().iter().map(named).collect()
}

/// The start of what a tool says of itself.
pub fn summary(tool: &Tool) -> &str {
    let text = tool.description.as_deref().or(tool.title.as_deref()).unwrap_or_default();
    words::clip(document::first_sentence(text).0, MAX_SUMMARY_CHARS)
}

/// The index as one caller may see it.
struct View<'i> {
    index: &'i Index,
    visible: Vec<bool>,
}

impl View<'_> {
    fn shows(&self, position: usize) -> bool {
        self.visible.get(position) == Some(&true)
    }

    fn postings(&self, stem: &str) -> impl Iterator<Item = (usize, f64)> {
        let all = self.index.postings.get(stem).into_iter().flatten();
        all.copied().filter(|(position, _)| self.shows(*position))
    }

    fn has(&self, stem: &str) -> bool {
        self.postings(stem).next().is_some()
    }
}
