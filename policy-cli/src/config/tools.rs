//! `[tools."SERVER.TOOL"]`: settings for tools, by name or by pattern.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::time::Duration;

use policy_eval::{either_matches, pattern_matches};
use serde::Deserialize;
use toml::Spanned;

use super::Config;
use super::channels::Span;
use crate::error::Error;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [tools.\"git.git_commit\"]")]
pub(super) struct Table {
    pub(super) name: Option<Spanned<String>>,
    pub(super) action: Option<String>,
    pub(super) resource: Option<String>,
    pub(super) command: Option<String>,
    pub(super) workdir: Option<Spanned<String>>,
    pub(super) timeout: Option<Timeout>,
    #[serde(default)]
    pub(super) redact: Vec<String>,
    pub(super) max_result_bytes: Option<NonZeroUsize>,
    pub(super) validate_input: Option<bool>,
    pub(super) validate_output: Option<bool>,
    pub(super) allow_undeclared_arguments: Option<bool>,
    pub(super) connection: Option<Spanned<String>>,
    pub(super) scopes: Option<Spanned<Vec<String>>>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Timeout(pub(super) Option<Duration>);

impl TryFrom<String> for Timeout {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text == "none" {
            return Ok(Self(None));
        }
        let expected = "expected a time above zero, such as \"20s\" or \"5m\", or \"none\"";
        Span::try_from(text).map(|Span(limit)| Self(Some(limit))).map_err(|_| expected)
    }
}

/// One table's key, and what `check` and `doctor` need to know of the table.
pub(crate) struct ToolsKey<'c> {
    pub(crate) pattern: &'c str,
    pub(crate) line: usize,
    pub(crate) has_connection: bool,
}

impl ToolsKey<'_> {
    /// Whether `server` could have a tool that it matches.
    pub(crate) fn could_match(&self, server: &str) -> bool {
        tools_of(server, self.pattern).next().is_some()
    }
}

impl Config {
    /// In the file's order.
    pub(crate) fn tools_keys(&self) -> Vec<ToolsKey<'_>> {
        let keys = self.keys.tools.iter().map(|(key, table)| ToolsKey {
            pattern: key.get_ref(),
            line: self.source.line(key.span()),
            has_connection: table.connection.is_some(),
        });
        let mut keys: Vec<_> = keys.collect();
        keys.sort_by_key(|key| key.line);
        keys
    }

    pub(super) fn check_tools(&self) -> Result<(), Error> {
        let has_connections = self.keys.tools.values().any(|table| table.connection.is_some());
        for (key, table) in &self.keys.tools {
            if !key.get_ref().contains(['.', '*']) {
                let cause = "a tool is named with its server, as in [tools.\"git.git_commit\"]";
                return Err(self.source.error(key.span(), cause));
            }
            if let Some(name) = &table.connection
                && !self.has_connection(name.get_ref())
            {
                let cause = format!("there is no [connections.{}]", name.get_ref());
                return Err(self.source.error(name.span(), cause));
            }
            let overlaps = |(other, table): (&Spanned<String>, &Table)| {
                table.command.is_some() && either_matches(key.get_ref(), other.get_ref())
            };
            if let Some(workdir) =
                table.workdir.as_ref().filter(|_| !self.keys.tools.iter().any(overlaps))
            {
                return Err(self.source.error(workdir.span(), "`workdir` needs a `command`"));
            }
            if let Some(scopes) = table.scopes.as_ref().filter(|_| !has_connections) {
                return Err(self.source.error(scopes.span(), "`scopes` needs a `connection`"));
            }
        }
        Ok(())
    }

    /// What clients call a tool, by the server's own name for it.
    pub(crate) fn renames(&self, server: &str) -> BTreeMap<String, String> {
        let renamed = self.keys.tools.iter().filter_map(|(key, table)| {
            let own = key.get_ref().strip_prefix(server)?.strip_prefix('.')?;
            Some((own.to_owned(), table.name.as_ref()?.get_ref().clone()))
        });
        renamed.collect()
    }

    /// Whether the tool's input schema, and its output schema, are checked.
    pub(crate) fn validates(&self, server: &str, tool: &str) -> [bool; 2] {
        let mut tables = self.tables(server);
        tables.retain(|(tools, _)| pattern_matches(tools, tool));
        let is_on = |key: fn(&Table) -> Option<bool>| {
            tables.iter().find_map(|(_, it)| key(it)) != Some(false)
        };
        [is_on(|it| it.validate_input), is_on(|it| it.validate_output)]
    }

    /// Tools, by name or pattern, that are decided as another action. The first match wins.
    pub(crate) fn mapped_actions(&self, server: &str) -> Vec<(String, String)> {
        let tables = self.tables(server).into_iter();
        tables
            .filter_map(|(tools, table)| Some((tools.to_owned(), table.action.clone()?)))
            .collect()
    }

    pub(super) fn tables(&self, server: &str) -> Vec<(&str, &Table)> {
        let mut keyed: Vec<_> = self.keys.tools.iter().collect();
        keyed.sort_by_key(|(key, _)| (key.get_ref().contains('*'), key.span().start));
        let mut tables: Vec<(&str, &Table)> = Vec::new();
        for (key, table) in keyed {
            for tools in tools_of(server, key.get_ref()) {
                // `*.log` leaves the name `log`, which must not get ahead of earlier patterns.
                if !tools.contains('*') {
                    let earlier = tables
                        .iter()
                        .filter(|(it, _)| it.contains('*') && pattern_matches(it, tools));
                    let earlier: Vec<_> = earlier.map(|(_, table)| (tools, *table)).collect();
                    tables.extend(earlier);
                }
                tables.push((tools, table));
            }
        }
        tables
    }
}

/// What can be left of `pattern` once it has matched `SERVER.`. A `*` can span that border.
fn tools_of<'p>(server: &str, pattern: &'p str) -> impl Iterator<Item = &'p str> {
    let prefix = format!("{server}.");
    pattern.char_indices().filter_map(move |(at, next)| {
        let head = pattern.get(..at + usize::from(next == '*'))?;
        pattern.get(at..).filter(|_| pattern_matches(head, &prefix))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_covers_the_same_tools_with_its_server_taken_off() {
        for pattern in ["git.log", "git.l*", "*", "*.log", "g*g", "*g", "fs.*", "git*", "gi.log"] {
            for tool in ["log", "add", "a.log", "g"] {
                let is_covered = tools_of("git", pattern).any(|it| pattern_matches(it, tool));
                let whole = pattern_matches(pattern, &format!("git.{tool}"));
                assert_eq!(is_covered, whole, "{pattern} {tool}");
            }
        }
    }
}
