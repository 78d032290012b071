//! What a report says, in no particular format.

use std::cmp::Reverse;

use policy_eval::Verdict;
use policy_guard::{ActionSummary, ArgumentSummary, Inventory, RuleSummary};

use super::notices::Notice;
use super::table::Kind::{Code, Number, Words};
use super::table::{Table, name};
use super::words::{count, number, percent, period, spread, usage};

pub(super) const VERDICTS: [Verdict; 3] = [Verdict::Allow, Verdict::Ask, Verdict::Deny];

/// Users' text stands only in [`Action::name`] and in columns of code.
pub(crate) struct View {
    pub(super) summary: String,
    pub(super) notices: Vec<Notice>,
    pub(super) shadows: [Section; 2],
    /// A row for each of `actions`.
    pub(super) overview: Table,
    /// The busiest first.
    pub(super) actions: Vec<Action>,
    pub(super) unused: [Section; 2],
}

pub(super) struct Action {
    pub(super) name: String,
    pub(super) calls: u64,
    pub(super) read_only: bool,
    /// In the order of [`VERDICTS`]; `None` if there never was a policy to give them.
    pub(super) verdicts: Option<[u64; 3]>,
    pub(super) facts: Vec<String>,
    rules: Table,
    arguments: Table,
}

pub(super) struct Section {
    pub(super) title: &'static str,
    pub(super) table: Table,
}

impl View {
    pub(crate) fn new(inventory: &Inventory) -> Self {
        Self::showing(inventory, true)
    }

    /// For readers who may not see the calls' arguments. A range is made of real ones.
    pub(crate) fn without_numbers(inventory: &Inventory) -> Self {
        Self::showing(inventory, false)
    }

    fn showing(inventory: &Inventory, numbers: bool) -> Self {
        let mut busiest: Vec<_> = inventory.actions().iter().collect();
        busiest.sort_by_key(|action| Reverse(action.calls()));
        let actions: Vec<_> = busiest
            .iter()
            .map(|action| Action::new(action, inventory.policy_given(), numbers))
            .collect();
        Self {
            summary: summary(inventory),
            notices: Notice::all(inventory, numbers),
            shadows: super::shadow::sections(inventory),
            overview: overview(actions.iter().zip(busiest)),
            actions,
            unused: [never_called(inventory), never_fired(inventory)],
        }
    }
}

impl Action {
    fn new(action: &ActionSummary, has_policy: bool, numbers: bool) -> Self {
        let caveats = [
            (action.name_shortened(), "The name was cut: this is the start of a longer one."),
            (action.arguments_cut(), "Some arguments were cut: too many, or too deep."),
        ];
        let caveats = caveats.into_iter().filter(|(holds, _)| *holds).map(|(_, it)| it.to_owned());
        Self {
            name: name(action.action()),
            calls: action.calls(),
            read_only: action.read_only(),
            verdicts: has_policy.then(|| VERDICTS.map(|verdict| action.verdicts(verdict))),
            facts: [usage(action)].into_iter().chain(caveats).collect(),
            rules: deciding_rules(action.rules()),
            arguments: arguments(action, numbers),
        }
    }

    pub(super) fn access(&self) -> &'static str {
        if self.read_only { "read-only" } else { "may write" }
    }

    /// The tables that have rows.
    pub(super) fn tables(&self) -> impl Iterator<Item = &Table> {
        [&self.rules, &self.arguments].into_iter().filter(|table| !table.is_empty())
    }
}

fn summary(inventory: &Inventory) -> String {
    let actions = inventory.actions();
    let first = actions.iter().map(ActionSummary::first_seen).min();
    let last = actions.iter().map(ActionSummary::last_seen).max();
    let Some((first, last)) = first.zip(last) else {
        return "No call has been recorded yet.".to_owned();
    };
    let calls = count(inventory.calls(), "call");
    let more = if inventory.cut().calls() > 0 { "more than " } else { "" };
    let actions = count(actions.len() as u64, "action");
    format!("{calls} of {more}{actions}, {}.", period(first, last))
}

fn overview<'a>(actions: impl Iterator<Item = (&'a Action, &'a ActionSummary)>) -> Table {
    let columns = [
        ("Action", Code),
        ("Access", Words),
        ("Calls", Number),
        ("Allow", Number),
        ("Ask", Number),
        ("Deny", Number),
        ("No verdict", Number),
        ("Failed", Number),
        ("Users", Number),
    ];
    let rows = actions.map(|(action, summary)| {
        let [allow, ask, deny] = action.verdicts.map(|it| it.map(number)).unwrap_or_default();
        let [calls, failed, users] =
            [summary.calls(), summary.failures(), summary.users()].map(number);
        let undecided =
            Some(summary.undecided()).filter(|it| *it > 0).map(number).unwrap_or_default();
        [
            action.name.clone(),
            action.access().to_owned(),
            calls,
            allow,
            ask,
            deny,
            undecided,
            failed,
            users,
        ]
    });
    Table::new(columns, rows)
}

fn deciding_rules(rules: &[RuleSummary]) -> Table {
    let rows = rules.iter().map(|rule| [rule.text().to_owned(), place(rule), number(rule.calls())]);
    Table::new([("Decided by", Code), ("Where", Code), ("Calls", Number)], rows)
}

fn arguments(action: &ActionSummary, numbers: bool) -> Table {
    let columns = [
        ("Argument", Code),
        ("Types", Words),
        ("Present", Number),
        ("Distinct", Number),
        ("Size", Words),
        ("Numbers", Words),
    ];
    let row = |argument: &ArgumentSummary| {
        [
            argument.path().to_owned(),
            argument.types().join(", "),
            percent(argument.present(), action.calls().saturating_sub(action.undecided())),
            argument.distinct().map(number).unwrap_or_default(),
            argument.size().map(spread).unwrap_or_default(),
            argument.numbers().filter(|_| numbers).map(spread).unwrap_or_default(),
        ]
    };
    Table::new(columns, action.arguments().iter().map(row))
}

fn never_called(inventory: &Inventory) -> Section {
    let rows = inventory.never_called().iter().map(|action| [name(action)]);
    Section { title: "Tools listed but never called", table: Table::new([("Action", Code)], rows) }
}

fn never_fired(inventory: &Inventory) -> Section {
    let rows = inventory.never_fired().iter().map(|rule| [rule.text().to_owned(), place(rule)]);
    let table = Table::new([("Rule", Code), ("Where", Code)], rows);
    Section { title: "Rules that never fired", table }
}

fn place(rule: &RuleSummary) -> String {
    format!("{}:{}", rule.file(), rule.line())
}
