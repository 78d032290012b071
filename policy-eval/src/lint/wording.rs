//! Names and values as messages show them.

use policy_lang::tree::Literal;

const MOST_LISTED: usize = 6;
const LONGEST_SHOWN: usize = 80;

/// Pairs of characters that one lint may compare to find what names were meant to be.
const SPELLING_BUDGET: usize = 30_000_000;

/// Enough of a text to know it by.
pub(super) fn short(text: &str) -> String {
    match text.char_indices().nth(LONGEST_SHOWN).and_then(|(end, _)| text.get(..end)) {
        Some(start) => format!("{start}…"),
        None => text.to_owned(),
    }
}

pub(super) fn code(text: &str) -> String {
    format!("`{}`", short(text))
}

pub(super) fn literal(value: &Literal) -> String {
    match value {
        Literal::String(text) => policy_lang::quote(&short(text)),
        Literal::Number(number) => number.to_string(),
        Literal::Bool(value) => value.to_string(),
    }
}

/// "a, b and c", or the first few and a count of the rest.
pub(super) fn list(items: impl ExactSizeIterator<Item = String>, joint: &str) -> String {
    let unlisted = items.len().saturating_sub(MOST_LISTED);
    let mut listed: Vec<String> = items.take(MOST_LISTED).collect();
    let last = if unlisted > 0 { Some(format!("{unlisted} more")) } else { listed.pop() };
    let last = last.unwrap_or_default();
    if listed.is_empty() { last } else { format!("{} {joint} {last}", listed.join(", ")) }
}

/// Finds the nearest real name, for as long as its budget lasts.
pub(super) struct Speller {
    budget: usize,
}

impl Speller {
    pub(super) fn new() -> Self {
        Self { budget: SPELLING_BUDGET }
    }

    /// A slip of the keyboard comes first, then a name that holds the other, then any.
    pub(super) fn nearest<'n>(
        &mut self,
        word: &str,
        names: impl IntoIterator<Item = &'n str>,
    ) -> Option<&'n str> {
        let word = word.to_lowercase();
        let mut ranked = Vec::new();
        for name in names {
            self.budget = self.budget.checked_sub((word.len() + 8) * (name.len() + 8))?;
            let lower = name.to_lowercase();
            let distance = strsim::osa_distance(&word, &lower);
            let is_slip = distance <= 2 && distance * 3 <= word.len();
            let overlaps = lower.contains(&word) || word.contains(&lower);
            ranked.push((!is_slip, !overlaps, distance, name));
        }
        ranked.into_iter().min().map(|(.., name)| name)
    }
}
