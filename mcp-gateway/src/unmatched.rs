//! Rules that are written for a server, but match nothing that it offers.

use policy_eval::{Policy, pattern_matches};
use rmcp::model::Tool;

/// Actions that every server has besides its tools.
const METHODS: [&str; 2] = ["resources/read", "prompts/get"];

/// A misspelt `deny` stops nothing, so each pattern is checked on its own.
pub(crate) fn warn_of_unmatched(policy: &Policy, server: &str, tools: &[Tool]) {
    let prefix = format!("{server}.");
    let names = tools.iter().map(|tool| &*tool.name).chain(METHODS);
    let actions: Vec<_> = names.map(|name| format!("{prefix}{name}")).collect();
    for rule in policy.rules() {
        for pattern in rule.patterns().filter(|pattern| pattern.starts_with(&prefix)) {
            if !actions.iter().any(|action| pattern_matches(pattern, action)) {
                let (file, line) = (rule.file(), rule.line());
                tracing::warn!("{file}:{line}: `{pattern}` matches no tool that the server lists");
            }
        }
    }
}
