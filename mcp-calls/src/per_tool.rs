//! A setting given for tools by name or by pattern.

use policy_eval::pattern_matches;

#[derive(Clone)]
pub(crate) struct PerTool<T> {
    names: Vec<(String, T)>,
    patterns: Vec<(String, T)>,
}

impl<T> PerTool<T> {
    pub(crate) fn new(settings: Vec<(String, T)>) -> Self {
        let (patterns, names) = settings.into_iter().partition(|(tools, _)| tools.contains('*'));
        Self { names, patterns }
    }

    pub(crate) fn get(&self, tool: &str) -> Option<&T> {
        self.matching(tool).next()
    }

    /// The one that wins comes first.
    pub(crate) fn matching(&self, tool: &str) -> impl Iterator<Item = &T> {
        let named = self.names.iter().filter(move |(name, _)| name == tool);
        let matched = self.patterns.iter().filter(move |(tools, _)| pattern_matches(tools, tool));
        named.chain(matched).map(|(_, setting)| setting)
    }

    pub(crate) fn settings(&self) -> impl Iterator<Item = &T> {
        self.names.iter().chain(&self.patterns).map(|(_, setting)| setting)
    }
}
