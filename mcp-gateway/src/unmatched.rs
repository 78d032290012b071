//! Rules that are written for a server, but match nothing that it offers.

use policy_eval::{Policy, pattern_matches};
use rmcp::model::Tool;

/// Actions that every server has besides its tools.
const METHODS: [&str; 2] = ["resources/read", "prompts/get"];

/// What the binding decides a tool as, given the patterns that are `mapped` to other actions.
pub(crate) fn action_of(mapped: &[(String, String)], server: &str, tool: &str) -> String {
    let mapped = mapped.iter().find(|(tools, _)| pattern_matches(tools, tool));
    mapped.map_or_else(|| format!("{server}.{tool}"), |(_, action)| action.clone())
}

/// A misspelt `deny` stops nothing, so each pattern is checked on its own.
pub(crate) fn warn_of_unmatched(
    policy: &Policy,
    mapped: &[(String, String)],
    server: &str,
    tools: &[Tool],
) {
    let prefix = format!("{server}.");
    let own = |name: &str| format!("{prefix}{name}");
    let action = |tool: &Tool| action_of(mapped, server, &tool.name);
    let actions: Vec<_> = tools.iter().map(action).chain(METHODS.map(own)).collect();
    for rule in policy.rules() {
        for pattern in rule.patterns().filter(|pattern| pattern.starts_with(&prefix)) {
            if !actions.iter().any(|action| pattern_matches(pattern, action)) {
                let (file, line) = (rule.file(), rule.line());
                tracing::warn!("{file}:{line}: `{pattern}` matches no tool that the server lists");
            }
        }
    }
}
