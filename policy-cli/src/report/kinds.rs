//! Kinds of value, and the steps of shell lines, in words.

use std::cmp::Reverse;

use policy_eval::kinds::Kinds;
use policy_guard::{ActionSummary, Steps, Tally};

use super::table::Kind::{Code, Number, Words};
use super::table::Table;
use super::words::number;

/// Such as `12 inside cwd, 1 secret`. It is empty if no value had a kind.
pub(crate) fn describe(tally: &Tally) -> String {
    if tally.count(|kinds| kinds != Kinds::NONE) == 0 {
        return String::new();
    }
    let mut counts = Vec::from_iter(tally.by_name());
    counts.sort_by_key(|(_, values)| Reverse(*values));
    let told = counts.into_iter().map(|(name, values)| {
        let words = match name {
            "in_cwd" => "inside cwd",
            "in_home" => "elsewhere in home",
            "outside" => "outside cwd and home",
            "no_cwd" => "path without cwd",
            "unclear" => "unclear path",
            "url" => "URL",
            "mail" => "mail address",
            name => name,
        };
        format!("{} {words}", number(values))
    });
    Vec::from_iter(told).join(", ")
}

/// Whether it had a path that could not be placed, for lack of `cwd`.
pub(crate) fn lacks_cwd(action: &ActionSummary) -> bool {
    let steps = action.steps();
    let tallies = action.arguments().iter().map(|it| it.kinds());
    tallies.chain([&steps.reads, &steps.writes]).any(|it| it.count(|it| it.has(Kinds::NO_CWD)) > 0)
}

pub(super) fn steps(steps: &Steps) -> Table {
    let mut programs = Vec::from_iter(&steps.programs);
    programs.sort_by_key(|(_, runs)| Reverse(**runs));
    let none = String::new;
    let runs = programs.into_iter().map(|(name, &runs)| ("Runs", name.clone(), runs, none()));
    let of = |step, tally: &Tally| (step, none(), tally.total(), describe(tally));
    let others = [
        ("Runs another program", none(), steps.other_programs, none()),
        of("Reads", &steps.reads),
        of("Writes", &steps.writes),
        of("Fetches", &steps.fetches),
        ("Sets a variable", none(), steps.variables, none()),
    ];
    let rows = runs.chain(others).filter(|(_, _, times, _)| *times > 0);
    let rows = rows.map(|(step, name, times, kinds)| [step.to_owned(), name, number(times), kinds]);
    Table::new([("Step", Words), ("Program", Code), ("Times", Number), ("Kinds", Words)], rows)
}
