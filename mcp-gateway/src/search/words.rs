//! Cuts text into words, in the same way for tools and for queries.

use rust_stemmers::{Algorithm, Stemmer};

/// A longer run of letters is an identifier or a blob.
const MAX_WORD_BYTES: usize = 48;

/// Runs of letters and digits, as they are written.
pub(super) fn runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty())
}

/// The words of prose, in lower case. `JavaScript` is one word.
pub(super) fn of_prose(text: &str) -> impl Iterator<Item = String> {
    runs(text).filter(|run| run.len() <= MAX_WORD_BYTES).map(str::to_lowercase)
}

/// The words of a name, in lower case. `getHTTPStatus` is three.
pub(super) fn of_name(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let (mut letters, mut last) = (name.chars().peekable(), ' ');
    while let Some(letter) = letters.next() {
        // The `s` of `listPRs` starts no word.
        let starts_word = letters.peek().is_some_and(|next| next.is_lowercase() && *next != 's');
        if letter.is_uppercase() && (!last.is_uppercase() || starts_word) {
            spaced.push(' ');
        }
        spaced.push(letter);
        last = letter;
    }
    of_prose(&spaced).collect()
}

pub(super) fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(word).into_owned()
}

pub(super) fn is_plural(word: &str) -> bool {
    word.strip_suffix('s').is_some_and(|rest| !rest.ends_with(['s', 'u', 'i']))
}

/// The first `most` characters.
pub(super) fn clip(text: &str, most: usize) -> &str {
    text.char_indices().nth(most).and_then(|(end, _)| text.get(..end)).unwrap_or(text)
}
