//! `[tools."SERVER.TOOL"]`: settings for tools, by name or by pattern.

use policy_eval::pattern_matches;
use serde::Deserialize;

use super::Config;
use crate::error::Error;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as [tools.\"git.git_commit\"]")]
pub(super) struct Table {
    action: Option<String>,
}

impl Config {
    pub(super) fn check_tools(&self) -> Result<(), Error> {
        let cause = "a tool is named with its server, as in [tools.\"git.git_commit\"]";
        let bare = self.keys.tools.keys().find(|key| !key.get_ref().contains(['.', '*']));
        bare.map_or(Ok(()), |key| Err(self.source.error(key.span(), cause)))
    }

    /// One server's tools, by name or pattern, with their actions: names, then the file's order.
    pub(crate) fn actions(&self, server: &str) -> Vec<(&str, &str)> {
        let mut tables: Vec<_> = self.keys.tools.iter().collect();
        tables.sort_by_key(|(key, _)| (key.get_ref().contains('*'), key.span().start));
        let mut actions = Vec::new();
        for (key, table) in tables {
            if let Some(action) = table.action.as_deref() {
                actions.extend(tools_of(server, key.get_ref()).map(|tools| (tools, action)));
            }
        }
        actions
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
