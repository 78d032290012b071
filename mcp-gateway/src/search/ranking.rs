//! Scores each tool against the terms of a query.

use super::{Entry, Hit, View, english::Intent, query::Term};

/// BM25's `k1`: the frequency at which a word counts half.
const SATURATION: f64 = 1.2;

/// What a synonym, a corrected typo, and a plural for a singular count for.
const SYNONYM: f64 = 0.75;
const CORRECTED: f64 = 0.9;
const OTHER_NUMBER: f64 = 0.7;

/// The shares of a word that no tool has, and of a minor one.
const UNKNOWN: f64 = 0.7;
const MINOR: f64 = 0.4;

/// Added to the counts, which in a small catalog say little of how rare a word is.
const PRIOR_TOOLS: f64 = 10.0;
const PRIOR_HOLDERS: f64 = 2.0;

/// How much of the score depends on the query having all the words of the name.
const NAME_SHARE: f64 = 0.35;

/// What is left of it when one of the query and the tool reads and the other writes.
const CONTRARY: f64 = 0.75;

/// A tool fits only with this much of a decisive word; a passing mention has less.
const MIN_STRENGTH: f64 = 0.2;

/// Nothing is returned unless the best has this score, and then only those close to it.
const MIN_SCORE: f64 = 0.15;
const MIN_SHARE_OF_BEST: f64 = 0.35;

/// One term, and what each tool has of it.
struct Evidence<'t> {
    term: &'t Term,
    /// By position, from 0 to 1.
    strengths: Vec<f64>,
    /// Its share of the query: more for a rare word.
    weight: f64,
}

pub(super) fn rank(view: &View<'_>, terms: &[Term], limit: usize) -> Vec<Hit> {
    let tools = view.visible.iter().filter(|is_visible| **is_visible).count() as f64;
    let evidence: Vec<_> = terms.iter().map(|term| Evidence::gather(view, term, tools)).collect();
    let whole: f64 = evidence.iter().map(|it| it.weight).sum();
    let intent = terms.iter().find_map(|term| term.intent);
    // "Delete the cluster" is not served by whatever deletes.
    let has_subject = terms.iter().any(Term::is_subject);
    let decisive: Vec<_> =
        evidence.iter().filter(|it| !has_subject || it.term.is_subject()).collect();

    let mut scored = Vec::new();
    for (position, entry) in view.index.entries.iter().enumerate() {
        if decisive.iter().any(|it| it.strength(position) >= MIN_STRENGTH) {
            let found: f64 = evidence.iter().map(|it| it.weight * it.strength(position)).sum();
            let named = 1.0 - NAME_SHARE * (1.0 - name_coverage(entry, terms));
            scored.push((found / whole * named * agreement(entry, intent), position));
        }
    }
    scored.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    let Some(&(best, _)) = scored.first().filter(|(best, _)| *best >= MIN_SCORE) else {
        return Vec::new();
    };
    let hit = |(score, position): (f64, usize)| {
        let found = evidence.iter().filter(|it| it.strength(position) > 0.0);
        let mut matched: Vec<_> = found.map(|it| it.term.typed.clone()).collect();
        matched.dedup();
        Hit { position, score: (score * 1_000.0).round() / 1_000.0, matched }
    };
    let close = scored.into_iter().take_while(|(score, _)| *score >= best * MIN_SHARE_OF_BEST);
    close.take(limit).map(hit).collect()
}

impl<'t> Evidence<'t> {
    fn gather(view: &View<'_>, term: &'t Term, tools: f64) -> Self {
        let mut strengths = vec![0.0_f64; view.visible.len()];
        let trust = if term.is_corrected { CORRECTED } else { 1.0 };
        let synonyms = term.synonyms.iter().map(|stem| (*stem, SYNONYM));
        for (stem, likeness) in [(&term.stem, 1.0)].into_iter().chain(synonyms) {
            for (position, frequency) in view.postings(stem) {
                if let Some(strength) = strengths.get_mut(position) {
                    let saturated = frequency / (frequency + SATURATION);
                    *strength = strength.max(trust * likeness * saturated);
                }
            }
        }
        // A passing mention makes a word less common than a name does.
        let holders: f64 = strengths.iter().map(|strength| (2.0 * strength).min(1.0)).sum();
        let rarity = ((tools + PRIOR_TOOLS) / (holders + PRIOR_HOLDERS)).ln();
        let share = match (holders > 0.0, term.is_minor) {
            (false, true) => 0.0,
            (false, false) => UNKNOWN,
            (true, true) => MINOR,
            (true, false) => 1.0,
        };
        Self { term, strengths, weight: share * rarity }
    }

    fn strength(&self, position: usize) -> f64 {
        self.strengths.get(position).copied().unwrap_or_default()
    }
}

/// How much of the tool's name the query has: `add_comment` fits "add a comment" better than
/// `add_comment_reaction` does.
fn name_coverage(entry: &Entry, terms: &[Term]) -> f64 {
    let covered = entry.name_words.iter().map(|word| {
        let likeness = |term: &Term| {
            let number = if term.is_plural == word.is_plural { 1.0 } else { OTHER_NUMBER };
            if term.stem == word.stem {
                number
            } else if term.synonyms.contains(&&word.stem) {
                number * SYNONYM
            } else {
                0.0
            }
        };
        terms.iter().map(likeness).fold(0.0, f64::max)
    });
    covered.sum::<f64>() / entry.name_words.len().max(1) as f64
}

/// Less for a tool that writes when the query asks to read, and the other way round.
fn agreement(entry: &Entry, intent: Option<Intent>) -> f64 {
    let [only_reads, ..] = entry.tool.given_hints;
    match (intent, only_reads) {
        (Some(Intent::Read), Some(false)) | (Some(Intent::Write), Some(true)) => CONTRARY,
        _ => 1.0,
    }
}
