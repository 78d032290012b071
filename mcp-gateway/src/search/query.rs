//! Turns a request into the terms to look for.

use super::{
    MAX_QUERY_CHARS, View,
    english::{self, Intent},
    words,
};

/// Bounds the work for one query.
const MAX_TERMS: usize = 48;

pub(super) struct Term {
    /// The word of the query that it comes from.
    pub(super) typed: String,
    pub(super) stem: String,
    pub(super) synonyms: Vec<&'static String>,
    pub(super) intent: Option<Intent>,
    pub(super) is_plural: bool,
    /// It breaks ties, but cannot make a tool fit, and is not missed if no tool has it.
    pub(super) is_minor: bool,
    pub(super) is_corrected: bool,
}

impl Term {
    /// Whether it says what is to be acted on.
    pub(super) fn is_subject(&self) -> bool {
        !self.is_minor && self.intent.is_none()
    }
}

pub(super) fn terms(view: &View<'_>, query: &str) -> Vec<Term> {
    let query = words::clip(query, MAX_QUERY_CHARS);
    let mut terms = Terms { view, all: Vec::new() };
    let (mut previous, mut file) = ("", None);
    for token in query.split_whitespace() {
        let token = token.trim_matches(|c: char| !c.is_alphanumeric());
        terms.add_token(previous, token);
        file = file.or(Some(token).filter(|token| is_file_name(token)));
        previous = token;
    }
    if let Some(file) = file {
        let has_subject = terms.all.iter().any(Term::is_subject);
        terms.push(&file.to_lowercase(), "file", has_subject, false);
    }
    if terms.all.iter().all(|term| term.is_minor) {
        // There is nothing else to go by.
        terms.all.iter_mut().for_each(|term| term.is_minor = false);
        if terms.all.is_empty() {
            words::of_prose(query).for_each(|word| terms.push(&word, &word, false, false));
        }
    }
    // In "reply to a comment", one mention of comments must not answer for both words.
    let stems: Vec<_> = terms.all.iter().map(|term| term.stem.clone()).collect();
    terms.all.iter_mut().for_each(|term| term.synonyms.retain(|other| !stems.contains(other)));
    terms.all
}

struct Terms<'v> {
    view: &'v View<'v>,
    all: Vec<Term>,
}

impl Terms<'_> {
    fn add_token(&mut self, previous: &str, token: &str) {
        let word = token.to_lowercase();
        let follows_verb = self
            .all
            .last()
            .is_some_and(|term| term.intent.is_some() && term.typed.eq_ignore_ascii_case(previous));
        // "Show me" is not about the user.
        if english::introduces_value(token) || (word == "me" && follows_verb) {
            return;
        }
        if previous.eq_ignore_ascii_case("not") {
            let opposite = format!("un{word}");
            if self.view.has(&words::stem(&opposite)) {
                return self.push(&format!("not {word}"), &opposite, false, false);
            }
        }
        let is_capitalised =
            token.starts_with(char::is_uppercase) && token.chars().skip(1).all(char::is_lowercase);
        let is_value = english::introduces_value(previous)
            || token.contains(|c: char| c.is_ascii_digit() || matches!(c, '/' | '@' | '.'))
            || (is_capitalised && !previous.is_empty() && !self.knows(&word));
        words::runs(token).for_each(|run| self.add_run(run, is_value));
        self.add_compound(previous, token);
    }

    /// `JavaScript` stays one word if a tool has it so.
    fn add_run(&mut self, run: &str, is_value: bool) {
        let whole = run.to_lowercase();
        if !run.chars().skip(1).any(char::is_uppercase) || self.knows(&whole) {
            self.add_word(&whole, is_value);
        } else {
            words::of_name(run).iter().for_each(|word| self.add_word(word, is_value));
        }
    }

    fn add_word(&mut self, word: &str, is_value: bool) {
        let is_number = word.chars().all(char::is_numeric);
        if is_number || english::is_stop_word(word) || self.all.len() >= MAX_TERMS {
            return;
        }
        let is_minor = is_value || english::is_minor(word);
        let meant = (!is_minor && !self.knows(word))
            .then(|| self.view.index.spellings.correct(word, self.view))
            .flatten();
        self.push(word, meant.unwrap_or(word), is_minor, meant.is_some());
    }

    /// "check out" may be `checkout`.
    fn add_compound(&mut self, first: &str, second: &str) {
        if first.len() > 1 && second.len() > 1 {
            let joined = format!("{first}{second}").to_lowercase();
            let stem = words::stem(&joined);
            // Not where the second word passes for an ending, as in "list ed".
            if stem.len() > first.len() + 1 && self.view.has(&stem) {
                self.push(&format!("{first} {second}").to_lowercase(), &joined, false, false);
            }
        }
    }

    fn knows(&self, word: &str) -> bool {
        english::spelt_out(word).any(|long| {
            let stem = words::stem(long);
            long != word || english::meaning(&stem).is_some() || self.view.has(&stem)
        })
    }

    fn push(&mut self, typed: &str, word: &str, is_minor: bool, is_corrected: bool) {
        for stem in english::spelt_out(word).map(words::stem) {
            if let Some(same) = self.all.iter_mut().find(|term| term.stem == stem) {
                same.is_minor &= is_minor;
            } else if self.all.len() < MAX_TERMS {
                let meaning = english::meaning(&stem);
                self.all.push(Term {
                    typed: typed.to_owned(),
                    stem,
                    synonyms: meaning.iter().flat_map(|it| &it.synonyms).collect(),
                    intent: meaning.and_then(|it| it.intent),
                    is_plural: words::is_plural(word),
                    is_minor,
                    is_corrected,
                });
            }
        }
    }
}

fn is_file_name(token: &str) -> bool {
    let is_extension =
        |it: &str| (2..=4).contains(&it.len()) && it.chars().all(|c| c.is_ascii_lowercase());
    !token.contains(['@', ':']) && token.rsplit_once('.').is_some_and(|(_, end)| is_extension(end))
}
