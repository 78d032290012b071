//! Finds text that is shaped like a credential.

use super::LONGEST;

/// Words and names are shorter, so most text is passed over in steps of about this size.
const SHORTEST_TOKEN: usize = 20;

/// How the tokens of well-known services start. `eyJ` is a JWT.
const PREFIXES: [&str; 19] = [
    "AKIA",
    "ASIA",
    "AIza",
    "ghp_",
    "gho_",
    "ghs_",
    "ghu_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "sk-",
    "sk_live_",
    "rk_live_",
    "xoxb-",
    "xoxp-",
    "npm_",
    "pypi-",
    "hf_",
    "eyJ",
];

pub(super) fn is_in(text: &str) -> bool {
    if text.starts_with("-----BEGIN ") {
        return text.lines().next().is_some_and(|line| line.contains("PRIVATE KEY"));
    }
    let bytes = text.as_bytes().get(..LONGEST).unwrap_or(text.as_bytes());
    let is_gap = |byte: &u8| !(byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'));
    let mut start = 0;
    while let Some(window) = bytes.get(start..start + SHORTEST_TOKEN) {
        if let Some(gap) = window.iter().rposition(is_gap) {
            start += gap + 1;
            continue;
        }
        let (before, rest) = bytes.split_at(start);
        let token = rest.split(is_gap).next().unwrap_or_default();
        // A name such as `sk-learn-for-beginners` has the prefix, but is not random.
        let is_random = || token.iter().any(|it| it.is_ascii_digit() || it.is_ascii_uppercase());
        let has_prefix = PREFIXES.iter().any(|prefix| token.starts_with(prefix.as_bytes()));
        if (has_prefix && is_random()) || before.ends_with(b"Bearer ") {
            return true;
        }
        start += token.len();
    }
    false
}
