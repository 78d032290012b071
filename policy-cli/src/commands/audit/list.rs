//! `gavel audit list`.

use std::io::Write;
use std::time::SystemTime;

use policy_guard::{AuditEntry, AuditLog, AuditQuery};

use crate::commands::Status;
use crate::error::Error;
use crate::output::{Format, Output};
use crate::report::{Kind, Table, name, write_table};

const STATUSES: [&str; 21] = [
    "cleared",
    "continued",
    "prompted",
    "denied",
    "pending",
    "rejected",
    "limited",
    "invalid",
    "requested",
    "answered",
    "approved",
    "expired",
    "withdrawn",
    "granted",
    "revoked",
    "ended",
    "ok",
    "error",
    "input_required",
    "not_run",
    "unknown",
];

#[derive(clap::Args)]
pub(super) struct Args {
    /// Only this user's
    #[arg(long)]
    user: Option<String>,
    /// Only this tenant's
    #[arg(long)]
    tenant: Option<String>,
    /// Only those about this very action
    #[arg(long, value_parser = parse_action)]
    action: Option<String>,
    /// Only those with this status
    #[arg(long, value_parser = STATUSES)]
    status: Option<String>,
    /// Only those from this time on: in UTC, or so long ago, such as 2h
    #[arg(long, value_name = "TIME", value_parser = AuditQuery::parse_time)]
    since: Option<SystemTime>,
    /// Only those from before this time
    #[arg(long, value_name = "TIME", value_parser = AuditQuery::parse_time)]
    until: Option<SystemTime>,
    /// The next page: those that follow the entry with this number
    #[arg(long, value_name = "SEQ")]
    before: Option<u64>,
    /// How many to print at most
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    limit: u32,
    /// How to print them; json is JSON Lines, as in an export
    #[arg(long, default_value = "text")]
    format: Format,
}

fn parse_action(text: &str) -> Result<String, &'static str> {
    if text.ends_with('*') {
        Err("an action is matched exactly, with no `*`")
    } else {
        Ok(text.into())
    }
}

pub(super) fn run(args: &Args, log: &AuditLog, out: &mut Output) -> Result<Status, Error> {
    let mut query = AuditQuery::new().limit(args.limit + 1);
    query = args.user.iter().fold(query, AuditQuery::user);
    query = args.tenant.iter().fold(query, AuditQuery::tenant);
    query = args.action.iter().fold(query, AuditQuery::action);
    query = args.status.iter().fold(query, AuditQuery::status);
    query = args.since.into_iter().fold(query, AuditQuery::since);
    query = args.until.into_iter().fold(query, AuditQuery::until);
    query = args.before.into_iter().fold(query, AuditQuery::before);
    let mut entries = log.list(&query)?;
    let has_more = entries.len() > args.limit as usize;
    entries.truncate(args.limit as usize);
    match (args.format, entries.last()) {
        (Format::Json, _) => entries.iter().try_for_each(|it| writeln!(out, "{}", it.line))?,
        (Format::Text, None) => writeln!(out, "No entry matches.")?,
        (Format::Text, Some(last)) => {
            write_table(&table(&entries), out)?;
            if has_more {
                writeln!(out, "For older ones, add --before {}.", last.seq)?;
            }
        }
    }
    Ok(Status::Success)
}

fn table(entries: &[AuditEntry]) -> Table {
    let columns = [
        ("seq", Kind::Number),
        ("time", Kind::Words),
        ("event", Kind::Words),
        ("status", Kind::Words),
        ("action", Kind::Code),
        ("user", Kind::Code),
        ("tenant", Kind::Code),
        ("cause", Kind::Words),
        ("rule", Kind::Code),
        ("in doubt", Kind::Code),
        ("grant", Kind::Code),
    ];
    let shown = |text: &Option<String>| text.as_deref().map(name).unwrap_or_default();
    let row = |entry: &AuditEntry| {
        [
            entry.seq.to_string(),
            humantime::format_rfc3339_seconds(entry.time).to_string(),
            entry.event.clone(),
            shown(&entry.status),
            shown(&entry.action),
            shown(&entry.user),
            shown(&entry.tenant),
            shown(&entry.cause),
            entry.rule.iter().map(|rule| format!("{}:{}", rule.file, rule.line)).collect(),
            entry.doubts.join(", "),
            entry.grant.iter().flat_map(|id| id.chars().take(8)).collect(),
        ]
    };
    Table::new(columns, entries.iter().map(row))
}
