//! Other people's text in a message.

use policy_eval::printable;

const MAX_QUOTED_CHARS: usize = 120;

/// Untrusted text as one short, visible line in backticks.
pub(crate) fn quote(text: &str) -> String {
    let mut chars = text.chars();
    let head: String = chars.by_ref().take(MAX_QUOTED_CHARS).collect();
    let cut = if chars.next().is_some() { "…" } else { "" };
    format!("`{}{cut}`", printable(&head))
}
