//! What `gavel diff` says to people. The words are chosen here, and each format lays them out.

mod markdown;
mod text;

use policy_eval::tooling::{Change, ChangeKind, Diff};
use policy_eval::{Decision, printable};

use super::cite_rule;
use crate::words::count;
pub(crate) use markdown::write_markdown;
pub(crate) use text::write_text;

const UNDECIDED: &str = "The analysis could not settle all that these statements change.";

/// Marks users' text as such, once it is printable.
type Quote = fn(&str) -> String;

fn headline(diff: &Diff<'_>) -> &'static str {
    match diff.widens {
        Some(true) => "Access widens",
        None => "Access may widen: the analysis could not rule it out",
        Some(false) if !diff.changes.is_empty() => "Access only narrows",
        Some(false) if !diff.undecided.is_empty() => "Access does not widen",
        Some(false) => "Access does not change",
    }
}

fn totals(diff: &Diff<'_>) -> String {
    let widenings = diff.changes.iter().filter(|change| change.widens).count();
    let totals = [
        (widenings, "widening"),
        (diff.changes.len() - widenings, "narrowing"),
        (diff.undecided.len(), "undecided statement"),
    ];
    totals.map(|(total, noun)| count(total as u64, noun)).join(", ")
}

fn title(change: &Change<'_>, quote: Quote) -> String {
    let channel = |name| quote(&printable(name));
    let what = match (change.kind, change.widens) {
        (ChangeKind::Verdict, _) => format!("{} → {}", change.old.verdict(), change.new.verdict()),
        (ChangeKind::Channel(name), true) => format!("channel {} need not approve", channel(name)),
        (ChangeKind::Channel(name), false) => format!("channel {} must approve", channel(name)),
        (ChangeKind::Limit(_), true) => "a limit is loosened or removed".to_owned(),
        (ChangeKind::Limit(_), false) => "a limit is tightened or added".to_owned(),
    };
    format!("{}: {what}", quote(&printable(change.actions)))
}

/// The example and the statements that bear on it, each after its label.
fn details(change: &Change<'_>, quote: Quote) -> Vec<(&'static str, String)> {
    let decided = |decision: &Decision<'_>| {
        let unsure = if decision.is_unsure() { " (unsure)" } else { "" };
        match decision.rule() {
            Some(rule) => format!("{}{unsure} by {}", decision.verdict(), quote(&cite_rule(rule))),
            None => format!("{}, as no rule grants it", decision.verdict()),
        }
    };
    let mut details = vec![
        ("example", quote(&printable(&change.request.to_string()))),
        ("before", decided(&change.old)),
        ("after", decided(&change.new)),
    ];
    if let ChangeKind::Limit(limit) = change.kind {
        let label = if change.widens { "old limit" } else { "new limit" };
        details.push((label, quote(&cite_rule(limit))));
    }
    details
}
