//! Names and values as messages show them.

use policy_lang::tree::Literal;

const MOST_LISTED: usize = 6;
const LONGEST_SHOWN: usize = 80;

/// Pairs of characters that one lint may compare to find what names were meant to be.
const SPELLING_BUDGET: usize = 30_000_000;

/// Enough of a text to know it by.
pub(crate) fn short(text: &str) -> String {
    match text.char_indices().nth(LONGEST_SHOWN).and_then(|(end, _)| text.get(..end)) {
        Some(start) => format!("{start}…"),
        None => text.to_owned(),
    }
}

pub(crate) fn code(text: &str) -> String {
    format!("`{}`", short(text))
}

pub(crate) fn literal(value: &Literal) -> String {
    match value {
        Literal::String(text) => policy_lang::quote(&short(text)),
        Literal::Number(number) => number.to_string(),
        Literal::Bool(value) => value.to_string(),
    }
}

/// A call as `gavel eval` takes it, without what a catalog supplies.
pub(crate) fn request(call: &serde_json::Value) -> String {
    fn words(name: String, value: &serde_json::Value, into: &mut Vec<String>) {
        match value.as_object().filter(|fields| !fields.is_empty()) {
            Some(fields) => {
                fields.iter().for_each(|(key, it)| words(format!("{name}.{key}"), it, into))
            }
            None if name == "args" => {}
            None => into.push(format!("{name}={}", short(&value.to_string()))),
        }
    }
    let mut all = Vec::from_iter(call.get("action").and_then(|it| it.as_str()).map(short));
    let fields = call.as_object().into_iter().flatten();
    for (key, value) in fields.filter(|(key, _)| !matches!(key.as_str(), "action" | "tool")) {
        words(key.clone(), value, &mut all);
    }
    all.truncate(2 * MOST_LISTED);
    format!("`{}`", all.join(" "))
}

/// "a, b and c", or the first few and a count of the rest.
pub(crate) fn list(items: impl ExactSizeIterator<Item = String>, joint: &str) -> String {
    let unlisted = items.len().saturating_sub(MOST_LISTED);
    let mut listed: Vec<String> = items.take(MOST_LISTED).collect();
    let last = if unlisted > 0 { Some(format!("{unlisted} more")) } else { listed.pop() };
    let last = last.unwrap_or_default();
    if listed.is_empty() { last } else { format!("{} {joint} {last}", listed.join(", ")) }
}

/// Finds the nearest real name, for as long as its budget lasts.
pub(crate) struct Speller {
    budget: usize,
}

impl Speller {
    pub(crate) fn new() -> Self {
        Self { budget: SPELLING_BUDGET }
    }

    /// A slip of the keyboard comes first, then a name that holds the other, then any.
    pub(crate) fn nearest<'n>(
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
