//! Where a shadow policy would have decided otherwise.

use policy_guard::{DifferenceSummary, Inventory, ShadowSummary, VerdictSummary};

use super::table::Kind::{Code, Number, Words};
use super::table::{Table, name};
use super::view::Section;
use super::words::number;

pub(super) fn sections(inventory: &Inventory) -> [Section; 2] {
    let all = inventory.shadows();
    [
        Section { title: "Shadow policies", table: totals(all) },
        Section { title: "Where a shadow differs", table: differences(all) },
    ]
}

fn totals(all: &[ShadowSummary]) -> Table {
    let columns = [
        ("Shadow", Code),
        ("Beside", Code),
        ("Calls compared", Number),
        ("Wider", Number),
        ("Stricter", Number),
        ("Not listed", Number),
        ("Calls missed", Number),
        ("Does not load", Code),
    ];
    let row = |it: &ShadowSummary| {
        let calls = |widens| {
            let some = it.differences.iter().filter(|it| it.widens == widens);
            number(some.fold(0, |sum, it| it.calls.saturating_add(sum)))
        };
        let [cut, missed] =
            [it.cut, it.missed].map(|it| if it > 0 { number(it) } else { String::new() });
        let (shadow, beside, fault) = (it.shadow.clone(), it.beside.clone(), it.fault.clone());
        [
            shadow,
            beside,
            number(it.calls),
            calls(true),
            calls(false),
            cut,
            missed,
            fault.unwrap_or_default(),
        ]
    };
    Table::new(columns, all.iter().map(row))
}

fn differences(all: &[ShadowSummary]) -> Table {
    let mut rows: Vec<_> = all.iter().flat_map(|it| &it.differences).collect();
    rows.sort_by_key(|it| !it.widens);
    let columns = [
        ("Change", Words),
        ("Action", Code),
        ("Calls", Number),
        ("Now", Code),
        ("Shadow", Code),
        ("Rule now", Code),
        ("Shadow's rule", Code),
    ];
    let row = |it: &DifferenceSummary| {
        let change = if it.widens { "wider" } else { "stricter" };
        let [(now, rule_now), (then, rule_then)] = [&it.in_force, &it.shadow].map(said);
        [change.to_owned(), name(&it.action), number(it.calls), now, then, rule_now, rule_then]
    };
    Table::new(columns, rows.into_iter().map(row))
}

fn said(VerdictSummary { verdict, channels, rule, .. }: &VerdictSummary) -> (String, String) {
    let is_plain = channels.iter().all(|it| it == "default");
    let via = if is_plain { String::new() } else { format!(" via {}", channels.join(", ")) };
    let rule = rule.as_ref().map(|it| format!("{}:{}: {}", it.file(), it.line(), it.text()));
    (format!("{verdict}{via}"), rule.unwrap_or_else(|| "default deny".to_owned()))
}
