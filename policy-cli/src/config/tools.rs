//! `[tools."SERVER.TOOL"]`: settings for tools, by name or by pattern.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use mcp_calls::{Actions, Object, Settings};
use mcp_gateway::tool_name_flaw;
use policy_eval::pattern_matches;
use policy_guard::Safeguards;
use serde::Deserialize;
use serde_json::Value;
use toml::Spanned;

use super::Config;
use super::channels::Span;
use crate::error::Error;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [tools.\"git.git_commit\"]")]
pub(super) struct Table {
    name: Option<Spanned<String>>,
    action: Option<String>,
    resource: Option<String>,
    timeout: Option<Timeout>,
    #[serde(default)]
    redact: Vec<String>,
    max_result_bytes: Option<NonZeroUsize>,
    validate_input: Option<bool>,
    validate_output: Option<bool>,
    allow_undeclared_arguments: Option<bool>,
    connection: Option<Spanned<String>>,
    scopes: Option<Spanned<Vec<String>>>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Timeout(Option<Duration>);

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

impl Table {
    fn safeguards(&self) -> Safeguards {
        fn set<T>(
            all: Safeguards,
            key: Option<T>,
            to: fn(Safeguards, T) -> Safeguards,
        ) -> Safeguards {
            key.into_iter().fold(all, to)
        }
        let all = Safeguards::new().redact(&self.redact);
        let all = set(all, self.timeout.as_ref().map(|it| it.0), Safeguards::timeout);
        let all = set(all, self.max_result_bytes.map(usize::from), Safeguards::max_result_bytes);
        let all = set(all, self.validate_input, Safeguards::validate_input);
        let all = set(all, self.validate_output, Safeguards::validate_output);
        let all = set(all, self.allow_undeclared_arguments, Safeguards::allow_undeclared_arguments);
        let all = set(all, self.connection.as_ref().map(Spanned::get_ref), Safeguards::connection);
        set(all, self.scopes.as_ref().map(Spanned::get_ref), Safeguards::scopes)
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
            if let Some(scopes) = table.scopes.as_ref().filter(|_| !has_connections) {
                return Err(self.source.error(scopes.span(), "`scopes` needs a `connection`"));
            }
        }
        self.check_renames()
    }

    fn check_renames(&self) -> Result<(), Error> {
        let mut taken = BTreeSet::new();
        for (key, table) in &self.keys.tools {
            let Some(name) = &table.name else { continue };
            let server = key.get_ref().split('.').next();
            let cause = if key.get_ref().contains('*') {
                "`name` is for one tool, so its table's key cannot hold `*`".to_owned()
            } else if name.get_ref().is_empty() {
                "this cannot be empty".to_owned()
            } else if let Some(flaw) = tool_name_flaw(None, name.get_ref()) {
                flaw
            } else if !taken.insert((server, name.get_ref())) {
                "another tool of this server is given the same `name`".to_owned()
            } else {
                continue;
            };
            return Err(self.source.error(name.span(), cause));
        }
        Ok(())
    }

    /// All that the file tells the guard of one server's tools.
    pub(crate) fn settings(&self, server: &str, default_timeout: Option<Duration>) -> Settings {
        let mut settings = Settings { actions: self.mapped_actions(server), ..Settings::default() };
        for (tools, table) in self.tables(server) {
            settings.safeguards.push((tools.to_owned(), table.safeguards()));
            if let Some(argument) = table.resource.clone() {
                let find = move |args: &Object| as_resource(args.get(&argument)?);
                settings.resources.push((tools.to_owned(), Arc::new(find)));
            }
        }
        let fallback = default_timeout.map(|limit| ("*".into(), Safeguards::new().timeout(limit)));
        settings.safeguards.extend(fallback);
        settings
    }

    pub(crate) fn actions(&self, server: &str) -> Actions {
        Actions::new(server, self.mapped_actions(server))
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

    fn mapped_actions(&self, server: &str) -> Vec<(String, String)> {
        let tables = self.tables(server).into_iter();
        tables
            .filter_map(|(tools, table)| Some((tools.to_owned(), table.action.clone()?)))
            .collect()
    }

    fn tables(&self, server: &str) -> Vec<(&str, &Table)> {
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

/// Anything but a string or a whole number leaves `resource` unknown.
fn as_resource(argument: &Value) -> Option<String> {
    match argument {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) if !number.is_f64() => Some(number.to_string()),
        _ => None,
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
