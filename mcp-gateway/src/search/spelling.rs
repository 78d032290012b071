//! Finds the word that a mistyped one was meant to be.

use std::{cmp::Reverse, collections::HashMap};

use super::{View, english};

/// A shorter word is one slip away from too many others.
const MIN_LETTERS: usize = 4;
const MIN_LETTERS_FOR_WRONG_ONE: usize = 6;
const MIN_LETTERS_FOR_TWO_SLIPS: usize = 9;

/// Words by their first letter, which is seldom the wrong one, and their length.
pub(super) struct Spellings(HashMap<(char, usize), Vec<Spelling>>);

struct Spelling {
    word: String,
    letters: u32,
    tools: Vec<usize>,
    /// Known whatever tools there are.
    is_common: bool,
}

impl Spellings {
    pub(super) fn new(of_tools: HashMap<String, Vec<usize>>) -> Self {
        let common = english::vocabulary().map(|word| (word.to_owned(), Vec::new()));
        let mut shelves = HashMap::<_, Vec<_>>::new();
        for (word, tools) in of_tools.into_iter().chain(common) {
            let Some(first) = word.chars().next() else { continue };
            let (letters, is_common) = (letters_of(&word), tools.is_empty());
            let shelf = shelves.entry((first, word.chars().count())).or_default();
            shelf.push(Spelling { word, letters, tools, is_common });
        }
        Self(shelves)
    }

    /// The nearest word; of equally near ones, that of the most tools.
    pub(super) fn correct(&self, typed: &str, view: &View<'_>) -> Option<&str> {
        let length = Some(typed.chars().count()).filter(|length| *length >= MIN_LETTERS)?;
        let (first, letters) = (typed.chars().next()?, letters_of(typed));
        let most = if length < MIN_LETTERS_FOR_TWO_SLIPS { 1 } else { 2 };
        let shelves = (length - most..=length + most).filter_map(|it| self.0.get(&(first, it)));
        let near = shelves.flatten().filter_map(|known| {
            let (extra, missing) = (letters & !known.letters, known.letters & !letters);
            let is_far = extra.count_ones().max(missing.count_ones()) as usize > most;
            // A short word with another letter is more often another word: `book`, `bool`.
            if is_far || (extra != 0 && length < MIN_LETTERS_FOR_WRONG_ONE) {
                return None;
            }
            let slips = Some(strsim::osa_distance(typed, &known.word)).filter(|it| *it <= most)?;
            let tools = known.tools.iter().filter(|position| view.shows(**position)).count();
            (tools > 0 || known.is_common).then_some((slips, Reverse(tools), known.word.as_str()))
        });
        near.min().map(|(_, _, word)| word)
    }
}

/// A set of letters, which rules out most words for the cost of two instructions.
fn letters_of(word: &str) -> u32 {
    word.chars().fold(0, |set, letter| set | 1 << (u32::from(letter) % 32))
}
