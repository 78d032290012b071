//! `gavel limits`: each total against its limit.

use std::io::Write;

use policy_guard::LimitUsage;
use serde_json::{Value, json};

use super::Status;
use crate::error::Error;
use crate::output::{Format, Output};
use crate::render::write_json_line;
use crate::report::{Kind, Table, name, write_table};
use crate::store::ExistingStore;

/// Show each total against its limit, fullest first
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    store: ExistingStore,
    /// How to print them
    #[arg(long, default_value = "text")]
    format: Format,
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    let totals = args.store.open()?.limit_usage()?;
    match args.format {
        Format::Json => {
            write_json_line(out, &json!({"totals": Vec::from_iter(totals.iter().map(to_json))}))
        }
        Format::Text if totals.is_empty() => writeln!(out, "Nothing counts towards a limit."),
        Format::Text => write_table(&table(&totals), out),
    }?;
    Ok(Status::Success)
}

fn clears(total: &LimitUsage) -> Option<String> {
    total.clears_at.map(|time| humantime::format_rfc3339_seconds(time).to_string())
}

fn to_json(total: &LimitUsage) -> Value {
    let LimitUsage { id, limit, used, bound, user, tenant, .. } = total;
    json!({"id": id, "limit": limit, "used": used, "bound": bound, "user": user, "tenant": tenant, "clears_at": clears(total)})
}

fn table(totals: &[LimitUsage]) -> Table {
    let columns = [
        ("total", Kind::Code),
        ("used", Kind::Number),
        ("of", Kind::Number),
        ("last user", Kind::Code),
        ("last tenant", Kind::Code),
        ("clears", Kind::Words),
        ("limit", Kind::Code),
    ];
    let row = |total: &LimitUsage| {
        [
            total.id.clone(),
            total.used.clone(),
            total.bound.clone().unwrap_or_default(),
            total.user.as_deref().map(name).unwrap_or_default(),
            total.tenant.as_deref().map(name).unwrap_or_default(),
            clears(total).unwrap_or_else(|| "never".to_owned()),
            total.limit.clone().unwrap_or_else(|| "not known until its next call".to_owned()),
        ]
    };
    Table::new(columns, totals.iter().map(row))
}
