//! A rough reading of text that may not parse.

use crate::text::{first_word, is_line_end, is_space, line_length, string_length, tail};

/// Words (with their `$`), strings, comments and single signs.
pub(crate) fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c| is_space(c) || is_line_end(c));
        let length = match rest.chars().next()? {
            '#' => line_length(rest),
            '"' | '\'' => string_length(rest).unwrap_or_else(|| line_length(rest)),
            '$' => 1 + first_word(tail(rest, 1)).len(),
            sign => first_word(rest).len().max(sign.len_utf8()),
        };
        let token;
        (token, rest) = rest.split_at_checked(length)?;
        Some(token)
    })
}

/// The tokens that are no comments.
pub(crate) fn code_tokens(text: &str) -> impl Iterator<Item = &str> {
    tokens(text).filter(|token| !token.starts_with('#'))
}
