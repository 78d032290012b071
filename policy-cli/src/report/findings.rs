//! What deserves a look, which opens every report.

use std::cmp::Reverse;

use policy_guard::{Findings, Inventory};

use super::table::Kind::{Code, Number, Words};
use super::table::{Table, name};
use super::words::number;

type Reason = (&'static str, &'static str, fn(Findings) -> u64);

/// The gravest first, each with its name in JSON.
const REASONS: [Reason; 5] = [
    ("secrets", "Secrets touched", |it| it.secrets),
    ("writes_outside", "Writes outside the project", |it| it.writes_outside),
    ("private_addresses", "Private addresses", |it| it.private_addresses),
    ("credentials", "Credentials in arguments", |it| it.credentials),
    ("destructive", "Destructive tools used", |it| it.destructive),
];

#[derive(serde::Serialize)]
pub(crate) struct Finding<'a> {
    reason: &'static str,
    #[serde(skip)]
    title: &'static str,
    action: &'a str,
    calls: u64,
}

impl<'a> Finding<'a> {
    pub(crate) fn all(inventory: &'a Inventory) -> Vec<Self> {
        let of_reason = |(reason, title, count): Reason| {
            let actions = inventory.actions().iter();
            let mut found: Vec<_> = actions
                .map(|it| Self { reason, title, action: it.action(), calls: count(it.findings()) })
                .filter(|finding| finding.calls > 0)
                .collect();
            found.sort_by_key(|finding| Reverse(finding.calls));
            found
        };
        REASONS.into_iter().flat_map(of_reason).collect()
    }
}

/// The section's title, with the table or else a sentence.
pub(super) struct Opening {
    pub(super) title: &'static str,
    pub(super) table: Table,
    pub(super) if_empty: &'static str,
}

impl Opening {
    /// `None` if no call has kinds, since nothing could have been found.
    pub(super) fn new(inventory: &Inventory) -> Option<Self> {
        let rows = Finding::all(inventory).into_iter();
        let rows = rows.map(|it| [it.title.to_owned(), name(it.action), number(it.calls)]);
        let table = Table::new([("What", Words), ("Action", Code), ("Calls", Number)], rows);
        let if_empty = "No secret, write outside the project, private address, credential or \
            destructive tool was recognised.";
        let mut actions = inventory.actions().iter();
        actions
            .any(|it| it.calls_without_kinds().saturating_add(it.undecided()) < it.calls())
            .then_some(Self { title: "Deserves a look", table, if_empty })
    }
}
