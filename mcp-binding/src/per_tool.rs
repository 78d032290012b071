//! A setting given for tools by name or by pattern.

use globset::{GlobBuilder, GlobMatcher};

use crate::ConfigError;

pub(crate) struct PerTool<T> {
    /// Names come before patterns.
    entries: Vec<(GlobMatcher, T)>,
}

impl<T> PerTool<T> {
    pub(crate) fn new(mut settings: Vec<(String, T)>) -> Result<Self, ConfigError> {
        settings.sort_by_key(|(tools, _)| tools.contains('*'));
        let entries = settings
            .into_iter()
            .map(|(tools, setting)| Ok((compile(tools)?, setting)))
            .collect::<Result<_, _>>()?;
        Ok(Self { entries })
    }

    pub(crate) fn get(&self, tool: &str) -> Option<&T> {
        self.matching(tool).next()
    }

    /// The one that wins comes first.
    pub(crate) fn matching(&self, tool: &str) -> impl Iterator<Item = &T> {
        let entries = self.entries.iter().filter(move |(tools, _)| tools.is_match(tool));
        entries.map(|(_, setting)| setting)
    }

    pub(crate) fn settings(&self) -> impl Iterator<Item = &T> {
        self.entries.iter().map(|(_, setting)| setting)
    }
}

/// As in a policy, only `*` is special.
fn compile(pattern: String) -> Result<GlobMatcher, ConfigError> {
    let literals: Vec<_> = pattern.split('*').map(globset::escape).collect();
    let mut glob: Vec<_> = literals.join("*").chars().collect();
    // To globset, `**` would mean any number of directories.
    glob.dedup_by(|a, b| *a == '*' && *b == '*');
    GlobBuilder::new(&String::from_iter(glob))
        .backslash_escape(false)
        .build()
        .map(|glob| glob.compile_matcher())
        .map_err(|_| ConfigError::ToolPattern(pattern))
}
