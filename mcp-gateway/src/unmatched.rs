//! Rules that are written for a server, but match nothing that it offers.

use policy_eval::pattern_matches;
use rmcp::model::Tool;

use crate::Enforced;

/// Actions that every server has besides its tools.
const METHODS: [&str; 2] = ["resources/read", "prompts/get"];

/// A misspelt `deny` stops nothing, so each pattern is checked on its own.
pub(crate) fn warn_of_unmatched(enforced: &Enforced, server: &str, tools: &[Tool]) {
    let prefix = format!("{server}.");
    let own = |name: &str| format!("{prefix}{name}");
    let action = |tool: &Tool| {
        let mapped = enforced.actions.iter().find(|(tools, _)| pattern_matches(tools, &tool.name));
        mapped.map_or_else(|| own(&tool.name), |(_, action)| action.clone())
    };
    let actions: Vec<_> = tools.iter().map(action).chain(METHODS.map(own)).collect();
    for rule in enforced.policy.rules() {
        for pattern in rule.patterns().filter(|pattern| pattern.starts_with(&prefix)) {
            if !actions.iter().any(|action| pattern_matches(pattern, action)) {
                let (file, line) = (rule.file(), rule.line());
                tracing::warn!("{file}:{line}: `{pattern}` matches no tool that the server lists");
            }
        }
    }
}
