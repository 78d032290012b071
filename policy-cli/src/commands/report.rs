//! `gavel report`: prints the inventory.

use std::io::Write;
use std::time::SystemTime;

use policy_guard::{AuditQuery, Inventory, Selection};

use super::Status;
use crate::error::Error;
use crate::output::Output;
use crate::render::write_json_line;
use crate::report::{Finding, Notice, View, write_html, write_markdown, write_text};
use crate::store::ExistingStore;
use crate::words::count;

/// Print the inventory: what was called, how, and with what verdicts
#[derive(clap::Args)]
#[command(after_help = "Example:\n  gavel report --format html > report.html")]
pub(crate) struct Args {
    /// How to print it
    #[arg(long, default_value = "text")]
    format: Format,
    /// Only the calls from this time on: in UTC, or so long ago, such as 2h
    #[arg(long, value_name = "TIME", value_parser = AuditQuery::parse_time)]
    since: Option<SystemTime>,
    /// Only the actions that start with NAME and a dot
    #[arg(long, value_name = "NAME")]
    server: Option<String>,
    /// Delete the inventory and print no report. Approvals, limits and the audit log stay
    #[arg(long, conflicts_with_all = ["format", "since", "server"])]
    reset: bool,

    #[command(flatten)]
    store: ExistingStore,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Html,
}

#[derive(serde::Serialize)]
struct Json<'a> {
    deserves_a_look: Vec<Finding<'a>>,
    notices: Vec<String>,
    #[serde(flatten)]
    inventory: &'a Inventory,
}

pub(super) fn run(args: &Args, out: &mut Output) -> Result<Status, Error> {
    let store = args.store.open()?;
    if args.reset {
        let calls = count(store.reset_inventory()?, "call");
        writeln!(
            out,
            "Deleted the inventory of {calls}. Approvals, limits and the audit log stay."
        )?;
        return Ok(Status::Success);
    }
    let selection = args.since.into_iter().fold(Selection::default(), Selection::since);
    let inventory = &store.inventory_of(&args.server.iter().fold(selection, Selection::server))?;
    match args.format {
        Format::Text => write_text(&View::new(inventory), out),
        Format::Markdown => write_markdown(&View::new(inventory), out),
        Format::Html => write_html(&View::new(inventory), out),
        Format::Json => {
            let notices = Notice::all(inventory, true).into_iter();
            let notices = notices.map(|it| format!("{}. {}", it.title, it.text)).collect();
            write_json_line(
                out,
                &Json { deserves_a_look: Finding::all(inventory), notices, inventory },
            )
        }
    }?;
    Ok(Status::Success)
}
